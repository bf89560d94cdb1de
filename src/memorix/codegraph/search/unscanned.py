"""Picks the files worth parsing for a task before the first scan is done, by their paths and their bytes."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.exact.text import may_define
from memorix.codegraph.roles import Role, role_of
from memorix.core.terms import STOP_WORDS, terms

# For each role: how many files, of how many bytes together, and for how many of the task's words it is read.
_WANTED: dict[Role, tuple[int, int, int]] = {
    "source": (28, 900_000, 16),
    "test": (4, 120_000, 4),
    "doc": (2, 60_000, 3),
    "config": (2, 20_000, 3),
}
_SECONDS = 0.25  # for each role
_CODE_LIKE = re.compile(r"[_$]|[a-z\d][A-Z]")
_MOST_PAIRS = 12


def promising_files(checkout: Checkout, task: str) -> list[str]:
    """Pending files, best first."""
    title, by_role = task.strip().partition("\n")[0][:300], defaultdict(list)
    for path in checkout.corpus.pending:
        by_role[role_of(path, checkout.searched)].append(path)
    weights = _words(task, title)
    pairs = [" ".join(pair).encode(errors="replace") for pair in pairwise(re.findall(r"\w+", title))]
    written = re.findall(r"[\w./-]{1,300}\.\w+", task.replace("\\", "/"))[:100]
    mentioned = tuple("/" + "/".join(path.split("/")[-2:]) for path in written)
    leading = b" ".join(word for word, _ in weights.most_common(24)).decode()
    chosen: list[str] = []
    for role, (count, room, read_for) in _WANTED.items():
        paths = by_role[role]
        inside, sizes = _by_content(checkout, paths, dict(weights.most_common(read_for)), pairs[:_MOST_PAIRS])
        scores = Counter({path: 1000 for path in paths if f"/{path}".endswith(mentioned)})
        # A test is as a rule named for what it tests.
        stems = " ".join(path.rpartition("/")[2] for path in chosen[:2])
        for share, ranked in ((2, inside), (1, _by_path(f"{title} {stems} {leading}", paths))):
            scores.update(
                {path: share * 1000 // (8 + at) for at, (path, _) in enumerate(ranked.most_common(200))}
            )
        for at, (path, _) in enumerate(scores.most_common(count)):
            if at < 1 + (role == "source") or sizes.get(path, 0) <= room:
                chosen.append(path)
                room -= sizes.get(path, 0)
    return chosen


def _words(task: str, title: str) -> Counter[bytes]:
    weights: Counter[bytes] = Counter()
    in_title = set(re.findall(r"[\w$]+", title))
    as_code = set(re.findall(r"(?<=[`.#])\w+|\w+(?=[(`]|\.\w)", task))
    for word, times in Counter(re.findall(r"[\w$]{3,60}", task)).items():
        if word.lower() not in STOP_WORDS and not word.isdigit():
            is_code = word in as_code or _CODE_LIKE.search(word)
            weight = (1 + math.log(times)) * (3 if word in in_title else 1) * (2 if is_code else 1)
            weights[word.encode(errors="replace")] = round(10 * weight)
    return weights


def _by_content(
    checkout: Checkout, paths: Sequence[str], weights: Mapping[bytes, int], pairs: Sequence[bytes]
) -> tuple[Counter[str], dict[str, int]]:
    """BM25 over bytes, where a definition and a pair of words in a row each count as one more word."""
    held: dict[tuple[bytes, str], dict[str, float]] = defaultdict(dict)
    sizes = {}
    for path, content in checkout.contents(paths, _SECONDS):
        sizes[path] = len(content)
        found = {word: times for word in weights if (times := content.count(word))}
        for word, times in found.items():
            held[word, "used"][path] = times / (times + 0.5 + len(content) / 30_000)
            if weights[word] >= 30 and may_define(content, word):
                held[word, "defined"][path] = 1
        for pair in pairs if len(found) > 1 else ():
            if pair in content:
                held[pair, "quoted"][path] = 0.5
    scores: Counter[str] = Counter()
    for (word, _), files in held.items():
        weight = weights.get(word, 30) * math.log(1 + len(paths) / len(files)) ** 1.5
        scores.update({path: round(weight * share) for path, share in files.items()})
    return scores, sizes


def _by_path(text: str, paths: Sequence[str]) -> Counter[str]:
    lowered = [path.lower() for path in paths]
    scores: Counter[str] = Counter()
    for term in [term for term in dict.fromkeys(terms(text)) if len(term) > 2][:30]:
        found = [path for path, low in zip(paths, lowered, strict=True) if term in low]
        scores.update(dict.fromkeys(found, round(100 * math.log(len(paths) / len(found))) if found else 0))
    return +scores
