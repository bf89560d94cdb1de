"""The disposable index of one worktree's claims, kept in step with the ledger."""
