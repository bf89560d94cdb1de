"""Whatever people and the claims do in turn, people's edits survive and no doubted claim reads as current."""

from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.pages.markup import cited, is_marked, marked
from memorix.knowledge.workspace.pages.merging import merged

pytestmark = pytest.mark.quick

IDS = [f"claim00{number}" for number in range(4)]
NOTES = [
    "- {}",
    "  - {}",
    "\n{}\n",
    "\n## {}\n\nMore.\n",
    "```\n{}\n\n  code\n```",
    "{}  ",
    "```\n{}",
    "> 注 {}",
]
EMPTY = f"# Title\n{markdown_files.START}\n{markdown_files.END}\n"

states = st.dictionaries(st.sampled_from(IDS), st.sampled_from([None, "Stale"]))
edits = st.tuples(st.sampled_from(["add", "reword", "delete"]), st.integers(0, 99), st.sampled_from(NOTES))


def compiled(text, state):
    lines = ["", "Opening."]
    for heading, mark in (("## Known", None), ("## Doubted", "Stale")):
        own = [marked(f"- Says {id_}.[^claim-{id_}]", mark) for id_ in sorted(state) if state[id_] == mark]
        lines += ["", heading, "", *own] * bool(own)
    lines += ["", "## See also", *(f"[^claim-{id_}]: evidence" for id_ in sorted(state)), ""]

    def mark_of(line):
        return next(filter(None, (state.get(id_, "Withdrawn") for id_ in cited(line))), None)

    return markdown_files.joined(merged(markdown_files.zones(text), lines, mark_of))


@settings(max_examples=200)
@given(st.lists(st.tuples(st.lists(edits, max_size=3), states), min_size=2, max_size=6))
def test_manual_edits_survive_any_run_of_compiles(rounds):
    text, kept, serial = compiled(EMPTY, dict.fromkeys(IDS)), [], count()
    for changes, state in rounds:
        for action, place, note in changes:
            lines, word = text.split("\n"), f"mine{next(serial)}x"
            ours = [at for at, line in enumerate(lines) if "Says" in line and "mine" not in line]
            if action == "add":
                first = lines.index(markdown_files.START) + 1 if note.count("```") == 1 else 0
                at = first + place % (len(lines) - first)
                if any("```" in line for line in lines[:at]) or ("```" in text and "```" in note):
                    continue  # one block at most, and nothing is typed into it
                lines.insert(at, note.format(word))
                kept.append(note.format(word).strip("\n"))
                kept = [one if one in "\n".join(lines) else one.split("\n")[0] for one in kept]
            elif ours and action == "reword":
                at = ours[place % len(ours)]
                lines[at] = lines[at].replace("Says", word)
                kept.append(marked(lines[at], None).removeprefix("- "))
            elif ours:
                del lines[ours[place % len(ours)]]
            text = "\n".join(lines)
        text = compiled(text, state)
        assert [text.count(one) for one in kept] == [1] * len(kept)
        assert compiled(text, state) == text
        for line in text.split("\n"):
            for id_ in cited(line):
                assert is_marked(line) == (state.get(id_, "Withdrawn") is not None)


def test_a_deleted_statement_stays_deleted_until_there_is_news_of_it():
    state = dict.fromkeys(IDS)
    text = compiled(EMPTY, state).replace("- Says claim001.[^claim-claim001]\n", "")
    assert "Says claim001" not in compiled(compiled(text, state), state)
    assert "⚠ **Stale:** Says claim001" in compiled(text, {**state, "claim001": "Stale"})


def test_what_is_under_a_statement_follows_it_up_to_a_heading():
    state = dict.fromkeys(IDS)
    text = compiled(EMPTY, state).replace("claim001]\n", "claim001]\n  - Detail.\nMy point.\n### Mine\n", 1)
    known, _, doubted = compiled(text, {**state, "claim001": "Stale"}).partition("## Doubted")
    assert "claim000]\n### Mine\n- Says claim002" in known
    assert "claim001]\n  - Detail.\nMy point.\n" in doubted
