"""Verdicts on edits, diffs and shell commands, and the sandbox. Internal."""
