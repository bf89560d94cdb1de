"""Which conversation the Claude Code that started this server is in. Its calls don't say."""

import json
from collections.abc import Mapping
from pathlib import Path


class ClaudeConversation:
    """The variable names the first one, but the server outlasts `/clear` and `/resume`.

    Claude Code keeps a record of each of its processes up to date. Ours is the one that starts with that id.
    """

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._first = environ.get("CLAUDE_CODE_SESSION_ID", "")
        self._record: Path | None = None
        if self._first:
            folder = Path(environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "sessions"
            self._record = next((one for one in folder.glob("*.json") if _id_in(one) == self._first), None)

    def current(self) -> str:
        return _id_in(self._record) if self._record else self._first


def _id_in(record: Path) -> str:
    try:
        return str(json.loads(record.read_bytes())["sessionId"])
    except (OSError, ValueError, LookupError, TypeError):
        return ""  # no conversation is better than the wrong one
