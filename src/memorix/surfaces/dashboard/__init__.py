"""The dashboard: a web page on loopback that shows one project's memory, and corrects it."""

from memorix.surfaces.dashboard.server import serve, serve_in_background

__all__ = ["serve", "serve_in_background"]
