"""Stands in for the TypeScript Memorix: its tools, flags and data. Loaded on demand."""
