import json

import pytest

from memorix import api
from memorix.api import MemorixError
from memorix.capture.imports.transfer import import_text
from memorix.knowledge.claims.curation import revise
from memorix.knowledge.claims.details import show
from memorix.knowledge.purge.quotes import outline
from memorix.surfaces.wording.capture import imported

THIRTY = "Pool.acquire times out after 30 seconds."
SIXTY = "Pool.acquire times out after 60 seconds."
NOTES = [
    {"text": THIRTY, "anchors": ["app/db.py::Pool.acquire"]},
    {"text": "Les factures sont générées la nuit."},
    {"text": "The old exporter leaks handles.", "anchors": ["app/exporter.py"]},
]
LINES = "".join(json.dumps(note, ensure_ascii=False) + "\n" for note in NOTES)


def exported(project):
    return "\n".join(api.export_ledger(project))


def standing(project):
    return {claim["text"]: claim["status"] for claim in api.check(project)["claims"]}


def their_export(*rows):
    common = {"projectId": "acme/app", "createdAt": "2026-05-01T08:00:00.000Z", "status": "active"}
    session = {
        "id": "s1",
        "projectId": "acme/app",
        "summary": "Tuned the pool.",
        "startedAt": common["createdAt"],
    }
    return json.dumps(
        {"version": "0.9.0", "observations": [common | row for row in rows], "sessions": [session]}, indent=2
    )


def test_an_export_comes_back_identical_with_its_history(project, other_machine):
    first = api.remember(project, THIRTY, tags=["db"], topic_key="timeout")
    linked = api.remember(project, "发票每晚生成。\nSecond line\u2028here.", links=[first["id"]])
    revise(project, first["id"], SIXTY, reason="Raised.")
    api.forget(project, api.remember(project, "A slip of the pen.")["id"], purge=True)
    text = exported(project)
    assert set(import_text(other_machine, text)["counts"]) == {"added"}
    assert set(import_text(other_machine, text)["counts"]) == {"skipped"}
    assert exported(other_machine) == text
    assert show(other_machine, linked["id"]) == show(project, linked["id"])


def test_two_ledgers_merge_to_the_same_state_in_either_direction(project, other_machine):
    shared = api.remember(project, "Invoices go out daily.")["id"]
    import_text(other_machine, exported(project))
    for side, timeout, revision in ((project, THIRTY, "by post"), (other_machine, SIXTY, "as PDF files")):
        api.remember(side, timeout)
        api.remember(side, "Never force a push.")
        revise(side, shared, f"Bills are sent {revision}.")
    ours, theirs = exported(project), exported(other_machine)
    import_text(project, theirs)
    import_text(other_machine, ours)

    def state(side):
        return sorted(
            (c["text"], c["id"], c["status"], c["confirmations"]) for c in api.check(side)["claims"]
        )

    assert state(project) == state(other_machine)
    assert [(text, status, count) for text, _, status, count in state(project)] == [
        ("Bills are sent as PDF files.", "disputed", 0),
        ("Bills are sent by post.", "disputed", 0),
        ("Never force a push.", "active", 1),
        (THIRTY, "disputed", 0),
        (SIXTY, "disputed", 0),
    ]


def test_what_a_newer_release_wrote_is_kept_and_changes_nothing(project, other_machine):
    api.remember(project, THIRTY)
    header, *records = map(json.loads, api.export_ledger(project))
    event = records[-1] | {"author": "ada"}
    later = {**event, "follows": [event["id"]], "set": {"text": "Something else."}}
    records[-1:] = [
        event,
        later | {"id": "e1", "kind": "endorsed"},
        later | {"id": "e2", "kind": "forgotten", "format": 2},
        {"type": "lesson-plan", "id": "p1", "patch": ["a"]},
    ]
    records.insert(0, header | {"records": len(records)})
    import_text(other_machine, "\n".join(map(json.dumps, records)))
    assert standing(other_machine) == {THIRTY: "active"}
    assert list(map(json.loads, api.export_ledger(other_machine))) == records


@pytest.mark.parametrize(
    ("damage", "advice"),
    [
        (lambda text: text.rpartition("\n")[0], "lacks 1 of the records"),
        (lambda text: text[:-20], "line 4: invalid JSON"),
        (lambda text: text.replace('"format":1', '"format":2', 1), "newer Memorix"),
        (lambda text: text.replace('"follows":[]', '"follows":7'), "line 4: Invalid follows"),
    ],
)
def test_a_damaged_export_is_refused_whole(project, other_machine, damage, advice):
    api.remember(project, THIRTY)
    with pytest.raises(MemorixError, match=advice):
        import_text(other_machine, damage(exported(project)))
    assert len(list(api.export_ledger(other_machine))) == 1


def test_lines_are_stored_as_if_remembered_and_only_once(project):
    done = import_text(project, LINES, "notes.jsonl")
    [warning] = done["warnings"]
    assert "line 3" in warning and "app/exporter.py" in warning
    assert [claim["freshness"] for claim in api.check(project)["claims"]] == ["current", "unanchored", "gone"]
    api.forget(project, "2")
    before = exported(project)
    assert import_text(project, LINES, "renamed.jsonl")["counts"] == {"skipped": 3}
    assert exported(project) == before
    assert import_text(project, json.dumps({"text": SIXTY}) + LINES)["counts"] == {
        "skipped": 3,
        "conflict": 1,
    }


@pytest.mark.parametrize(
    "saved",
    [
        LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("cp1252"),
        json.dumps(NOTES, indent=2).encode(),
        LINES.replace('"text"', '"Text"').replace('s": [', '": ').replace('"]', '"').encode(),
    ],
    ids=["BOM and CRLF", "UTF-16", "Latin-1", "an array", "other keys"],
)
def test_lines_are_read_however_they_were_saved(project, tmp_path, saved):
    (tmp_path / "notes").write_bytes(saved)
    api.import_file(project, tmp_path / "notes")
    claims = api.check(project)["claims"]
    assert [(claim["text"], [item["anchor"] for item in claim["anchors"]]) for claim in claims] == [
        (note["text"], note.get("anchors", [])) for note in NOTES
    ]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ('{"anchors": []}', "line 4: Invalid text: it is missing"),
        ("<<<<<<< HEAD", "line 4: this is a merge marker"),
        ("Just words.", "line 4: this is no JSON object"),
    ],
)
def test_one_bad_line_is_named_and_nothing_is_stored(project, line, advice):
    with pytest.raises(MemorixError, match=f"{advice}.* Nothing was stored"):
        import_text(project, LINES + line)
    assert standing(project) == {}


def test_the_typescript_export_comes_over_once_and_a_later_one_revises(project):
    row = {
        "id": 1,
        "type": "reasoning",
        "entityName": "pool",
        "title": "Keep a pool",
        "narrative": "Connecting takes a whole second.",
        "facts": ["Decision: Keep a pool", "Alternative considered: pgbouncer", "Size: 10"],
        "filesModified": ["app/db.py"],
        "commitHash": "58b04941",
    }
    done = {"id": 2, "title": "Write the upgrade guide", "status": "resolved"}
    counts = import_text(project, their_export(row, done))["counts"]
    assert counts == {"stored": 2, "archived": 1}
    shown = show(project, "1")
    assert shown["text"] == "Keep a pool.\nConnecting takes a whole second.\nSize: 10"
    assert (shown["kind"], shown["alternatives"], shown["freshness"]) == (
        "reasoning",
        ["pgbouncer"],
        "unknown",  # the repository is younger than the memory
    )
    assert (shown["observed_at"][:10], shown["evidence"][1]["locator"]) == ("2026-05-01", "58b04941")
    before = exported(project)
    import_text(project, their_export(row, done))
    assert exported(project) == before

    later = row | {"facts": ["Size: 20"], "revisionCount": 2}
    assert import_text(project, their_export(later))["counts"]["revised"] == 1
    [text] = standing(project)
    assert text.endswith("Size: 20")
    api.forget(project, "3", purge=True)
    import_text(project, their_export(row, later))
    assert standing(project) == {}
    assert "whole second" not in exported(project)


@pytest.mark.parametrize("purged", [["1"], ["2"], ["1", "2", "3"]])
def test_a_purged_line_stays_out_of_a_later_import_that_still_brings_new_lines(
    project, other_machine, purged
):
    import_text(project, LINES, "notes.jsonl")
    for number in purged:
        api.forget(project, number, purge=True)
    before = standing(project)
    import_text(other_machine, exported(project))
    for side in (project, other_machine):
        done = import_text(side, LINES + json.dumps({"text": "Never force a push."}), "notes.jsonl")
        assert (done["counts"]["left out"], len(done["warnings"])) == (len(purged), len(purged))
        assert standing(side) == before | {"Never force a push.": "active"}


def test_what_a_purge_keeps_of_a_line_is_the_same_for_many_others(project):
    import_text(project, json.dumps({"text": "The door opens with 4815."}), "notes.jsonl")
    api.forget(project, "1", purge=True)
    (mark,) = [record["id"] for record in map(json.loads, api.export_ledger(project)) if "source" in record]

    assert sum(outline(f"The door opens with {pin:04}.") == mark for pin in range(10_000)) > 20
    assert import_text(project, json.dumps({"text": "Never force a push."}))["counts"] == {"stored": 1}


GRAPH = [
    {
        "type": "entity",
        "name": "Ada",
        "entityType": "person",
        "observations": ["Wrote Pool.acquire", "Écrit"],
    },
    {"type": "entity", "name": "billing", "entityType": "service", "observations": []},
    {"type": "relation", "from": "Ada", "to": "billing", "relationType": "works_on"},
    {"type": "relation", "from": "Ada", "to": "search", "relationType": "works_on"},
]


def test_the_marker_of_mcp_knowledge_graph_is_passed_over(project):
    marker = json.dumps({"type": "_aim", "source": "mcp-knowledge-graph"})
    assert import_text(project, marker)["counts"] == {}
    two_files = [marker, *map(json.dumps, GRAPH[:2]), marker, *map(json.dumps, GRAPH[2:])]
    done = import_text(project, "\n".join(two_files), "memory.jsonl")
    assert (done["format"], done["counts"]) == ("graph", {"stored": 6})


def test_the_reference_servers_graph_comes_over_once_and_is_not_taken_for_checked(project):
    text = "\n".join(map(json.dumps, GRAPH))
    assert imported(import_text(project, text, "memory.jsonl")).splitlines() == [
        "Entities: 2 stored.",
        "Entities' observations: 2 stored.",
        "Relations: 2 stored.",
    ]
    claims = {claim["text"]: claim for claim in api.check(project)["claims"]}
    assert claims["Ada — Wrote Pool.acquire"]["freshness"] == "unknown"
    assert claims["Ada works on billing."]["status"] == claims["Ada works on search."]["status"] == "active"
    served = [claim["text"] for claim in api.context(project, "Who works on the billing service?")["claims"]]
    assert "Ada works on billing." in served and not any("is an entity" in text for text in served)
    before = exported(project)
    as_read = json.dumps({"entities": GRAPH[:2], "relations": GRAPH[2:]})
    assert import_text(project, as_read)["counts"] == {"skipped": 6}
    assert exported(project) == before


@pytest.mark.parametrize(
    ("line", "advice"), [({"type": "relation", "from": "Ada"}, "Invalid to"), ({"type": "edge"}, "neither")]
)
def test_a_bad_line_of_a_graph_stores_nothing(project, line, advice):
    with pytest.raises(MemorixError, match=f"line 5: .*{advice}.* Nothing was stored"):
        import_text(project, "\n".join(map(json.dumps, [*GRAPH, line])))
    assert standing(project) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_file_is_read_in_pieces_and_a_bad_last_line_stores_nothing(
    project, tmp_path, monkeypatch, encoding
):
    monkeypatch.setattr("memorix.capture.imports.intake._PIECE", 30)
    monkeypatch.setattr("memorix.capture.imports.notes.WINDOW", 3)
    texts = [f"Thing{number} needs café{number}.\nAsk first." for number in range(8)]
    lines = [
        json.dumps({"text": text}, indent=number % 2 or None, ensure_ascii=False)
        for number, text in enumerate(texts)
    ]
    good, file = "\r\n".join(lines).replace("\\n", "\n", 1), tmp_path / "notes.jsonl"
    file.write_bytes(f'{good}\n{{"text":\n oops}}\n'.encode(encoding))
    with pytest.raises(MemorixError, match=r"line 18 \(noticed on line 19\).* column 2.*Nothing was stored"):
        api.import_file(project, file)
    assert project.memory.count == 0
    file.write_bytes(good.encode(encoding))
    assert api.import_file(project, file)["counts"] == {"stored": 8}
    assert [claim.text for claim in project.memory.every()] == texts
