"""How far a long command has come, on stderr."""

import sys
import time

import click


class Progress:
    """One line that is rewritten on a terminal; elsewhere a new line every few seconds."""

    def __init__(self, wording: str) -> None:
        self._wording = wording
        self._terminal = sys.stderr.isatty()
        self._next = time.monotonic() + 0.5
        self._shown = False

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() >= self._next or (done == total and self._shown):
            self._next = time.monotonic() + (0.1 if self._terminal else 5)
            self._shown = True
            rewind = self._terminal and done < total
            click.echo(self._wording.format(done, total) + "\r" * rewind, nl=not rewind, err=True)
