"""Asks git about a repository: its identity, its worktree, its branches and its history."""
