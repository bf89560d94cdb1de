"""The terminal interface: five tabs over the same operations as the commands."""
