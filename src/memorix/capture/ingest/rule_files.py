"""The head of an agent's rule file: what it is about, and the files to which it applies.

It is read line by line and not as YAML, since Cursor writes `globs: *.ts` and `description: Tests: how to`.
"""

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from memorix.core.globs import EVERYWHERE, from_root
from memorix.knowledge.documents.instructions import ON_REQUEST

_HEAD = re.compile(r"(?s)\A\s*---+[ \t]*\n((?:.*?\n)??)---+[ \t]*(?:\n|\Z)")
_ENTRY = re.compile(
    r"""(?m)^[ \t]{0,3}["']?([A-Za-z][\w-]*)["']?[ \t]*:(.*(?:\n(?![ \t]{0,3}["']?[\w-]+["']?[ \t]*:).*)*)"""
)
_GLOB = re.compile(r"(?:\{[^{}\n]*(?:\{[^{}\n]*\}[^{}\n]*)?\}|[^,;\n])+")
_RULES_FOLDER = re.compile(r"(?:^|(?<=/))\.(?:claude|cursor|windsurf|github|clinerules)/")
_GLOB_KEYS = ("paths", "globs", "applyto")
_MOST_GLOBS = 100


class RuleFile(NamedTuple):
    body: str
    name: str = ""  # in words, if it is one of a folder of them
    description: str = ""
    globs: tuple[str, ...] = ()  # from the project's root; none if it doesn't say
    folder: str = ""  # below the project's root, if it holds for all of that


def read_rule_file(path: str, text: str) -> RuleFile:
    head = _HEAD.match(text)
    keys = {key.lower(): value for key, value in _ENTRY.findall(head[1] if head else "")}
    body = text[head.end() :] if head and (keys or not head[1].strip()) else text
    home = posixpath.dirname(_RULES_FOLDER.split(path)[0])
    is_one_of_many = bool(re.search(r"(?:rules|instructions)/", path.removeprefix(home)))
    whole = posixpath.join(home, EVERYWHERE)
    globs = _globs(path, keys, home) if home or is_one_of_many or keys else []
    name = re.sub(r"^\d+|[-_]", " ", posixpath.basename(path).partition(".")[0]).strip() * is_one_of_many
    description = " ".join(keys.get("description", "").split()).strip("\"'>|- ")
    return RuleFile(body, name, description, tuple(globs[:_MOST_GLOBS]), home * (globs == [whole]))


def _globs(path: str, keys: Mapping[str, str], home: str) -> list[str]:
    """None for a file that its client loads only on request."""
    trigger, whole = _word(keys.get("trigger", "")), posixpath.join(home, EVERYWHERE)
    if _word(keys.get("alwaysapply", "")) == "true" or trigger == "always_on":
        return [whole]
    if trigger in ("manual", "model_decision"):
        return []
    written = (glob for key in _GLOB_KEYS for glob in _listed(keys.get(key, "")))
    globs = list(dict.fromkeys(one for glob in written for one in from_root(glob, home)))
    if not globs and re.fullmatch(ON_REQUEST, path) and ".windsurf/" not in path:
        return []
    return [*globs, whole] if all(glob.startswith("!") for glob in globs) else globs


def _word(value: str) -> str:
    return value.partition("#")[0].strip().strip("\"'").lower()


def _listed(value: str) -> list[str]:
    """A YAML list of either kind, or patterns with commas between them, quoted or not."""
    value = re.sub(r"(?m)(?:^|[ \t])#.*|^[ \t]*- ", "", value).strip()
    value = value[1:-1] if value.startswith("[") and value.endswith("]") else value
    globs = (glob.strip().strip("\"'“”‘’`").strip() for glob in _GLOB.findall(value))
    return [glob for glob in globs if glob not in ("", "null", "~", "|", ">", ">-", "|-")]
