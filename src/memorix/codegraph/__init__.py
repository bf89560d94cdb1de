"""Knows the code: snapshots of a worktree, its symbols and edges, code search and anchors."""
