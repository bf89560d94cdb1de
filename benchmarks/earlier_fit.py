"""Fits the weights that judge and find passages, and prints them for `settling.py` and `tuning.py`.

python -m benchmarks.earlier_fit CASES.jsonl... --repos CLONES --work WORK --replay REPLAY --quoted QUOTED

REPLAY is the work folder of `earlier_replay`, and QUOTED its output.
Finding rests on judging. So after new weights for judging, run it again with a new WORK.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from benchmarks.cases import Case, read_cases
from benchmarks.earlier import holds, parser_of
from benchmarks.earlier_cases import environment, of_type, staged
from memorix.knowledge.passages import settling
from memorix.knowledge.passages.index import TURNS_BEFORE
from memorix.knowledge.passages.passage import Passage, Sentence
from memorix.project import Project
from memorix.workset import tuning
from memorix.workset.earlier.choosing import finder_for
from memorix.workset.earlier.finding import Finder
from memorix.workset.task import read_task

_DECOY = 0.15  # what a decoy's sentence counts, since some of those settle rules that no task lists
_REAL = 0.4  # what a sentence of a real conversation counts, since there are many more of those
_IRRELEVANT = 5  # what a real quotation counts that doesn't bear on its prompt
_UNRELATED = 0.5  # what a pair of real threads counts, which is taken for no amendment
_DATA = Path(__file__).with_name("data") / "earlier"
_NONE = 3  # what a task with no passage counts, since in use most have none


class Example(NamedTuple):
    signals: Mapping[str, float]
    is_so: bool
    weight: float = 1


def fit(examples: Sequence[Example], names: Sequence[str], penalty: float) -> dict[str, float]:
    """Logistic regression. The first name is the bias."""
    x = np.array([[float(one.signals[name]) for name in names] for one in examples])
    y, counted = (np.array(column, float) for column in [*zip(*examples, strict=True)][1:])
    weights, penalties = np.zeros(len(names)), np.diag([0.001, *[penalty] * (len(names) - 1)])
    for _ in range(15):
        p = 1 / (1 + np.exp(-x @ weights))
        slope = x.T @ ((p - y) * counted) + penalties @ weights
        weights -= np.linalg.solve((x.T * p * (1 - p) * counted) @ x + penalties, slope)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def sources_with(passages: Sequence[Passage], fragments: Sequence[str]) -> set[str]:
    return {
        one.source
        for one in passages
        for said in one.sentences
        for part in fragments
        if holds(said.text, part)
    }


def labelled(passages: Sequence[Passage], rows: list[Case], task: Case) -> tuple[set[str], set[str]]:
    """The sources of its settled rule, and of the rule that this amends."""
    if task["kind"] == "none":
        return set(), set()
    (row,) = (row for row in rows if row.get("id") == task["source"] and row["type"] != "task")
    if row["type"] == "commit":
        return {
            one.source
            for one in passages
            if one.commit and holds(row["message"], " ".join(one.said_by("person")[:2]))
        }, set()
    own = {one.source for one in passages if one.source.endswith(f"-{row['id']}")}
    conversations = [one for one in passages if not one.commit]
    return own, sources_with(conversations, task["wrong"]) - own if task["kind"] == "amendment" else set()


def sentences(passages: Sequence[Passage], rows: list[Case]) -> Iterator[tuple[str, Example]]:
    """Each by its speaker. It is firm if it has a fragment of a rule, even of one that was changed later."""
    fragments: dict[str, Sequence[str]] = {}
    for task in of_type("task", rows):
        settled, amended = labelled(passages, rows, task)
        fragments |= dict.fromkeys(amended, task.get("wrong", []))
        fragments |= dict.fromkeys(settled, tuple(chain(*task.get("must", ()))))
    for passage, said, signals in _judged(passages):
        own = fragments.get(passage.source, [])
        yield said.by, Example(signals, any(holds(said.text, part) for part in own), 1 if own else _DECOY)


def real_sentences(passages: Sequence[Passage], labels: list[Case]) -> Iterator[tuple[str, Example]]:
    """A label has the start of a passage's id, and the CRC-32 of each of its firm sentences."""
    firm = {label["passage"]: label["firm"] for label in labels}
    for passage, said, signals in _judged(passages):
        if passage.id[:8] in firm:
            yield said.by, Example(signals, crc32(said.text.encode()) in firm[passage.id[:8]], _REAL)


def _judged(passages: Sequence[Passage]) -> Iterator[tuple[Passage, Sentence, Mapping[str, float]]]:
    """The sentences of conversations whose firmness the weights decide."""
    for at, passage in enumerate(passages):
        if passage.commit:
            continue
        turns = [one for one in passages[max(0, at - TURNS_BEFORE) : at + 2] if one.source == passage.source]
        before, after = ([one for one in turns if side * (one.turn - passage.turn) > 0] for side in (-1, 1))
        exchange = settling.Exchange(passage, before, next(iter(after), None))
        agents = (
            None if exchange.is_unsettled(n) else exchange.signals_of_agent(n)
            for n in range(len(exchange.agent))
        )
        for said, signals in zip(passage.sentences, (*exchange.signals_of_person, *agents), strict=True):
            if signals:
                yield passage, said, signals


def findings(finder: Finder, right: set[str]) -> Iterator[Example]:
    for match in finder.matches():
        yield Example(match.signals, match.thread.source in right, 1 if right else _NONE)


def amendments(finder: Finder, settled: set[str], amended: set[str]) -> Iterator[Example]:
    matches = finder.matches()
    for source in settled | amended:
        for best in (one for one in matches if one.thread.source == source):
            related = finder.related(best.thread)
            right = (settled | amended) - {source}
            yield from (Example(signs, False) for other, signs in related if other.source not in right)
            ties = [signs for other, signs in related if other.source in right]
            yield from (
                Example(signs, True)
                for signs in sorted(ties, key=lambda signs: signs["cosine"] + signs["reverses"])[-1:]
            )


def examples(project: Project, rows: list[Case]) -> dict[str, list[Example]]:
    found: dict[str, list[Example]] = {"person": [], "agent": [], "passage": [], "amendment": []}
    passages = project.passages.select("TRUE ORDER BY source, turn")
    for speaker, example in sentences(passages, rows):
        found[speaker].append(example)
    for task in of_type("task", rows):
        read, (settled, amended) = read_task(task["task"]), labelled(passages, rows, task)
        finder = finder_for(project, read, project.code_search.rank(project.checkout(), read.text))
        found["passage"] += findings(finder, settled | amended)
        found["amendment"] += amendments(finder, settled, amended)
    return found


def real_examples(replay: Path, answers: list[Case]) -> dict[str, list[Example]]:
    found: dict[str, list[Example]] = {"person": [], "agent": [], "passage": [], "amendment": []}
    for root in (git.parent for git in replay.glob("*/.git")):
        with Project(root, environ=environment(replay)) as project:
            passages = project.passages.select("TRUE ORDER BY source, turn")
        for speaker, example in real_sentences(passages, read_cases(_DATA / "sentences.jsonl")):
            found[speaker].append(example)
    bears = {(one["prompt"], one["passage"]): one["bears"] for one in read_cases(_DATA / "quotes.jsonl")}
    for answer in (one for one in answers if not one["held_back"]):
        for quote in (one for one in answer["quoted"] if "signals" in one):
            label = bears.get((answer["prompt"], quote["id"][:8]))
            found["passage"].append(
                Example(quote["signals"], bool(label), _IRRELEVANT if label is False else 1)
            )
            found["amendment"] += (Example(signs, False, _UNRELATED) for signs in quote.get("related", ()))
    return found


def main() -> None:
    parser = parser_of(__doc__)
    for name in ("--replay", "--quoted"):
        parser.add_argument(name, type=Path, required=True)
    options = parser.parse_args()
    found = [examples(*staged(file, options.repos, options.work)) for file in options.cases]
    found.append(real_examples(options.replay, read_cases(options.quoted)))
    for name, kind, weights, penalty in (
        ("PERSON", "person", settling.PERSON, 1),
        ("AGENT", "agent", settling.AGENT, 1),
        ("PASSAGE_WEIGHTS", "passage", tuning.PASSAGE_WEIGHTS, 0.1),
        ("AMENDMENT_WEIGHTS", "amendment", tuning.AMENDMENT_WEIGHTS, 0.1),
    ):
        print(f"{name} = {fit([one for some in found for one in some[kind]], [*weights], penalty)}")


if __name__ == "__main__":
    main()
