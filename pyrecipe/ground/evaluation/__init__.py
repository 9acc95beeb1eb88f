"""Scores grounding models and baselines against demonstrations."""
