"""What an assistant is given: which memories, in which words, and within what budget."""
