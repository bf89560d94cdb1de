"""Works out what setup or uninstall would change. Nothing here writes."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.repo.git import GitError, git
from memorix.surfaces.agents.changes import Change, Receipts, contents, missing_folders, receipt_for
from memorix.surfaces.agents.clients import CLIENTS, Client
from memorix.surfaces.agents.document import Document, read_text
from memorix.surfaces.agents.parts import Hooks, Part, Server
from memorix.surfaces.agents.target import NAME, SetupTarget

_P = TypeVar("_P", bound=Part)


def plan_setup(clients: list[Client], target: SetupTarget) -> list[Change]:
    from memorix.compat import leftovers

    def edit(removing: list[Part], adding: list[Part], file: Document) -> None:
        for part in removing:
            part.remove(file)
        for part in adding:
            leftovers.make_way(part, file)
            part.add(file, target.launcher)

    added = _by_file((file_of(part, target), part) for client in clients for part in client.parts(target))
    outdated = _by_file(_mentioning(leftovers.leftover_parts(clients, target), target))
    changes = []
    for real, (path, _) in (outdated | added).items():
        adding, removing = (parts[real][1] if real in parts else [] for parts in (added, outdated))
        old = contents(path)
        if (new := _edited(path, old, partial(edit, removing, adding), target)) != old:
            _refuse_foreign_link(path, target)
            earlier = Receipts(target.data_dir).get(real)
            original = _undone(path, old, adding, target) if earlier else old
            made = [*(earlier.folders if earlier else ()), *missing_folders(real)]
            about, receipt = _about(adding) or leftovers.ABOUT, receipt_for(original, new, made)
            changes.append(Change(real, target.shown(path), about, old, new, receipt))
    return changes


def plan_uninstall(clients: list[Client], target: SetupTarget) -> list[Change]:
    from memorix.compat import leftovers

    receipts = Receipts(target.data_dir)
    staying = [client for client in connected(target) if client not in clients]
    needed = _by_file((file_of(part, target), part) for client in staying for part in client.parts(target))
    files = _by_file(_mentioning((part for client in clients for part in client.parts(target)), target))
    # A receipt brings back what setup took out of these.
    for name in (name for part in leftovers.leftover_parts(clients, target) for name in part.files):
        files.setdefault(_real(target.path(name)), (target.path(name), []))
    changes = []
    for real, (path, parts) in files.items():
        old = contents(path)
        if real not in needed and (new := _undone(path, old, parts, target)) != old:
            _refuse_foreign_link(path, target)
            receipt = receipts.get(real)
            made = tuple(receipt.folders if receipt else ())
            about = _about(parts) or leftovers.ABOUT
            changes.append(Change(real, target.shown(path), about, old, new, folders=made))
    return changes


def connected(target: SetupTarget) -> list[Client]:
    """Those with an entry for us. One that a second client uses counts only beside another part."""
    servers = {client.name: parts_of(client, target, Server) for client in CLIENTS.values()}
    found = [client for client in CLIENTS.values() if has_entry(servers[client.name][0], target)]
    lent = {name for client in found for server in servers[client.name][1:] for name in server.files}
    return [
        client
        for client in found
        if lent.isdisjoint(servers[client.name][0].files)
        or any(_mentioning(client.parts(target)[1:], target))
    ]


def has_entry(part: Server | Hooks, target: SetupTarget) -> bool:
    """A file that names us and can't be parsed counts as having one."""
    for path, _ in _mentioning([part], target):
        try:
            with opened(path, target) as file:
                if part.handlers(file) if isinstance(part, Hooks) else file.get(part.keys(file)) is not None:
                    return True
        except MemorixError:
            return True
    return False


def in_force(part: Server | Hooks, target: SetupTarget) -> SetupTarget:
    """Whose file the client reads. In a linked worktree, that may be the main checkout's."""
    if not (target.root and (main := target.main) and main.root):
        return target
    if part.of_main == "only":
        return main
    reaches = part.of_main == "also" or (part.of_main == "above" and main.root in target.root.parents)
    return main if reaches and not has_entry(part, target) and has_entry(part, main) else target


def parts_of(client: Client, target: SetupTarget, kind: type[_P]) -> list[_P]:
    return [part for part in client.parts(target) if isinstance(part, kind)]


def file_of(part: Part, target: SetupTarget) -> Path:
    paths = [target.path(name) for name in part.files]
    return next((path for path in paths if os.path.lexists(path)), paths[0])


@contextmanager
def opened(path: Path, target: SetupTarget) -> Iterator[Document]:
    """The file to read, empty if it is missing."""
    with _parsing(path, target):
        yield Document(path, read_text(contents(path) or b"")[0])


@contextmanager
def _parsing(path: Path, target: SetupTarget) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise MemorixError(
            f"Cannot parse {target.shown(path)}: {one_line(str(error), 200)}. Correct it, and run this again."
            " Nothing was changed."
        ) from error


def _edited(
    path: Path, old: bytes | None, edit: Callable[[Document], None], target: SetupTarget
) -> bytes | None:
    """None if the edit leaves nothing in the file."""
    with _parsing(path, target):
        text, saved_as = read_text(old or b"")
        edit(file := Document(path, text))
        if file.text == text:
            return old
        is_gone = file.text.strip() in ("", "{}") and not path.is_symlink()
        return None if is_gone else saved_as.encode(file.text)


def _undone(path: Path, content: bytes | None, parts: list[Part], target: SetupTarget) -> bytes | None:
    """The bytes from before setup. If the file has changed since, what is ours is taken out of it."""
    receipt = Receipts(target.data_dir).get(_real(path))
    if receipt and (original := receipt.original(content)) is not None:
        return None if receipt.created else original

    def edit(file: Document) -> None:
        for part in reversed(parts):
            part.remove(file)

    rest = _edited(path, content, edit, target)
    if rest is None and content is not None and receipt and not receipt.created:
        return b"{}\n" if ".json" in path.suffix else b""
    return rest


def _mentioning(parts: Iterable[Part], target: SetupTarget) -> Iterator[tuple[Path, Part]]:
    """Each place of each part, but not the files that have nothing to do with us, which needn't parse."""
    for part in parts:
        for path in map(target.path, part.files):
            content = contents(path) if path.is_file() else None
            if content and NAME.encode() in content.replace(b"\0", b"").lower():  # UTF-16 too
                yield path, part


def _by_file(placed: Iterable[tuple[Path, Part]]) -> dict[Path, tuple[Path, list[Part]]]:
    """Two names may be links to one file."""
    files: dict[Path, tuple[Path, list[Part]]] = {}
    for path, part in placed:
        files.setdefault(_real(path), (path, []))[1].append(part)
    return files


def _about(parts: list[Part]) -> str:
    return ", ".join(dict.fromkeys(part.about for part in parts if part.about))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _refuse_foreign_link(path: Path, target: SetupTarget) -> None:
    """A link that the user made may lead anywhere. One that came with a clone stays in the worktree."""
    real = _real(path)
    if target.root is None or (
        real.is_relative_to(target.root) and ".git" not in real.relative_to(target.root).parts
    ):
        return
    steps = [path.relative_to(target.root), *path.relative_to(target.root).parents]
    for link in (target.root / step for step in steps if (target.root / step).is_symlink()):
        if not _real(link.parent).is_relative_to(target.root):
            continue  # beyond a link of the user's
        try:
            # In the link's own folder, which may be a submodule's.
            kind = "committed link" if git(link.parent, "ls-files", "--", link.name) else ""
        except GitError:
            kind = "link"  # without git, we can't tell that it did not come in an archive
        if kind:
            raise MemorixError(
                f"{link.relative_to(target.root).as_posix()} is a {kind} that leads out of the project's"
                f" files, to {one_line(str(real))}. Nothing was changed."
                " Replace the link with a file, or use --global."
            )
