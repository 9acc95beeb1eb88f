"""Models rooms and the robot's actions, and plans in them. Uses no parsing or learning."""
