"""Settings, resolved in one place from the environment and the project's `memorix.toml`."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memorix.core.errors import MemorixError
from memorix.core.text import decode

CONFIG_NAME = "memorix.toml"

# (table, key) in memorix.toml -> the Settings field, its type, and how to say that type.
_KEYS: dict[tuple[str, str], tuple[str, type, str]] = {
    ("project", "enabled"): ("enabled", bool, "true or false"),
    ("codegraph", "exclude_patterns"): ("exclude_patterns", tuple, 'a list of globs, like ["legacy/**"]'),
    ("codegraph", "max_file_bytes"): ("max_file_bytes", int, "a positive whole number"),
    ("codegraph", "max_files"): ("max_files", int, "a positive whole number"),
    ("codegraph", "external_context"): ("external_context", bool, "true or false"),
    ("knowledge", "path"): ("workspace", str, 'a folder of the project, like "docs/knowledge"'),
}
_SWITCH_WORDS = {"true": True, "on": True, "auto": True, "false": False, "off": False}


@dataclass(frozen=True)
class Settings:
    data_dir: Path
    enabled: bool = True  # false silences the hooks and the tools; commands still work
    exclude_patterns: tuple[str, ...] = ()
    max_file_bytes: int = 1_000_000
    max_files: int = 200_000
    external_context: bool = False
    workspace: str | None = None  # the versioned one; `knowledge.workspace` checks and resolves it
    # From the environment alone: a repository's file may not start a download or name a folder outside it.
    embedding_model: str | None = None
    worker: bool = True  # whether jobs may start a background process


def load_settings(root: Path, environ: Mapping[str, str] = os.environ) -> Settings:
    return Settings(
        data_dir=_data_dir(environ),
        embedding_model=environ.get("MEMORIX_EMBEDDING_MODEL") or None,
        worker=environ.get("MEMORIX_WORKER", "").strip().lower() not in ("off", "0", "false"),
        **_read_file(root / CONFIG_NAME),
    )


def _data_dir(environ: Mapping[str, str]) -> Path:
    if named := environ.get("MEMORIX_DATA_DIR"):
        return Path(named).expanduser().resolve()
    from platformdirs import user_data_path

    return user_data_path("memorix", appauthor=False)


def _read_file(path: Path) -> dict[str, Any]:
    try:
        tables = tomllib.loads(decode(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise MemorixError(f"Cannot read {path}: {error}. Correct the file or remove it.") from error
    given = {
        (table.lower(), key.lower()): value
        for table, keys in tables.items()
        if isinstance(keys, dict)
        for key, value in keys.items()
    }
    found = {}
    for (table, key), (field, kind, wanted) in _KEYS.items():
        if (table, key) in given:
            found[field] = _coerce(given[table, key], kind)
            if found[field] is None:
                raise MemorixError(f"{path}: [{table}] {key} is {given[table, key]!r}. Make it {wanted}.")
    return found


def _coerce(value: object, kind: type) -> object:
    if kind is tuple:
        items = value if isinstance(value, list) else [value]
        return tuple(items) if all(isinstance(item, str) for item in items) else None
    if kind is str:
        return value if isinstance(value, str) and value.strip() else None
    word = str(value).strip().lower()
    if kind is bool:
        return _SWITCH_WORDS.get(word)
    return int(word) if word.isdecimal() and int(word) > 0 else None
