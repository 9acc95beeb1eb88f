"""Searches for the best logical forms and plan of a paragraph."""
