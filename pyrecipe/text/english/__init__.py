"""English word classes, morphology and negation, for the reader and the grounder."""
