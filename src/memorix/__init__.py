"""Memorix: small, checked Worksets for coding agents.

The names in `memorix.api.__all__` are the Python API. Every other module is private.
"""

__version__ = "1.3.0"
