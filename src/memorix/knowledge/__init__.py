"""What a project knows: its claims, the workspace that states them, and what a team shares."""
