"""Moves records between a ledger and a file: export and import."""
