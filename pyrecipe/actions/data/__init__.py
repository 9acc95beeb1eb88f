"""Labelled sentences as tokens, ids and tensors."""
