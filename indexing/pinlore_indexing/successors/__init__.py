"""Where a symbol or a file went between two versions of a code base."""
