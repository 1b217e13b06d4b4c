"""Finding the memories that bear on a question, by keyword and by meaning."""
