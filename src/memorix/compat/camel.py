"""Reads the TypeScript Memorix's arguments and rows, which are in camel case."""

from collections.abc import Callable
from functools import cache
from inspect import signature
from typing import Any

from pydantic import BaseModel, ConfigDict, create_model
from pydantic.alias_generators import to_camel


class Camel(BaseModel):
    """Its fields are given in camel case, and a number passes for text."""

    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


@cache
def arguments_of(tool: Callable[..., str]) -> type[Camel]:
    """The function's parameters after the first. Other arguments are ignored: they steer nothing here."""
    _, *parameters = signature(tool).parameters.values()
    fields: dict[str, Any] = {
        one.name: one.annotation if one.default is one.empty else (one.annotation, one.default)
        for one in parameters
    }
    return create_model(tool.__name__, __base__=Camel, **fields)
