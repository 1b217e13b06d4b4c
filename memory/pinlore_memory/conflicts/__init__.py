"""Memories that contradict or repeat each other."""
