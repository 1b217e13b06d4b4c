"""What a shell command would run, read and write, worked out without running anything."""
