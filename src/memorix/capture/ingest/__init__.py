"""Reads what a project already knows, its history and documents and its agents' notes, into claims."""
