"""The Python API: one typed function per operation, each on an open `Project`.

The names in `__all__` are public. Whatever else can be reached from here serves our own surfaces, and may
change in any release. Names are imported on first use: a hook needs one small module of this package, and
can't wait for NumPy and all the others.
"""
# ruff: noqa: F405

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__all__ = [
    "MemorixError",
    "Project",
    "check",
    "context",
    "export_ledger",
    "forget",
    "import_file",
    "index",
    "ingest",
    "init_workspace",
    "lint_wiki",
    "remember",
    "search",
    "share",
]

if TYPE_CHECKING:
    from memorix.api._operations import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # `from memorix.api import jobs` asks here before it looks for a module.
        is_module = name.isidentifier() and find_spec(f"{__name__}.{name}")
        if not is_module and name in (operations := import_module(f"{__name__}._operations")).__all__:
            return getattr(operations, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
