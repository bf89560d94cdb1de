"""Workflows: pages with phases and gates, their runs, and their copies for other agents."""
