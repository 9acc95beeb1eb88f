"""From a network's scores to labels, phrases and events."""
