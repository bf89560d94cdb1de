import pkgutil

from memorix import api
from memorix.api import _operations


def test_every_operation_can_be_had_and_none_is_hidden_by_a_module():
    modules = {module.name for module in pkgutil.iter_modules(api.__path__)}
    assert not modules & set(_operations.__all__)
    assert all(callable(getattr(api, name)) for name in (*api.__all__, *_operations.__all__))
    assert not hasattr(api, "no_such_operation")


def test_only_public_names_are_offered_and_each_says_what_it_does():
    assert dir(api) == sorted(api.__all__)
    assert [name for name in api.__all__ if not getattr(api, name).__doc__] == []
