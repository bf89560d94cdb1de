"""Takes passages in from agents' transcripts, hooks and commit messages, with the code that they touched."""
