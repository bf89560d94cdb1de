"""Marks the functions that a surface or a program calls on an open project, and cancels them.

An operation stops when its caller no longer wants it, but never between two of its writes.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast


class Operable(Protocol):
    def operating(self) -> AbstractContextManager[None]: ...


_Project = TypeVar("_Project", bound=Operable)
_P = ParamSpec("_P")
_T = TypeVar("_T")


def operation(run: Callable[Concatenate[_Project, _P], _T]) -> Callable[Concatenate[_Project, _P], _T]:
    """It sees what has been written up to its start. One that another operation calls shares that view."""

    @wraps(run)
    def operate(project: _Project, *args: _P.args, **options: _P.kwargs) -> _T:
        with project.operating(), operation_scope():
            return run(project, *args, **options)

    return cast("Callable[Concatenate[_Project, _P], _T]", operate)


class Scope(ExitStack):
    """What is kept until the outermost operation ends, and what to do then."""

    def __init__(self) -> None:
        super().__init__()
        self.kept: dict[object, Any] = {}


_scope: ContextVar[Scope | None] = ContextVar("scope", default=None)


@contextmanager
def operation_scope() -> Iterator[Scope]:
    """That of the operation that is running, or else one for this block alone."""
    if scope := _scope.get():
        yield scope
        return
    with Scope() as scope:
        scope.callback(_scope.reset, _scope.set(scope))
        yield scope


class Cancelled(BaseException):
    """Not an `Exception`, so that nothing takes it for a failure to fall back from."""


class Cancellation:
    """One operation's switch. Any thread may `cancel`.

    `resumable` work, such as a job, is taken up again where it stopped, so it may also stop between writes.
    """

    def __init__(self, resumable: bool = False) -> None:
        self._resumable = resumable
        self._lock = threading.RLock()
        self._cancelled = False
        self._writing = False
        self._interrupts: list[Callable[[], object]] = []

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = not self._writing
            for interrupt in self._interrupts if self._cancelled else ():
                interrupt()

    @contextmanager
    def applied(self) -> Iterator[None]:
        """What this thread does inside the block obeys the switch."""
        token = _current.set(self)
        try:
            stop_if_cancelled()
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def stop_if_cancelled() -> None:
    if (current := _current.get()) and current._cancelled:
        raise Cancelled


def begin_writing() -> None:
    """The last point at which the operation stops. From here it runs to its end."""
    if current := _current.get():
        with current._lock:
            stop_if_cancelled()
            current._writing = not current._resumable


@contextmanager
def interrupted_by(interrupt: Callable[[], object]) -> Iterator[None]:
    """For a wait: a cancellation calls `interrupt` to end it."""
    current = _current.get() or Cancellation()
    with current._lock:
        current._interrupts.append(interrupt)
    try:
        stop_if_cancelled()
        yield
    finally:
        with current._lock:
            current._interrupts.remove(interrupt)
    stop_if_cancelled()
