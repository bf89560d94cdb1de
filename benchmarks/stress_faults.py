"""Damages the stores that hooks write, fills the disk, locks the folder or kills a server, and works on."""

import json
import os
import random
import resource
import shutil
import signal
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.stress_processes import Child, Command, hook, repository, rule, talk, turn_events

STORES = ("passages.db", "conversations.db", "activity.db")
FAULTS = (*STORES, "full-disk", "read-only", "socket")

_CONVERSATIONS = 12  # the first is forgotten, the second erased, and the client has deleted every other
_PAGE = 4096
_NOBODY = 65534
_TASK = "Change the timeout in invoice_step_0_0"


def run(fault: str, times: int, seed: int, folder: Path) -> dict[str, Any]:
    scenario = _without_server if fault == "socket" else partial(_scenario, fault)
    return Child(partial(scenario, times, random.Random(seed), folder)).result()


def _without_server(times: int, chance: random.Random, folder: Path) -> dict[str, Any]:
    """A server dies soon after a hook has turned to it, and leaves its socket or a plain file behind."""
    root, faults = repository(folder / "project", 12), Counter[str]()
    whole = Child(partial(_prepare, root)).result()
    for n in range(times):
        talk(root, "cut", [n])
        *before, last = events = turn_events(root, "cut", n)
        server = Command(root, "serve")
        while not (sockets := [*folder.glob(f"memorix-*/*-{server.pid}")]):
            time.sleep(0.01)
        cut = Command(root, "hook", "--agent", "claude")
        print(json.dumps(last if n % 2 else chance.choice(before)), file=cut.stdin)
        time.sleep(chance.uniform(0, 0.2))
        os.kill(server.pid, signal.SIGKILL)
        said = [cut.finish()[2]]
        server.finish()
        if n % 3 == 1:
            sockets[0].unlink(missing_ok=True)
            sockets[0].write_text("junk")
        said += [
            hook(root, event) for event in events[: 0 if n % 2 else None]
        ]  # a turn's end is not repeated
        faults.update(one for one in said if one and "It gave up after" not in one)
    lost = times - len(Child(partial(_kept, root)).result()["turns"] - whole["turns"])
    return {"times": times, "lost turns": lost, "faults": dict(faults + Counter(["A turn was lost."] * lost))}


def _scenario(fault: str, times: int, chance: random.Random, folder: Path) -> dict[str, Any]:
    root, data = repository(folder / "project", 12), folder / "data"
    whole = Child(partial(_prepare, root)).result()
    for name in ("data", "home"):
        shutil.copytree(folder / name, folder / f"saved-{name}")
    counts, faults = Counter[str](), Counter[str]()
    for n in range(times if fault != "read-only" else 1):
        for name in ("data", "home"):
            shutil.rmtree(folder / name)
            shutil.copytree(folder / f"saved-{name}", folder / name)
        if fault in STORES:
            file = next(data.rglob(fault))
            file.write_bytes(_damaged(file.read_bytes(), n, chance))
        limit = {"full-disk": partial(_fill, chance.randrange(40) * _PAGE * bool(n)), "read-only": _lock}
        met = Child(partial(_day, root, "first", limit.get(fault))).result()
        if limit.get(fault) is _lock and not os.geteuid():
            _give(folder, 0)
        left, kept = Child(partial(_afterwards, root)).result()
        lost = len(whole["turns"] - kept["turns"])
        counts.update(
            {"times": 1, "with a complaint": int(bool(met)), "lost turns": lost, "with a loss": int(lost > 0)}
        )
        faults.update(said for said in met if said.startswith("context") or "Unexpected" in said)
        faults.update(f"It did not mend: {said}" for said in left)
        faults.update(["A turn was lost."] * (lost > 0 and fault != "passages.db"))
        faults.update(["No command is learned any more."] * (not kept["commands"]))
        faults.update(["A search is wrong."] * (kept["found"] != [False, False, True]))
    return {**counts, "turns": len(whole["turns"]), "faults": dict(faults.most_common(10))}


def _afterwards(root: Path) -> tuple[list[str], dict[str, Any]]:
    """Damage may lie where the first day did not look, so it counts only if it is met twice."""
    return _day(root, "second") and _day(root, "third"), _kept(root)


def _prepare(root: Path) -> dict[str, Any]:
    from memorix import api
    from memorix.knowledge.passages.forgetting import forget_conversation

    files = [talk(root, f"c{n}", range(4)) for n in range(_CONVERSATIONS)]
    with api.Project(root) as project:
        api.remember(project, "invoice_step_0_0 must not round.")
        api.ingest(project, transcripts=True)
        for n in (0, 1):
            forget_conversation(project, f"agent:claude#c{n}", purge=bool(n))
    for file in files[2::2]:
        file.unlink()
    assert not (said := _day(root, "before")), said
    return _kept(root)


def _damaged(content: bytes, n: int, chance: random.Random) -> bytes:
    """First its header, then its end, and then by turns a page or a few of the bytes that are in use."""
    if n == 1:
        return content[: -2 * _PAGE - 100]
    at, size = chance.randrange(len(content) // _PAGE) * _PAGE * bool(n), _PAGE
    if n % 2:
        at, size = chance.choice([at for at, byte in enumerate(content) if byte]), 4
    return content[:at] + (chance.randbytes(size) if n % 4 != 3 else b'"]x,') + content[at + size :]


def _fill(room: int, _: Path) -> None:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room + _PAGE, resource.RLIM_INFINITY))  # the report must fit


def _lock(folder: Path) -> None:
    """Root may write anything, so it becomes a user who owns the rest."""
    _day(folder / "project", "open")  # another user may not be able to import what is yet to be loaded
    for path in (folder / "data", *folder.glob("data/**/*")):
        path.chmod(0o500 if path.is_dir() else 0o400)
    if not os.geteuid():
        _give(folder, _NOBODY)
        os.setuid(_NOBODY)


def _give(folder: Path, user: int) -> None:
    for path in (folder, *folder.rglob("*")):
        os.chown(path, user, user)


def _day(root: Path, name: str, limit: Callable[[Path], None] | None = None) -> list[str]:
    """What the hooks and commands complained of. Each opens the project anew."""
    from memorix import api
    from memorix.capture.conversations.learned import list_commands
    from memorix.health.hook_log import hook_activity
    from memorix.knowledge.claims.details import served
    from memorix.knowledge.passages.forgetting import list_conversations
    from memorix.surfaces.hooks.dispatch import handle
    from memorix.surfaces.hooks.events import read_event
    from memorix.surfaces.wording.failures import describe

    def opened(operation: Callable[[Any], Any]) -> None:
        with api.Project(root) as project:
            operation(project)

    def context(project: Any) -> None:
        cautions = api.context(project, _TASK)["cautions"]
        said.extend(f"Workset: {one['text']}" for one in cautions if one["kind"] == "incomplete")

    said: list[str] = []
    talk(root, name, [0])
    steps = [
        ("hook", partial(handle, read_event(one, "claude", "", None))) for one in turn_events(root, name, 0)
    ]
    operations = (context, list_conversations, list_commands, hook_activity, served, api.run_jobs, api.ingest)
    if limit:
        limit(root.parent)
    for label, step in (*steps, *((one.__name__, partial(opened, one)) for one in operations)):
        try:
            step()
        except Exception as error:  # noqa: BLE001
            said.append(f"{label}: {describe(error)}")
    if limit is _lock:
        for path in (data := root.with_name("data"), *data.rglob("*")):
            path.chmod(0o700 if path.is_dir() else 0o600)
    return [one.replace(str(root.parent), "") for one in said]


def _kept(root: Path) -> dict[str, Any]:
    from memorix import api
    from memorix.capture.conversations.learned import list_commands
    from memorix.workset.earlier.looking_up import search_passages

    with api.Project(root) as project:
        return {
            "turns": {one.id for one in project.passages.select("commit_id = ''")},
            "found": [rule(f"c{n}", 0) in str(search_passages(project, f"c{n}x0")) for n in (0, 1, 3)],
            "commands": list_commands(project)["commands"],
        }
