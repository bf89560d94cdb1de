"""The Python API: one typed function per operation, each on an open `Project`.

The names are listed in `public`, and imported on first use: a hook needs one small module of this package,
and can't wait for NumPy and all the others.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memorix.api.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # `from memorix.api import jobs` asks here before it looks for a module.
        is_module = name.isidentifier() and find_spec(f"{__name__}.{name}")
        if not is_module and name in (*(public := import_module(f"{__name__}.public")).__all__, "__all__"):
            return getattr(public, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *import_module(f"{__name__}.public").__all__})
