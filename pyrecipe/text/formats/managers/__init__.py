"""Rewrites what is particular to a recipe manager's export, for the general reader of objects."""
