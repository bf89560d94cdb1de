"""Claims: how they are written, folded from their events, found and judged."""
