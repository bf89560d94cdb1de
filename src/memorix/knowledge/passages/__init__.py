"""Passages: what was said in earlier conversations and commit messages, kept to be found and quoted."""
