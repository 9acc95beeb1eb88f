"""Maps a parsed clause to its candidate logical forms and their features."""
