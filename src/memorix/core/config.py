"""Settings, resolved in one place from the environment and the project's `memorix.toml`."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memorix.core.files import Unreadable, read_text
from memorix.core.limits import LARGEST_CONFIG
from memorix.core.text import conflict_line, nearest, one_line

CONFIG_NAME = "memorix.toml"


class Key(NamedTuple):
    table: str
    name: str
    field: str  # of Settings
    kind: type
    wanted: str  # how to say that type
    meaning: str


# docs/reference/config.md is generated from this table and the next two.
KEYS = (
    Key(
        *("project", "enabled", "enabled", bool, "true or false"),
        "`false` silences the hooks and the MCP tools here, and no job runs. Commands still work.",
    ),
    Key(
        *("codegraph", "exclude_patterns", "exclude_patterns", tuple, 'a list of globs, like ["legacy/**"]'),
        "Files to leave out of the index, written as in `.gitignore`. One that starts with `!` also brings"
        " back vendored and generated files.",
    ),
    Key(
        *("codegraph", "max_file_bytes", "max_file_bytes", int, "a positive whole number"),
        "Larger files are left out of the index.",
    ),
    Key(
        *("codegraph", "max_files", "max_files", int, "a positive whole number"),
        "The most files to index. Past it the scan is incomplete, and each Workset says so.",
    ),
    Key(
        *("codegraph", "external_context", "external_context", bool, "true or false"),
        "Read symbols from the project's CodeGraph index, where it has one.",
    ),
    Key(
        *("conversations", "keep", "keeps_conversations", bool, "true or false"),
        "`false` stops Memorix from keeping and quoting conversations here. It erases none.",
    ),
    Key(
        *("hooks", "budget", "hook_budget", int, "a positive whole number"),
        "The most tokens that hooks add to one conversation between compactions.",
    ),
    Key(
        *("knowledge", "path", "workspace", str, 'a folder of the project, like "docs/knowledge"'),
        "The versioned workspace. `memorix knowledge init --path DIR` sets it. Without it, the workspace is"
        " private.",
    ),
    Key(
        *("verify", "test", "test_commands", list, 'a list of commands, like ["uv run pytest {files}"]'),
        "What runs tests, in place of what Memorix learns or infers. `{files}` stands for the test files.",
    ),
    Key(
        *("verify", "checks", "check_commands", list, 'a list of commands, like ["make lint"]'),
        "The lint and type checks, likewise. `{files}` stands for the first start file, and `[]` means none.",
    ),
)
VARIABLES = {
    "MEMORIX_DATA_DIR": "Where all private data goes. The default is the system's folder for user data."
    " A relative path starts from the home folder.",
    "MEMORIX_PROJECT_ROOT": "The project, where `--project` is not given.",
    "MEMORIX_MODE": "The server's profile, where `--mode` is not given.",
    "MEMORIX_WORKER": "`off` starts no background worker.",
    "MEMORIX_EMBEDDING_MODEL": "Switches on embeddings: a model's folder, or its name on the hub.",
    "MEMORIX_HOOK_SECONDS": "How long a hook may take before it gives up. The default is 5.",
    "MEMORIX_DEBUG": "Any value prints tracebacks and more logs.",
    "NO_COLOR": "Any value turns colour off.",
    "FORCE_COLOR": "Any value keeps colour on in a pipe.",
}
_SWITCH_WORDS = {
    **dict.fromkeys(("true", "on", "yes", "1", "auto"), True),
    **dict.fromkeys(("false", "off", "no", "0"), False),
}
_KINDS = {(key.table, key.name): key.kind for key in KEYS}
_ITEM = r"""(["'])([^"',\n]+)\1|([^\s,"']*[^\s,"'\]])"""
_HEADER = r"[ \t]*\[[ \t]*([\w.-]+)[ \t]*(?:\]|$)"
_ASSIGNMENT = r"[ \t]*([\w.-]+)[ \t]*[=:]"


class Settings(NamedTuple):
    data_dir: Path
    enabled: bool = True  # false silences the hooks and the tools; commands still work
    exclude_patterns: tuple[str, ...] = ()
    max_file_bytes: int = 1_000_000
    max_files: int = 200_000
    external_context: bool = False
    keeps_conversations: bool = True  # once setup or an ingest has asked for that
    hook_budget: int = 4000
    workspace: str | None = None  # the versioned one; `knowledge.workspace` checks and resolves it
    test_commands: tuple[str, ...] | None = None
    check_commands: tuple[str, ...] | None = None
    # From the environment alone: a repository's file may not start a download or name a folder outside it.
    embedding_model: str | None = None
    worker: bool = True  # whether jobs may start a background process
    faults: tuple[str, ...] = ()  # what is wrong in the file, each with its line and the fix
    lost: tuple[str, ...] = ()  # the fields that it sets, or may set, to a value that can't be made out


class Notice(NamedTuple):
    text: str
    is_mistake: bool


def load_settings(root: Path | None, environ: Mapping[str, str] = os.environ) -> Settings:
    """With no root, the file's settings keep their defaults. A broken file gives what it can."""
    return Settings(
        data_dir=_data_dir(environ),
        embedding_model=environ.get("MEMORIX_EMBEDDING_MODEL") or None,
        worker=environ.get("MEMORIX_WORKER", "").strip().lower() not in ("off", "0", "false"),
        **(_read_file(root / CONFIG_NAME) if root else {}),
    )


def config_notices(root: Path) -> list[Notice]:
    """What the file says to no effect. It names keys and never their values, which may be secrets."""
    if not (unknown := list(_unknown(_file(root / CONFIG_NAME).tables))):
        return []
    from memorix.compat.settings import is_unused, unused_notice

    notices, unused = [], []
    for table, key in unknown:
        name = one_line(f"[{table}] {key}" if table and key else key or f"[{table}]", 80)
        if is_unused(table, key):
            unused.append(name)
        else:
            notices.append(Notice(f"{name} is not a setting, and is ignored. {_meant(table, key)}", True))
    return [*notices, Notice(unused_notice(unused), False)] if unused else notices


def _unknown(tables: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The table and key of each: a whole table has no key, and a key above the first table has no table."""
    for table, keys in tables.items():
        known = [key.name for key in KEYS if key.table == table.lower()]
        if not isinstance(keys, dict):
            yield "", table
        elif known:
            yield from ((table, key) for key in keys if key.lower() not in known)
        else:
            yield table, ""


def _meant(table: str, key: str) -> str:
    tables = {one.table: f"[{one.table}]" for one in KEYS}
    keys = {one.name: f"[{one.table}] {one.name}" for one in KEYS}
    choices = tables if not key else keys if table else keys | tables
    word = (key or table).lower()
    if close := nearest(word, choices) or [name for name in choices if name.startswith(word)]:
        return f"Did you mean {choices[close[0]]}?"
    own = [one.name for one in KEYS if key and one.table == table.lower()]
    return f"Its keys are {', '.join(own)}." if own else f"The tables are {', '.join(tables.values())}."


def _data_dir(environ: Mapping[str, str]) -> Path:
    if named := environ.get("MEMORIX_DATA_DIR"):
        # From the home folder: from each process's own, a relative path would split the memory.
        return (Path.home() / Path(named).expanduser()).resolve()
    from platformdirs import user_data_path

    return user_data_path("memorix", appauthor=False)


class _File(NamedTuple):
    text: str
    tables: dict[str, Any]
    fault: str = ""


def _file(path: Path) -> _File:
    if not os.path.lexists(path):
        return _File("", {})
    if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(path.parent.resolve()):
        return _File("", {}, f"{CONFIG_NAME}: It is a link that leads out of the project. Make it a file.")
    try:
        text = read_text(path, LARGEST_CONFIG)
    except Unreadable as error:
        return _File("", {}, f"{CONFIG_NAME}: {error}")
    try:
        return _File(text, _toml(text))
    except (ValueError, RecursionError) as error:
        return _File(text, _salvaged(text), CONFIG_NAME + _fault(text, error))


def _toml(text: str) -> dict[str, Any]:
    import tomllib  # most projects have no such file, and a hook is spared the import

    return tomllib.loads(text)


def _fault(text: str, error: Exception) -> str:
    """Why the text is not TOML, to follow the file's name."""
    if line := conflict_line(text):
        return f", line {line}: a merge is unfinished. Keep one side, and remove the markers."
    place = re.fullmatch(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", str(error))
    if not place:
        return ": a value is nested too deep, or a number is too long. Correct it."
    line, cause = int(place[2] or text.rstrip().count("\n") + 1), one_line(place[1], 80)
    character = text.split("\n")[line - 1][int(place[3]) - 1 :][:1] if place[3] else ""
    if not character.isascii() and not character.isalnum():  # it may be invisible, or pass for a quote
        from unicodedata import name

        cause = f"column {place[3]} has the {name(character, 'stray character').lower()}"
    return f", line {line}: not valid TOML: {cause}. Correct that line."


def _assignments(text: str) -> Iterator[tuple[str, str, int, str]]:
    """Each one's table, key, line and value as written, whether or not the whole is TOML."""
    table, number = "", 1
    for block in re.split(rf"(?m)^(?={_HEADER}|{_ASSIGNMENT}|[<=>|]{{7}})", text)[::3]:
        if header := re.match(_HEADER, block, re.M):
            table = header[1].lower()
        elif key := re.match(_ASSIGNMENT, block):
            owner, _, name = f"{table}.{key[1].lower()}".strip(".").rpartition(".")
            yield owner, name, number, block[key.end() :]
        number += block.count("\n")


def _salvaged(text: str) -> dict[str, Any]:
    """One bad line must not switch Memorix back on, or drop the exclusions. In a merge, our side counts."""
    tables: dict[str, dict[str, Any]] = {}
    for table, name, _, written in _assignments(text):
        if (table, name) not in _KINDS or name in tables.get(table, ()):
            continue
        first = written.partition("\n")[0]
        value: object = first.partition(" #")[0].strip("\"' \t")
        if _KINDS[table, name] is tuple:
            value = _listed(written) or None
        elif first.lstrip().startswith("["):
            value = None
        for attempt in (first, written):
            with suppress(ValueError, RecursionError):
                value = _toml(f"value = {attempt}")["value"]
        tables.setdefault(table, {})[name] = value
    return tables


def _listed(written: str) -> list[str]:
    """The items of a list that may lack a bracket, a comma or a quote."""
    lines = (line.partition(" #")[0] for line in written.strip().removeprefix("[").split("\n"))
    found = re.findall(_ITEM, "\n".join(line for line in lines if not line.startswith("#")))
    items = (quoted or bare for _, quoted, bare in found)
    return [item for item in items if item.strip("[]")]


def _may_switch_off(path: Path, file: _File, lost: list[str]) -> bool:
    """Whether a file with a mistake may have been meant to say `enabled = false`."""
    if "enabled" in lost:
        return bool(file.text) or path.is_file()  # a folder or a broken link holds no setting
    for table, key, _, written in _assignments(file.text):
        if (table, key) in _KINDS:
            continue
        switch = _coerce(written.partition("\n")[0].partition("#")[0].strip("\"' \t\r"), bool)
        if switch is None:
            continue
        word = nearest(key, ("enabled", "disabled"), likeness=0.8)
        is_near_project = not table or nearest(table, ("project", "memorix"))
        if is_near_project and (word, switch) in ((["enabled"], False), (["disabled"], True)):
            from memorix.compat.settings import is_unused

            if not is_unused(table, key):
                return True
    return False


def _read_file(path: Path) -> dict[str, Any]:
    if not os.path.lexists(path):
        return {}
    text, tables, fault = file = _file(path)
    given = {
        (table.lower(), key.lower()): value
        for table, keys in tables.items()
        if isinstance(keys, dict)
        for key, value in keys.items()
    }
    found: dict[str, Any] = {}
    faults = [fault] if fault else []
    lost = [key.field for key in KEYS] if fault and not text else []
    for table, key, field, kind, wanted, _ in KEYS:
        if (table, key) not in given:
            continue
        if (value := _coerce(given[table, key], kind)) is not None:
            found[field] = value
            continue
        lost.append(field)
        if not fault:
            lines = (f", line {one[2]}" for one in _assignments(text) if one[:2] == (table, key))
            is_plain = isinstance(given[table, key], int | float)  # any other may be a secret
            shown = f"is {given[table, key]}" if is_plain else "has a value that it can't take"
            faults.append(f"{CONFIG_NAME}{next(lines, '')}: [{table}] {key} {shown}. Make it {wanted}.")
    if "keeps_conversations" in lost:  # it may have been meant as a refusal
        found["keeps_conversations"] = False
    if "enabled" not in found and _may_switch_off(path, file, lost):
        found["enabled"] = False
        first, *others = faults or [f"{CONFIG_NAME}: Write the switch as `enabled = false`, under [project]."]
        faults = [f"{first} Until then, the hooks and the tools are off.", *others]
    return {**found, "faults": tuple(faults), "lost": tuple(lost)}


def _coerce(value: object, kind: type) -> object:
    if kind is list:
        items = value if isinstance(value, list) else [value]
        return tuple(items) if all(_coerce(item, str) for item in items) else None
    if kind is tuple:
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) or type(item) is int for item in items):  # a folder may be a year
            return None
        # A backslash is Windows' separator, unless it escapes what would otherwise be special.
        patterns = (re.sub(r"\\(?![#! \[\]])", "/", str(item)) for item in items)
        return tuple(re.sub(r"^(!?)\./", r"\1/", one) for one in patterns)  # to git, `./a` matches nothing
    if kind is str:
        return value if isinstance(value, str) and value.strip() else None
    word = str(value).strip().lower()
    if kind is bool:
        return _SWITCH_WORDS.get(word)
    return int(word) if word.isdecimal() and len(word) < 19 and int(word) > 0 else None
