"""What import and consolidation share: from a piece of text to a pinned, compared candidate."""
