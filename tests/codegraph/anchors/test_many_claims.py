"""Git runs a bounded number of times, however many claims have lost their code."""

import json
import subprocess

import pytest

from memorix import api
from memorix.capture.imports.transfer import import_text
from memorix.health.status import attention
from memorix.knowledge.claims.details import concerns
from memorix.repo.ancestry import Ancestry


@pytest.fixture
def runs(monkeypatch):
    started, start = [], subprocess.Popen.__init__

    def counted(process, args, **options):
        started.append(args)
        start(process, args, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", counted)
    return started


@pytest.mark.parametrize("committed", [True, False], ids=["tied to commits", "tied to edits"])
def test_three_times_the_claims_on_deleted_code_take_no_more_runs(make_repo, open_project, runs, committed):
    def runs_for(count):
        repo = make_repo({"keep.py": f"KEPT = {count}\n"}, name=f"project{count}")
        # Code that is gone may have gone into a submodule.
        (repo.root / "lib").mkdir()
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
        repo.commit()
        project = open_project(repo)
        for n in range(count):  # each in a file and at a commit of its own
            repo.write({f"m{n}/a.py": f"def f{n}(x):\n    return g{n}(x)\n\n\ndef h{n}():\n    pass\n"})
            _ = committed and repo.commit()
            anchor = f"m{n}/a.py::f{n}" if n % 4 else f"m{n}"
            api.remember(project, f"Word{n} matters.", [anchor])
            _ = committed or repo.commit()
        repo.git("branch", "older")
        for n in range(count):
            repo.commit(f"Drop {n}", {f"m{n}/a.py": f"def h{n}():\n    pass\n" if n % 2 else None})
        api.index(project)
        runs.clear()
        claims = api.check(project)["claims"]
        told = concerns(project, [claim["id"] for claim in claims])
        assert attention(project)["freshness"] == {"gone": count}
        for n, one in enumerate(told):
            assert [change.endswith(f'"Drop {n}"') for change in one.changes.values()] == [True]
        return len(runs)

    assert runs_for(18) <= runs_for(6) < 30


def test_the_graph_answers_as_git_does(make_repo, runs):
    repo = make_repo({"a": "0", "b": "0", "lib/c": "0"})
    commits = [repo.git("rev-parse", "HEAD")]
    for n, path in enumerate(("a", "lib/c", "b")):
        repo.git("switch", "-qc", f"side{n}", commits[-1] if n % 2 else "main")
        commits += [repo.commit(f"Side {n}.{step}", {path: f"{n}.{step}"}) for step in range(2)]
        repo.git("switch", "-q", "main")
        commits.append(repo.commit(f"Main {n}", {"d": str(n)}))
        repo.git("merge", "-q", "--no-ff", "--no-edit", f"side{n}")
        commits.append(repo.git("rev-parse", "HEAD"))
    repo.git("switch", "-qc", "both")  # a merge that differs from each of its sides
    repo.commit("Theirs", {"b": "theirs"})
    repo.git("switch", "-q", "main")
    repo.commit("Ours", {"d": "ours"})
    repo.git("merge", "-q", "--no-ff", "--no-edit", "both")
    commits.append(head := repo.git("rev-parse", "HEAD"))
    repo.git("switch", "-qc", "unmerged", commits[2])
    commits += [repo.commit(f"Away {step}", {"a": f"away {step}"}) for step in range(2)]

    def answers(ancestry):
        spans = [(base, None) for base in (None, *commits[:-2])] + [(commits[3], commits[2])]
        asked = [(paths, *span) for paths in (["a"], ["b", "d"], ["lib/"]) for span in spans]
        return [
            *(ancestry().merge_base(one) for one in commits),
            *(ancestry().touching(*one, first_parent=True) for one in asked),
            *(
                sorted(ancestry().touching(*one)) for one in asked
            ),  # git orders one second's commits its own way
        ]

    shared = Ancestry(repo.root, head, 30)
    expected = answers(lambda: Ancestry(repo.root, head, 30))
    runs.clear()
    assert answers(lambda: shared) == expected
    assert sum("log" in args or "merge-base" in args for args in runs) == 5


def test_a_long_history_is_read_once_it_has_been_asked_about_often(make_repo, runs, monkeypatch):
    monkeypatch.setattr("memorix.repo.ancestry._COMMITS_PER_RUN", 1)
    repo = make_repo({"a": "0"})
    commits = [repo.commit(f"Add {n}", {f"f{n}": "0"}) for n in range(12)]
    ancestry = Ancestry(repo.root, commits[-1], 30)
    runs.clear()
    for n in range(60):
        assert [one.id for one in ancestry.touching([f"f{n}"], None)] == commits[n : n + 1]
    assert 4 < sum("log" in args for args in runs) < 15


def test_imported_claims_find_their_grounds_among_the_edits_that_can_be_theirs(make_repo, open_project):
    reads = "from {0} import {1}\n\n\ndef {2}(pool):\n    return pool.get(timeout={1})\n".format
    repo = make_repo(
        {
            "app/limits.py": "POOL_TIMEOUT = 30\n",
            "app/db.py": reads("app.limits", "POOL_TIMEOUT", "acquire"),
            "tests/test_waits.py": "PROBE_TIMEOUT = 45\n",
            "tests/test_db.py": reads("tests.test_waits", "PROBE_TIMEOUT", "test_probe"),
        }
    )
    project = open_project(repo)
    notes = [
        {"text": "The pool timeout is 30 s.", "anchors": ["app/db.py::acquire"]},
        {"text": "The probe has a timeout of 45 s.", "anchors": ["tests/test_db.py::test_probe"]},
        *({"text": f"Word{n} matters."} for n in range(20)),
    ]
    import_text(project, "\n".join(map(json.dumps, notes)))

    def verdicts():
        found = {claim["text"]: claim["verdict"] for claim in api.check(project)["claims"]}
        return [found[note["text"]] for note in notes[:2]]

    repo.replace("tests/test_waits.py", "45", "50")
    assert verdicts() == ["holds", "contradicted"]
    repo.replace("app/limits.py", "30", "60")
    assert verdicts() == ["contradicted", "contradicted"]
