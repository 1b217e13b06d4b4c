"""The language server: it translates between editors and the engine."""
