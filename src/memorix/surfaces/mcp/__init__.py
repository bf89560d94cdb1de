"""The MCP server."""

from memorix.surfaces.mcp.locating import ServerFolder
from memorix.surfaces.mcp.server import build_server
from memorix.surfaces.mcp.transports import HTTP_PATH, serve_http, serve_stdio

__all__ = ["HTTP_PATH", "ServerFolder", "build_server", "serve_http", "serve_stdio"]
