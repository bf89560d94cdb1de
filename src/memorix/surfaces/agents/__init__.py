"""Connects coding agents to Memorix by editing their settings, and undoes it."""
