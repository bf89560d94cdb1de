"""The terminal interface: five tabs over the same operations as the commands."""

import logging

from textual.logging import TextualHandler

from memorix.project import Project
from memorix.surfaces.tui.app import MemorixApp


def run(project: Project) -> int:
    """Returns the exit status."""
    logging.basicConfig(handlers=[TextualHandler()], force=True)  # a line on stderr would tear the screen
    app = MemorixApp(project)
    app.run()
    return app.return_code or 0
