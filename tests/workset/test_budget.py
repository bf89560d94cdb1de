from hypothesis import given
from hypothesis import strategies as st

from memorix.workset.budget import fit
from memorix.workset.lines import Line, prompt

SECTIONS = ("start", "claims", "cautions", "verify")
SHARES = {"start": 0.5, "known": 0.3, "verify": 0.2}


def count(text):
    return len(text.split())


def line(section, words, name="w", shorter=None):
    return Line(section, " ".join([name] * words), {}, shorter)


sections = st.fixed_dictionaries({name: st.lists(st.integers(1, 30), max_size=5) for name in SECTIONS})


@given(sections, st.integers(1, 200), st.booleans())
def test_the_lines_fit_and_keep_their_order(sizes, budget, partial):
    lines = [
        line(section, words, f"{section}{n}")
        for section in SECTIONS
        for n, words in enumerate(sizes[section])
    ]
    required = [line("cautions", 6, "partial")] * partial
    chosen = fit(required, lines, budget, SHARES, count)
    assert count(prompt(chosen)) <= budget
    assert chosen == [each for each in [*lines, *required] if each in chosen]
    assert not chosen or all(each in chosen for each in required)
    starts = [each for each in chosen if each.section == "start"]
    assert starts == lines[: len(starts)]


def test_every_section_gets_its_best_line_before_any_gets_a_second():
    lines = [line("start", 8, "a"), line("start", 8, "b"), line("cautions", 8, "c"), line("verify", 3, "d")]
    assert [each.text[0] for each in fit([], lines, 30, SHARES, count)] == ["a", "c", "d"]


def test_a_line_is_shortened_rather_than_dropped():
    short = line("start", 2)
    assert fit([], [line("start", 20, shorter=short)], 10, SHARES, count) == [short]


def test_a_doubt_is_kept_before_a_second_start_or_a_command():
    doubt = Line("cautions", "c " * 30, {"kind": "conflict"}, line("cautions", 6, "c"))
    lines = [
        line("start", 9, "a", line("start", 2, "a")),
        line("start", 2, "b"),
        doubt,
        line("verify", 2, "d"),
    ]
    assert [each.text[0] for each in fit([], lines, 13, SHARES, count)] == ["a", "c"]
