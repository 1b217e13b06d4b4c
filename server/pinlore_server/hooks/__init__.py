"""The door for coding assistants: an event on stdin, an answer on stdout."""
