"""What happens around sessions that stay open."""

import json

from memorix import api


def test_writes_and_retirements_sent_without_waiting_are_all_applied(repo, start, open_project, stored):
    project = open_project(repo)
    old = [api.remember(project, f"Old fact {n}", subject=f"old {n}")["id"] for n in range(10)]
    wire = start(repo.root)
    wire.greet()
    for n, id_ in enumerate([*old[:5], "nosuchclaim", *old[5:]]):
        for arguments in ({"text": f"New fact {n}", "subject": f"new {n}"}, {"id": id_, "action": "retire"}):
            wire.begin("tools/call", name="memorix_store", arguments=arguments)
    answers = [json.loads(wire.process.stdout.readline())["result"] for _ in range(22)]
    assert sum(answer["isError"] for answer in answers) == 1
    assert sorted(stored(repo)) == sorted(f"New fact {n}" for n in range(11))


def test_uninstalling_under_two_sessions_loses_nothing_and_leaves_nothing(repo, home, start, stored):
    repo.memorix("setup", "--agent", "claude", "--no-verify")
    wires = [start(repo.root), start(repo.root)]
    for wire in wires:
        wire.greet()
    wires[0].call("store", text="Tags are signed.")
    repo.memorix("uninstall", "--agent", "claude")
    wires[1].call("store", text="Support answers in French.")
    for wire in wires:
        assert (wire.process.communicate(timeout=60)[1], wire.process.returncode) == (b"", 0)
    assert len(stored(repo)) == 2
    assert repo.git("status", "--porcelain", "--ignored") == ""
