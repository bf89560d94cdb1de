from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix.workset.budget import fit
from memorix.workset.lines import Caution, Reason, Start, Verify, prompt

pytestmark = pytest.mark.quick

SECTIONS = ("start", "cautions", "verify")
WHY = Reason("match", "why")


def count(text):
    return len(text.split())


def line(section, words, name="w", briefer=(), kind="incomplete"):
    text = " ".join([name] * words)
    if section == "start":
        return Start(text, 0.9, reason=WHY)
    return Verify(text, reason=WHY) if section == "verify" else Caution(kind, text, briefer)


sections = st.fixed_dictionaries({name: st.lists(st.integers(1, 30), max_size=5) for name in SECTIONS})


@given(sections, st.integers(1, 200), st.booleans())
def test_the_lines_fit_and_keep_their_order(sizes, budget, partial):
    lines = [
        line(section, words, f"{section}{n}")
        for section in SECTIONS
        for n, words in enumerate(sizes[section])
    ]
    required = [line("cautions", 6, "partial")] * partial
    chosen = fit(lines, budget, required, count)
    assert count(prompt(chosen)) <= budget
    assert chosen == [each for each in [*lines, *required] if each in chosen]
    assert not chosen or all(each in chosen for each in required)
    starts = [each for each in chosen if each.section == "start"]
    assert starts == lines[: len(starts)]


def test_every_section_gets_its_best_line_before_any_gets_a_second():
    lines = [line("start", 8, "a"), line("start", 8, "b"), line("cautions", 8, "c"), line("verify", 3, "d")]
    assert [each.text[0] for each in fit(lines, 30, count=count)] == ["a", "c", "d"]


def test_a_line_is_shortened_rather_than_dropped():
    assert fit([line("cautions", 20, briefer=("w w",))], 10, count=count) == [line("cautions", 2)]


def test_a_doubt_is_kept_before_a_second_start_or_a_command():
    symbols = [SimpleNamespace(name="name", line=n, last_line=n) for n in range(7)]
    lines = [
        Start("a", 0.9, tuple(symbols), reason=WHY),
        line("start", 1, "b"),
        line("cautions", 30, "c", briefer=("c c c c c c",), kind="conflict"),
        line("verify", 2, "d"),
    ]
    assert [each.text[0] for each in fit(lines, 13, count=count)] == ["a", "c"]
