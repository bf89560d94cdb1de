"""The ways in: each parses its input, calls one operation and prints."""
