"""Learns a grounding model from demonstrations."""
