"""`memorix hook`: one event from an agent in, and at most a few lines of context out."""
