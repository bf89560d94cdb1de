"""The word lists of `vocabulary.toml`, in the forms that reading a text needs."""

import re
import tomllib
from functools import cache
from pathlib import Path

from memorix.core.terms import word_terms

CJK = r"\u3040-\u30ff\u3400-\u9fff"


def stem(word: str) -> str:
    return (word_terms(word) or (word,))[-1] if word.isascii() and word.isalpha() else word


class Vocabulary:
    def __init__(self) -> None:
        table = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
        rows = [row for value in table.values() if isinstance(value, list) for row in value]
        rows += [value for value in table.values() if isinstance(value, str)]
        entries = {entry for row in rows for entry in row.split()} - {"*", "|"}
        # Keyed by a phrase's words, and for Chinese and Japanese by the entry itself.
        self.phrases = {tuple(entry.split("_")): entry for entry in entries if "_" in entry}
        self.phrase_starts = {phrase[0] for phrase in self.phrases}
        self.entries = frozenset(entries)
        self.cjk = sorted((entry for entry in entries if re.match(f"[{CJK}]", entry)), key=len, reverse=True)

        self._synonyms = {
            stem(word): stem(row.split()[0]) for row in table["synonyms"] for word in row.split()
        }
        self.noise, self.negations, self.conditions, self.auxiliaries, self.hedges, self.pronouns = (
            frozenset(table[name].split())
            for name in ("noise", "negations", "conditions", "auxiliaries", "hedges", "pronouns")
        )
        self.light, self.generic, self.many, self.verbs, self.qualifiers, self.attributes = (
            frozenset(self.meaning(word) for word in table[name].split())
            for name in ("light", "generic", "many", "verbs", "qualifiers", "attributes")
        )
        self.placing, self.numbered, self.labels, self.measures, self.adjectives = (
            frozenset(self.meaning(word) for word in table[name].split())
            for name in ("placing", "numbered", "labels", "measures", "adjectives")
        )
        self.acquainting = frozenset(table["acquainting"].split())
        self.reaching = frozenset(map(self.meaning, table["reaching"].split()))
        self.bounds = {self.meaning(word): row.split()[0] for row in table["bounds"] for word in row.split()}
        self.answering = frozenset(
            (self.meaning(verb), preposition)
            for verb, _, preposition in (entry.partition("+") for entry in table["answering"].split())
        )
        self.poles = {
            word: (row.split()[0], side == 0)
            for row in table["opposites"]
            for side, half in enumerate(row.split("|"))
            for word in half.split()
            if word != "*"
        }
        self.choices = {word: row.split()[0] for row in table["alternatives"] for word in row.split()}
        self.numbers = {
            word: value
            for spelled in (table["numbers"]["words"].split(), table["numbers"]["han"])
            for value, word in enumerate(spelled)
        } | {"两": 2}
        self.units: dict[str, tuple[str, float]] = {
            name + plural: (dimension, size)
            for names, (dimension, size) in table["units"].items()
            for name in names.split()
            for plural in (("", "s") if len(name) > 1 and name.isascii() else ("",))
        }

    def meaning(self, word: str) -> str:
        """One key for a lower-case word, its inflections and its synonyms."""
        key = stem(word)
        return self._synonyms.get(key, key)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()
