"""Judging what really changed: the work tree, the staged change or a branch."""
