"""Wan and Choe's task: the actions of a sentence, and the state changes that they cause."""
