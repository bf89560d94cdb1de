"""The base of the models that read the TypeScript Memorix's arguments and rows."""

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Camel(BaseModel):
    """Its fields are given in camel case, and a number passes for text."""

    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)
