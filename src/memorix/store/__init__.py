"""SQLite files: the ledger with its migrations, backups and repair, and the list of projects."""
