import pytest

from memorix import api

pytestmark = pytest.mark.quick


def test_only_public_names_are_offered_and_each_says_what_it_does():
    assert [name for name in dir(api) if not name.startswith("_")] == sorted(api.__all__)
    assert [name for name in api.__all__ if not getattr(api, name).__doc__] == []


def test_a_project_that_stays_open_sees_what_another_has_written(project, repo, open_project):
    assert api.check(project=project)["claims"] == []
    stored = api.remember(open_project(repo), "Invoices are rendered nightly.")
    assert [claim["id"] for claim in api.check(project=project)["claims"]] == [stored["id"]]
