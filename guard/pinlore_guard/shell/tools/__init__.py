"""What common programs do to files and print. `table` says which function models which program."""
