"""What a change usually brings along and this one lacks: `history` reads it, and `habits` learns it."""
