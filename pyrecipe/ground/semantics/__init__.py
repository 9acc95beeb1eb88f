"""What a parsed clause may mean: its logical forms and their features."""
