"""A task to add one more of a kind is shown the last one that was added."""

import pytest

from memorix import api
from memorix.capture.passages.commits import keep_commits
from memorix.knowledge.passages.forgetting import forget_conversation


@pytest.fixture
def repo(make_repo):
    repo = make_repo(
        {"src/locales/en.ts": "export default {}", "src/locales/index.ts": "", "src/parse.ts": "f()"}
    )
    for code, name in (("de", "German"), ("fr", "French"), ("sl", "Slovenian")):
        files = {f"src/locales/{code}.ts": f"export default {{ {code} }}", "src/locales/index.ts": code}
        repo.commit(
            f"Add {name}", {**files, "README.md": name, **({"src/parse.ts": "g()"} if code == "sl" else {})}
        )
    repo.commit("Rename", {"src/locales/de.ts": None, "src/locales/de-DE.ts": "export default { de }"})
    return repo


def test_the_last_addition_is_named_with_the_files_that_such_changes_edit(repo, open_project):
    project, commit = open_project(repo), repo.git("rev-parse", "--short=7", "HEAD^")
    for task in ("add a Slovak locale", "pls add Slovak translations for the errors", "new locale: Slovak"):
        workset = api.context(project, task)
        assert workset["start"][0]["path"] == "src/locales/sl.ts"
        assert f'{commit} "Add Slovenian"' in workset["start"][0]["reason"]
        assert {one["path"] for one in workset["also"]} == {"src/locales/index.ts", "README.md"}
    for task in (
        "add a fallback to the locales",
        "add a locale cache",
        "add a parse check",
        "fix the French locale",
    ):
        assert commit not in api.context(project, task)["prompt"]


def test_a_kind_may_be_known_by_its_files_names_and_without_history(make_repo, open_project):
    files = {f"app/{name}_provider.py": f"class {name}: ..." for name in ("aws", "gcp", "azure")}
    repo = make_repo({**files, "app/main.py": "run()"})
    project = open_project(repo)
    assert api.context(project, "Add Hetzner as a provider")["start"][0]["reason"] == "one of 3 of this kind"

    repo.commit("Support OVH", {"app/ovh_provider.py": "class ovh: ...", "app/main.py": "run(ovh)"})
    workset = api.context(project, "Add Hetzner as a provider")
    assert (workset["start"][0]["path"], workset["also"][0]["path"]) == ("app/ovh_provider.py", "app/main.py")


def test_one_that_was_added_already_comes_first(repo, open_project):
    first, second = api.context(open_project(repo), "Add a French locale")["start"][:2]
    assert (first["path"], second["path"]) == ("src/locales/fr.ts", "src/locales/sl.ts")
    assert first["reason"].startswith("may be it already")


def test_an_everyday_noun_is_no_kind_where_the_task_clearly_matches_other_code(make_repo, open_project):
    source = "def validate_max_length(field):\n    return field.max_length >= longest(field.choices)\n"
    repo = make_repo({"app/fields.py": source})
    for name in ("cache", "mail", "urls"):
        repo.commit(f"Add a check of {name}", {f"app/checks/{name}.py": f"def check_{name}(): ..."})
    project = open_project(repo)
    starts = api.context(project, "Add a check that a field's max_length fits its longest choice")["start"]
    assert starts[0]["path"] == "app/fields.py"
    assert "the last check added" in api.context(project, "Add a DNS check")["start"][0]["reason"]


@pytest.mark.parametrize("purge", [False, True])
def test_a_forgotten_commit_is_named_without_its_words(repo, open_project, purge):
    project = open_project(repo)
    repo.commit(files={"src/limits.ts": "export const MOST_LOCALES = 4;\n"})
    api.remember(project, "MOST_LOCALES is 4.")
    files = {
        "src/locales/cs.ts": "export default { cs }",
        "src/limits.ts": "export const MOST_LOCALES = 5;\n",
    }
    files |= {"src/locales/index.ts": "cs", "README.md": "Czech"}
    repo.commit("Add Czech for Acme\n\nWe need it because their contract in Prague requires it.", files)
    keep_commits(project, project.checkout())
    tasks = ("add a Slovak locale", "raise MOST_LOCALES")
    assert all("Czech for Acme" in api.context(project, task)["prompt"] for task in tasks)

    forget_conversation(project, project.passages.select("TRUE")[0].id, purge=purge)
    for said in (api.context(project, task)["prompt"] for task in tasks):
        assert repo.git("rev-parse", "--short=7", "HEAD") in said and "Acme" not in said
