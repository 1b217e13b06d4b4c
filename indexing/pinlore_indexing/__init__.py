"""Code to symbols, fingerprints and successors; text to vectors. Internal: knows no memories."""
