"""Any failure as a short message that names the cause."""

import sqlite3

from memorix.core.errors import MemorixError


def describe(error: Exception) -> str:
    from memorix.core.redaction import redact
    from memorix.store.sqlite import is_busy, is_corrupt, remedy

    if isinstance(error, MemorixError):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = "There is not enough memory for this. Give a smaller input, or allow more memory."
    elif is_corrupt(error):
        message = "An index was damaged, and will be rebuilt. Nothing is lost: try again."
    elif is_busy(error):
        message = "Another Memorix process is holding an index. Try again when it is done."
    elif isinstance(error, OSError | sqlite3.OperationalError):
        message = f"{error}. {remedy(error)} MEMORIX_DATA_DIR says where Memorix's data goes."
    else:
        message = f"Unexpected {type(error).__name__}: {error}. Set MEMORIX_DEBUG=1 to see where."
    return redact(message)
