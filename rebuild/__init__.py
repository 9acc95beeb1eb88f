"""Rebuilds the bundled model from the public data. docs/model-card.md has the command."""
