"""The arguments of the TypeScript Memorix's store tool, as ours."""

from memorix.capture.typescript.store_arguments import translated

__all__ = ["translated"]
