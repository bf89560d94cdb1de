"""A project's ledger as a whole: which one is its own, backing it up, and merging and splitting ledgers."""
