"""A purge erases a password from every record that we keep, and leaves the other claims whole."""

import json

import pytest

from memorix import api
from memorix.capture.conversations.checkpoints import checkpoint_record
from memorix.capture.imports.transfer import import_text
from memorix.core.redaction import redact
from memorix.knowledge.claims.curation import resolve
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.ledgers.backups import back_up, restore_backup
from memorix.surfaces.wording.claims import answer_text

OTHER = "Pool.acquire times out after 30 seconds."
RIVAL = "Pool.acquire times out after 60 seconds."
WHY = "I measured it in production."
SECRET = "tangerine-Moose41"
NOTE = f"Staging takes {SECRET} for now."


def db(secret, timeout=30):
    body = f"return connect('admin', '{secret}', timeout={timeout})"
    return {"app/db.py": f"class Pool:\n    def acquire(self):\n        {body}\n"}


def holding(folder, secret=SECRET):
    files = (file for file in folder.rglob("*") if file.is_file())
    return [file.name for file in files if secret.lower().encode() in file.read_bytes().lower()]


def exported(project, **options):
    return "\n".join(api.export_ledger(project, **options))


def judged(project):
    return {claim["text"]: claim["freshness"] for claim in api.check(project)["claims"]}


@pytest.mark.parametrize(
    ("secret", "note"),
    [
        (SECRET, NOTE),
        ("swordfish", "The staging password is swordfish."),
        ("swordfish", "Use swordfish to log in to staging."),
        ("open sesame now", "Staging's login wants 'open sesame now' typed in."),
        ("48151623", "The door of staging opens with 48151623."),
        ("x7!k", "Staging lets in whoever knows x7!k today."),
    ],
)
def test_it_leaves_other_claims_anchors_reasons_and_evidence(project, repo, data_dir, secret, note):
    assert secret in redact(note)
    repo.write(db(secret))
    other = api.remember(project, OTHER, reason=WHY)["id"]
    api.remember(project, RIVAL, evidence=[f"observation:Ann typed {secret} and waited."])
    resolve(project, other, f"I tried it with {secret} myself.")
    api.remember(project, "Sign every commit.", scope="user", reason=f"Since {secret} got out.")
    id_ = api.remember(project, note)["id"]
    with (ledger := project.memory.ledger).writing():
        ledger.append(checkpoint_record("c1", "talk", project.memory.now(), task=f"Try {secret} again"))
    repo.write({"app/db.py": "class Pool:\n    def acquire(self):\n        return self.idle.get()\n"})
    assert secret in api.context(project, "Pool.acquire times out")["prompt"]
    compile_wiki(project)
    back_up(project)
    assert len(holding(data_dir, secret)) > 5

    api.forget(project, id_, purge=True)

    assert holding(data_dir, secret) == []
    left = exported(project)
    assert [
        text for text in (OTHER, RIVAL, WHY, "I tried it with [purged] myself.") if text not in left
    ] == []
    assert judged(project)[OTHER] == "changed"
    assert secret not in api.context(project, "Pool.acquire times out")["prompt"]
    repo.write({"app/db.py": "import os\n" + db(secret)["app/db.py"]})
    assert judged(project)[OTHER] == "current"
    repo.write({"app/db.py": None, "app/pool.py": db(secret)["app/db.py"]})
    assert judged(project)[OTHER] == "moved"


def test_it_leaves_the_other_code_that_a_claim_rests_on(project, repo, data_dir):
    code = f'STAGING = ("{SECRET}", 4)\n\ndef sign_in():\n    return attempt(*STAGING)\n'
    repo.write({"app/login.py": code})
    api.remember(project, "sign_in() tries staging 4 times.")
    assert SECRET in exported(project)

    api.forget(project, api.remember(project, NOTE)["id"], purge=True)

    assert holding(data_dir, "tangerine") == []


def test_a_claim_on_a_whole_file_stops_watching_it(project, repo, data_dir):
    repo.write({"local.ini": f'db_login = "{SECRET}"\nretries = 4\n'})
    text = "`db_login` is tried with 4 retries."
    api.remember(project, text, anchors=["local.ini"])
    assert SECRET in exported(project)

    message = answer_text(api.forget(project, api.remember(project, NOTE)["id"], purge=True))

    assert "A copy remains in local.ini." in message
    assert holding(data_dir, "tangerine") == holding(data_dir, "Moose41") == []
    assert judged(project) == {text: "current"}
    repo.write({"local.ini": f'db_login = "{SECRET}"\nretries = 9\n'})
    assert judged(project) == {text: "changed"}


def test_the_answer_names_other_claims_and_ignored_files_that_have_it(project, repo):
    repo.write({".gitignore": ".env\n", ".env": f"DB={SECRET}\n"})
    text = f"Nobody has changed {SECRET} since May."
    twin = api.remember(project, text)["id"]
    mine = api.remember(project, f"I keep {SECRET} on paper.", scope="user")["id"]

    message = answer_text(api.forget(project, api.remember(project, NOTE)["id"], purge=True))

    assert f"The wording of [{twin[:4]}], [{mine[:4]}] has some of the same" in message
    assert "A copy remains in .env." in message
    assert text in judged(project)


def test_records_that_only_share_ordinary_words_are_untouched(project, repo):
    repo.write(db("guest"))
    api.remember(project, OTHER, reason="The staging host was slow on Python 3.11, see Pool.acquire.")
    before = exported(project).splitlines()[1:]
    id_ = api.remember(project, "Pool.acquire hides a slow staging host from the customer Zanzibarrow.")["id"]

    api.forget(project, id_, purge=True)

    assert exported(project).splitlines()[1 : 1 + len(before)] == before


@pytest.mark.parametrize("way", ["restore", "import", "import there", "set aside"])
def test_no_older_copy_brings_it_back(project, repo, other_machine, data_dir, tmp_path, way):
    secret = "Mo0se7"  # shorter than what takes its place
    repo.write(db(secret))
    api.remember(project, OTHER, reason=f"Tried with {secret}.")
    id_ = api.remember(project, f"Staging takes {secret} for now.")["id"]
    repo.write(db("rotated"))
    back_up(project, tmp_path / "drive")
    old = exported(project)
    aside = restore_backup(project, tmp_path / "drive")["set_aside"]
    import_text(other_machine, old)
    api.remember(other_machine, "Invoices go out daily.", reason=f"Seen with {secret}.")
    theirs = exported(other_machine)

    api.forget(project, id_, purge=True)

    if way == "import":
        import_text(project, theirs)
        assert "Seen with [purged]." in exported(project)
    elif way == "import there":
        import_text(other_machine, exported(project))
        assert holding(tmp_path / "other", secret) == []
    else:
        restore_backup(project, tmp_path / "drive" if way == "restore" else aside)
    assert holding(data_dir, secret) == []
    assert OTHER in judged(project)
    assert all(json.loads(line) for line in api.export_ledger(project))


def test_another_project_that_has_the_same_claim_is_named(project, make_repo, open_project, data_dir):
    id_ = api.remember(project, NOTE)["id"]
    api.remember(project, "Invoices go out daily.", reason=f"Seen with {SECRET}.")
    fork = open_project(make_repo({"a.txt": "a"}, name="fork"))
    import_text(fork, exported(project))

    assert f"purge it in {fork.root} as well" in answer_text(api.forget(project, id_, purge=True))
    assert NOTE in judged(fork)
    assert "Another project" not in answer_text(api.forget(fork, id_, purge=True))

    assert holding(data_dir) == []
    assert list(judged(fork)) == ["Invoices go out daily."]


def test_a_purged_line_stays_out_wherever_it_moves_and_keeps_no_other_out(project):
    def lines(*texts):
        return "\n".join(json.dumps({"text": text}) for text in texts)

    import_text(project, lines(NOTE))
    api.forget(project, "1", purge=True)
    as_long = "Invoices go out daily".ljust(len(NOTE), "!")

    assert import_text(project, lines(as_long, NOTE))["counts"] == {"stored": 1, "left out": 1}
    assert list(judged(project)) == [as_long]
