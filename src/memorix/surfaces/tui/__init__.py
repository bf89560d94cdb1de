"""The terminal interface: tabs over the same operations as the commands."""
