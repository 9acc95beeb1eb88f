"""The goal model: a network that reads a passage as one goal, and what each word says of it."""
