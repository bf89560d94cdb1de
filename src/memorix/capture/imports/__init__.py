"""Moves records between ledgers and files: export, import and merge."""
