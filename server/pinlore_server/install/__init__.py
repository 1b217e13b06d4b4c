"""Wiring Pinlore into assistants and git, and taking it out again."""
