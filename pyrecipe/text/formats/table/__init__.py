"""Reads CSV and other delimited tables."""
