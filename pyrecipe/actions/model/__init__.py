"""A trained model: its networks, its predictions and its files."""
