"""Records, layers, lifecycle, recall, consolidation and import. Internal: knows no protocol."""
