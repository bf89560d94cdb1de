"""Takes in what was said elsewhere: commits, documents, conversations and imported files."""
