"""Candidates from the journal of work done with an assistant."""
