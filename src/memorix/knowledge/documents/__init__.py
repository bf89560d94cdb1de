"""Checks other people's Markdown for paths, symbols and commands that no longer exist."""
