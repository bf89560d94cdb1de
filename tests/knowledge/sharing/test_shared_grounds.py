"""A teammate's verdict follows what a claim rests on, and learns no code that wasn't pushed."""

import pytest

RETRIES = "deliver() retries 3 times."
MAIL = {"app/mail.py": "def deliver(mail):\n    for _ in range(MAX_RETRIES):\n        mail.post()\n"}


def verdicts(person):
    return [claim["verdict"] for claim in person.check()["claims"]]


@pytest.mark.parametrize("pushed", ["everything", "only the function", "nothing"])
def test_a_teammate_sees_the_constant_change(alice, bob, pushed):
    if pushed != "nothing":
        alice.repo.write(MAIL | {"app/limits.py": f"MAX_RETRIES = {3 if pushed == 'everything' else 2}\n"})
        alice.push()
    alice.repo.write(MAIL | {"app/limits.py": "MAX_RETRIES = 3\n"})
    alice.tell(RETRIES)
    shared = "".join(file.read_text() for file in alice.event_files())
    alice.push()
    bob.git("pull", "-q")
    assert ("MAX_RETRIES = 3" in shared) == (pushed == "everything")
    assert verdicts(bob) == ["holds"]

    bob.git("switch", "-qc", "work")
    bob.repo.replace("app/limits.py", "3", "10")

    assert verdicts(bob) == ["contradicted"]
    assert [finding["path"] for finding in bob.check_branch("origin/main")["findings"]] == ["app/limits.py"]


def test_a_branch_answers_for_a_claim_that_had_outlived_an_earlier_edit(alice):
    alice.repo.write(MAIL | {"app/limits.py": "MAX_RETRIES = 3\n"})
    alice.push()
    alice.tell(RETRIES)
    alice.repo.replace("app/mail.py", "deliver(mail)", "deliver(mail: Mail)")
    alice.push()
    alice.git("switch", "-qc", "work")
    assert not alice.check_branch("origin/main")["findings"]

    alice.repo.replace("app/mail.py", "range(MAX_RETRIES)", "count()")

    assert len(alice.check_branch("origin/main")["findings"]) == 1
