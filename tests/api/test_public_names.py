import pkgutil

from memorix import api


def test_every_public_name_can_be_had_and_none_is_hidden_by_a_module():
    modules = {module.name for module in pkgutil.iter_modules(api.__path__)}
    assert not modules & set(api.__all__)
    assert all(callable(getattr(api, name)) for name in api.__all__)
    assert set(api.__all__) <= set(dir(api))
    assert not hasattr(api, "no_such_operation")
