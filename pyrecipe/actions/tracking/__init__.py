"""Follows a recipe's ingredients from one event to the next."""
