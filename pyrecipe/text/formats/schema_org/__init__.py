"""Reads schema.org recipes, from JSON-LD or a page's microdata."""
