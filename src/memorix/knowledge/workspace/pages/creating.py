"""Makes a workspace, and records a versioned one where every clone will find it."""

import re
import shlex
import tomllib
from importlib.resources import files

from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError
from memorix.core.files import make_folder
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import INDEX, LOG, LOG_HEAD, SCHEMA, Workspace
from memorix.knowledge.workspace.pages.merging import merged
from memorix.knowledge.workspace.pages.rendering import index_lines
from memorix.repo.git import ignored

_GENERATED = (
    "log",
    "index",
    "MEMORY",
    "pages/decisions",
    "pages/risks",
    "pages/general",
    "pages/code/*",
    "pages/topics/*",
)
_ATTRIBUTES = "# A merge keeps both sides of a generated file, and the next compile tidies it.\n" + "".join(
    f"/{name}.md merge=union\n" for name in _GENERATED
)


def create(workspace: Workspace) -> list[str]:
    """Adds the files that are missing and returns their names. They hold no time, so two branches agree."""
    empty = markdown_files.Zones("# Index\n\n", "", "")
    wanted = {
        INDEX: markdown_files.joined(merged(empty, index_lines(workspace, []), lambda _: None)),
        LOG: LOG_HEAD,
        SCHEMA: files(__package__).joinpath("schema.md").read_text("utf-8"),
    }
    if workspace.versioned:
        wanted |= {".gitattributes": _ATTRIBUTES, "pages/.gitkeep": "", "workflows/.gitkeep": ""}
    try:
        make_folder(workspace.root, private=not workspace.versioned)
        for folder in ("pages", "workflows"):
            make_folder(workspace.file(folder))
    except OSError as error:
        raise MemorixError(f"Cannot make {error.filename}: {error.strerror}. Choose another path.") from error
    missing = [name for name in wanted if not workspace.file(name).exists()]
    for name in missing:
        markdown_files.write(workspace.file(name), wanted[name])
    return missing


def create_versioned(workspace: Workspace) -> list[str]:
    """Returns the paths that were written. A refusal writes nothing."""
    _require_tracked(workspace)
    config = workspace.project_root / CONFIG_NAME
    if config.is_symlink():
        raise MemorixError(f"{CONFIG_NAME} is a symbolic link. Make it a file, so that clones have it too.")
    text = _naming(markdown_files.read(config) if config.exists() else "", workspace.shown())
    written = [workspace.shown(name) for name in create(workspace)]
    return written + [CONFIG_NAME] * markdown_files.write(config, text)


def _require_tracked(workspace: Workspace) -> None:
    root, name = workspace.project_root, workspace.shown()
    if not (root / ".git").exists():
        raise MemorixError("A versioned workspace needs git. Run `git init`, or leave out the path.")
    inner = (workspace.root, *workspace.root.parents)
    if any((folder / ".git").exists() for folder in inner if root in folder.parents):
        raise MemorixError(f"{name} belongs to another repository. Choose a folder of this one.")
    probes = (INDEX, "pages/page.md", "workflows/workflow.md", "events/event.json")
    for path in ignored(root, [*(f"{name}/{probe}" for probe in probes), CONFIG_NAME]):
        raise MemorixError(
            f"Git ignores {path}, so no teammate would get it. "
            f"Choose another folder, or change the rule that `git check-ignore -v {shlex.quote(path)}` shows."
        )


def _naming(config: str, path: str) -> str:
    """The settings file with the workspace's path in it, and all else as it was."""
    if path_in_config(config) == path:
        return config
    setting = 'path = "{}"\n'.format(path.replace('"', '\\"'))
    config += "\n" if config and not config.endswith("\n") else ""
    if table := re.search(r"(?im)^[ \t]*\[\s*knowledge\s*\].*\n((?:(?![ \t]*\[).*\n)*)", config):
        keys = setting + re.sub(r"(?im)^[ \t]*path[ \t]*=.*\n", "", table[1])
        changed = config[: table.start(1)] + keys + config[table.end(1) :]
    else:
        changed = config + ("\n" if config else "") + "[knowledge]\n" + setting
    if path_in_config(changed) != path:
        raise MemorixError(f"Cannot edit {CONFIG_NAME} safely. Add `{setting.strip()}` under [knowledge].")
    return changed


def path_in_config(config: str) -> object:
    try:
        tables = {name.lower(): keys for name, keys in tomllib.loads(config).items()}
    except tomllib.TOMLDecodeError:
        return None
    return table.get("path") if isinstance(table := tables.get("knowledge"), dict) else None
