"""Rebuilds the bundled model from the public data. docs/models.md has the command."""
