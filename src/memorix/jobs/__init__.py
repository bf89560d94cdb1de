"""Background work: a queue in SQLite, and a worker that drains it and exits."""
