"""Gives memory back, since a client may keep a server for days and start one for each subagent."""

import gc
import sys


def drop_caches() -> None:
    """Empties our caches of words and syntax trees. Each is bounded, but full they outweigh the server.

    A cache with no bound holds constants, such as grammars, and stays.
    """
    for name, module in list(sys.modules.items()):
        if name.startswith("memorix."):
            for value in list(vars(module).values()):
                if hasattr(type(value), "cache_clear") and value.cache_info().maxsize:
                    value.cache_clear()
    gc.collect()
    return_free_memory()


def return_free_memory() -> None:
    """glibc keeps what each thread has freed, so a server would stay at the sum of its threads' peaks."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
