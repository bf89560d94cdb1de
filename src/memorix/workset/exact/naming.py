"""The symbols that a name in a task stands for, and those that a task merely brushes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from memorix.codegraph.anchors.likeness import respelled
from memorix.codegraph.anchors.spelling import modules_of
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.exact.uses import Definition, definitions_of, rank_of
from memorix.codegraph.index.postings import among, hashes
from memorix.codegraph.outline import Symbol
from memorix.codegraph.providers import language_of
from memorix.codegraph.search.engine import Ranking
from memorix.core.terms import STOP_WORDS, terms, word_terms
from memorix.workset.asking import Name
from memorix.workset.lines import Start
from memorix.workset.task import Task

_SEPARATOR = re.compile(r"(?:<\w+>)?::|\.prototype\.|\.|(?<=\w)#|->|\\")
_MOST_RESPELLED = 50  # files
_MOST_TERMS = 30  # of a task. Every symbol shares several with a longer one, and the ranker weighs those.
# Of the task's terms, by their rarity, what a symbol must have: with one of them, and with more.
_SHARE_OF_ONE, _SHARE_OF_SEVERAL = 0.4, 0.2
# Of the first file's chance. On commit subjects, such a symbol is right two times in three, with any words.
_SHARE_OF_FAVOURITE = 0.4


class Meant(NamedTuple):
    name: str  # as the code spells it
    definitions: list[Definition]  # the source's first


def meant_by(checkout: Checkout, name: Name, *, must_exist: bool = False) -> Meant:
    """A plain word stands only for a definition in the source, and one with a capital only for a type."""
    written = name.text
    # Its last mark may be the sentence's, and its first the language's.
    forms = [written, written.rstrip("?!="), written.rstrip("?!=").lstrip("$@\\#")]
    if name.form == "capital" and written[-1] in "?!" and written[0].islower():
        del forms[1:]
    if forms[-1].lower() in STOP_WORDS and name.form != "code":
        del forms[written[-1] in "?!" :]
    for form in dict.fromkeys(forms):
        meant = _defined(checkout, [part for part in _SEPARATOR.split(form) if part] or [form])
        found = meant.definitions
        if name.form != "code" and form[-1] not in "?!":
            kinds = ("class",) if name.form == "capital" else ("class", "function", "method", "constant")
            found = [one for one in found if one[1].kind in kinds and rank_of(checkout, one[0]) == 0]
        if found:
            return Meant(meant.name, found)
    plain = written.rstrip("?!=")
    # Otherwise `get_value` may be yet to be written, and is not a slip for `getValue`.
    may_be_slip = name.form != "capital" and (must_exist or (plain.isalnum() and plain.islower()))
    return (may_be_slip and _respelled(checkout, plain, name.form == "code")) or Meant(plain, [])


def fullest(symbols: Iterable[Symbol]) -> tuple[Symbol, ...]:
    """One of each name: of overloads, or an interface and its function, the one with most code."""
    best: dict[str, Symbol] = {}
    for symbol in symbols:
        best[symbol.name] = max(best.get(symbol.name, symbol), symbol, key=lambda one: one.end - one.start)
    return (*best.values(),)


def is_file_name(checkout: Checkout, name: str) -> bool:
    return (
        "." in name
        and bool(language_of(name))
        and any(f"/{path}".endswith(f"/{name}") for path in checkout.searched)
    )


def _defined(checkout: Checkout, parts: list[str]) -> Meant:
    *owners, last = parts
    for own in (last, f"#{last}") if owners else (last,):  # `Pool#drain` may be private
        if found := definitions_of(checkout, name := ".".join([*owners[-1:], own])):
            return Meant(name, _narrowed(found, owners[:-1]) or found)
    if not owners:
        return Meant(last, [])
    found, owner = definitions_of(checkout, last), respelled(owners[-1])
    if owner not in ("self", "this", "cls"):
        # `np.array` is a library's, though we have an `array`; `pool.acquire` is ours, by its module or its
        # type.
        typed = [
            one for one in found if len(owner) > 2 and owner in respelled(one[1].name.rpartition(".")[0])
        ]
        is_distinct = len(found) < 3 and (len(word_terms(last.strip("#?!$"))) > 1 or len(last) > 11)
        is_inherited = len(found) == 1 and owners[-1][0].isupper() and definitions_of(checkout, owners[-1])
        in_module = [one for one in _narrowed(found, owners) if "." not in one[1].name]
        found = in_module or typed or (found if is_distinct or is_inherited else [])
    return Meant(found[0][1].name if len({symbol.name for _, symbol in found}) == 1 else last, found)


def _narrowed(found: list[Definition], modules: Sequence[str]) -> list[Definition]:
    return [one for one in found if modules and respelled(modules[-1]) in modules_of(one[0])]


def _respelled(checkout: Checkout, written: str, is_code: bool) -> Meant | None:
    """`callspec2` is `CallSpec2`, if no code has it as it is written."""
    corpus = checkout.corpus
    if not re.fullmatch(r"\w{6,}", written) or any(
        rank_of(checkout, path) == 0 for path in checkout.containing([written], 50)
    ):
        return None
    chunks = corpus.lookup("name_terms", hashes(terms(respelled(written))[-1:] + terms(written)[-1:])).row
    files = corpus.files_of(corpus.document_of_chunk[chunks])[:_MOST_RESPELLED]
    own = {
        symbol.name.rpartition(".")[2] for file in files for symbol in checkout.symbols(corpus.paths[file])
    }
    names = [
        name for name in own if respelled(name) == respelled(written) and (is_code or len(terms(name)) > 1)
    ]
    return Meant(names[0], definitions_of(checkout, names[0])) if len(names) == 1 else None


def without_strays(ranking: Ranking, task: Task, starts: Sequence[Start]) -> list[Start]:
    """Each start without the symbols that have only a stray word of the task."""
    checkout, corpus, subject = ranking.checkout, ranking.checkout.corpus, sorted(task.subject)
    if len(subject) > _MOST_TERMS or not any(start.symbols for start in starts):
        return [*starts]
    asked = hashes(subject)
    hits = corpus.lookup("chunk_terms", asked)
    holders = corpus.frequency("terms", asked)
    rarity = np.log(1 + len(corpus.paths) / np.maximum(holders, 1)) * (holders > 0)
    said = set(re.findall(r"[\w$#?!]+", task.text)) | set(re.findall(r"\w+", task.text))
    lines = {int(line) for line in re.findall(r"(?::|line |#L)(\d{1,7})\b", task.text)}

    def is_borne_out(path: str, symbol: Symbol) -> bool:
        symbols, file = checkout.symbols(path), corpus.number_of_path.get(path)
        owner, _, own = symbol.name.rpartition(".")
        if file is None or symbol not in symbols or any(symbol.line <= n <= symbol.last_line for n in lines):
            return True
        chunk = corpus.first_chunk[corpus.document_of_file[file]] + 1 + symbols.index(symbol)
        times = among(asked, hashes(terms(owner))) * 1
        times[hits.term[hits.row == chunk]] = 1
        times[among(asked, hashes(terms(own)))] = 2
        share = (times * rarity).sum() / max(rarity.sum(), 1e-9)
        is_said = own in said and (len(terms(own)) > 1 or len(subject) < 4)
        return bool(is_said or share >= (_SHARE_OF_SEVERAL if np.count_nonzero(times) > 1 else _SHARE_OF_ONE))

    def is_favourite(start: Start) -> bool:
        chances = ranking.symbol_chances(start.path).values() if start is starts[0] else ()
        return max(chances, default=0) >= _SHARE_OF_FAVOURITE * dict(ranking.files).get(start.path, 1)

    def kept(start: Start) -> tuple[Symbol, ...]:
        """In a file that is no guess, words that are spread over several symbols still point at the best."""
        is_spread = not start.is_guess and len(start.symbols) > 2
        borne_out = tuple(one for one in start.symbols if is_borne_out(start.path, one))
        return borne_out or start.symbols[: is_spread or is_favourite(start)]

    return [replace(start, symbols=kept(start)) for start in starts]
