"""Reads lines and JSON from files and pipes, within stated limits."""
