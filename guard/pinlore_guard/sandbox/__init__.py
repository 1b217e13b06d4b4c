"""The sandbox: commands run under bubblewrap, and their writes are staged, judged, applied and undone."""
