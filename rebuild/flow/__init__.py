"""Trains the bundled flow model. docs/flow.md describes it."""
