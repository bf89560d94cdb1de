"""The `memorix` command, and `python -m memorix`."""

import os
import sys


def main() -> None:
    _import_nothing_from_here()
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:  # it can't name `é.py`
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "memorix", *sys.argv[1:]])
    arguments = sys.argv[1:]
    # A hook is a new process for each prompt and tool call, so it starts before the CLI is even imported.
    if arguments[:1] == ["hook"] and not {"-h", "--help", "--log"} & {*arguments}:
        from memorix.surfaces.hooks.entry import main as hook

        hook(arguments[1:])
    from memorix.surfaces.cli import main as command

    command()


def _import_nothing_from_here() -> None:
    """`python -m`, or a stray `:` in PYTHONPATH, would let a project's `json.py` stand in for Python's."""
    ours = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # noqa: PTH100, PTH120
    try:
        here = os.getcwd()  # noqa: PTH109
        entries = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
    except OSError:  # it has been deleted
        return
    relative = {here, *(os.path.abspath(entry) for entry in entries if not os.path.isabs(entry))} - {ours}  # noqa: PTH100, PTH117
    sys.path[:] = [entry for entry in sys.path if entry and entry not in relative]
    if kept := [path for entry in entries if entry and (path := os.path.abspath(entry)) not in relative]:  # noqa: PTH100
        os.environ["PYTHONPATH"] = os.pathsep.join(kept)  # for our workers


if __name__ == "__main__":
    main()
