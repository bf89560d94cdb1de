"""Proposals, the one queue that holds them, and the reflection that fills it."""
