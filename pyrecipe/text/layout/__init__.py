"""Finds the title, ingredients and steps in a document that does not label them."""
