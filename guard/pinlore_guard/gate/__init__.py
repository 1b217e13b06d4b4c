"""Verdicts on what an assistant is about to do, and the check of what it really did."""
