"""Marks the functions that a surface or a program calls on an open project."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar, cast


class Operable(Protocol):
    def operating(self) -> AbstractContextManager[None]: ...


_Project = TypeVar("_Project", bound=Operable)
_P = ParamSpec("_P")
_T = TypeVar("_T")


def operation(run: Callable[Concatenate[_Project, _P], _T]) -> Callable[Concatenate[_Project, _P], _T]:
    """It sees what has been written up to its start. One that another operation calls shares that view."""

    @wraps(run)
    def operate(project: _Project, *args: _P.args, **options: _P.kwargs) -> _T:
        with project.operating():
            return run(project, *args, **options)

    return cast("Callable[Concatenate[_Project, _P], _T]", operate)
