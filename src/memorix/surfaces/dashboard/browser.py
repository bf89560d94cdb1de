"""Opens the dashboard in the user's browser, without showing its token to other accounts."""

import html
import os
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from memorix.core.files import write_whole
from memorix.core.programs import without_relative_paths

_FORWARDING_PAGE = """\
<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={url}">
<title>Memorix</title>
<a href="{url}">Open the Memorix dashboard</a>
"""


@contextmanager
def opened_in_browser(url: str) -> Iterator[None]:
    """Anyone can list a process's arguments, so the browser is given a private file that leads to `url`."""
    with TemporaryDirectory(prefix="memorix-", ignore_cleanup_errors=True) as folder:
        page = Path(folder, "dashboard.html").absolute()
        write_whole(page, _FORWARDING_PAGE.format(url=html.escape(url)).encode(), private=True)
        os.environ.update(without_relative_paths(os.environ))
        # A browser in the terminal would not return until it was closed.
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield
