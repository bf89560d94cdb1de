"""Redaction for paths, ids and remotes. Most are plain, and a hook is then spared loading the rules."""

import re

# Short words, a long one in small letters, or a hash or UUID.
_PLAIN = r"[\w-]{0,15}|[a-z_-]+|[0-9a-f-]+"


def redacted_name(name: str) -> str:
    if all(re.fullmatch(_PLAIN, part) for part in re.split(r"[./]", name)):
        return name
    from memorix.core.redaction import redact

    return redact(name)


def distinct_name(name: str) -> str:
    """For a name that identifies: a hash stands in for its secret, so that two such names stay apart."""
    if (hidden := redacted_name(name)) == name:
        return name
    from hashlib import sha256

    from memorix.core.redaction import REDACTED

    return hidden.replace(REDACTED, sha256(name.encode("utf-8", "replace")).hexdigest()[:12])
