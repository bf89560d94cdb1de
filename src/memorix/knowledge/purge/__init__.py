"""Erases a claim, and every copy of its words that we keep."""
