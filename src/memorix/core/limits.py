"""How much of each input is taken. docs/reference/limits.md states these, and a test holds it to them."""

from memorix.core.errors import MemorixError

# Bytes.
LARGEST_INPUT = 64_000_000  # a text on stdin, a hook's event, a request to the MCP server over HTTP
LARGEST_IMPORT = 1_000_000_000
LARGEST_PIPED_IMPORT = 200_000_000  # a pipe's size is known only once that much is in memory
LARGEST_CONFIG = 1_000_000
LARGEST_PAGE = 2_000_000  # or workflow
LARGEST_EVENT_FILE = 1_000_000
LARGEST_DOCUMENT = 1_000_000  # that is ingested
LARGEST_CHECKED = 5_000_000
LARGEST_REPORT = 100_000_000
LARGEST_TRANSCRIPT_ROW = 20_000_000  # a prompt's row also holds the images that came with it
LARGEST_DASHBOARD_REQUEST = 1_000_000

# Characters.
TASK_READ = 40_000
LONGEST_TEXT = 50_000
LONGEST_LABEL = 2_000
LONGEST_PASSAGE = 6_000
LONGEST_FRONTMATTER = 250_000  # also with its aliases written out

MOST_SENTENCE_TOKENS = 300  # a longer one is a pasted log, and reading a clause takes quadratic time
MOST_ITEMS = 500
MOST_PASSAGES = 50_000  # of one project
MOST_WORKFLOW_ITEMS = 200
DEEPEST = 20  # levels of frontmatter, or of a ledger's record


def size(count: int) -> str:
    """One of the sizes above, as messages and the docs give it."""
    return f"{count // 10**9} GB" if count >= 10**9 else f"{count // 10**6} MB"


def checked_limit(limit: int) -> int:
    """Of how many results a caller asks for. A huge one means all, and is cut to what SQLite takes."""
    if limit < 1:
        raise MemorixError(f"The limit is {limit}. Make it 1 or more.")
    return min(limit, 2**31)
