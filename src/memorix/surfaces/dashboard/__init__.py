"""The dashboard: a web page on loopback that shows one project's memory, and corrects it."""

from memorix.surfaces.dashboard.server import Dashboard, serve_in_background

__all__ = ["Dashboard", "serve_in_background"]
