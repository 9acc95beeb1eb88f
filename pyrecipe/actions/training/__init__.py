"""Trains a recipe model. `trainer.py` has the sequence of stages."""
