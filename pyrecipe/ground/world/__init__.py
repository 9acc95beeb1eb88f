"""Rooms, the robot's actions in them, and plans. Knows nothing of sentences or learning."""
