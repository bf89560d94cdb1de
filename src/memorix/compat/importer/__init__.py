"""Reads what the TypeScript Memorix stored, and writes to none of its files."""
