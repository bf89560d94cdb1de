"""The task as recall reads it: its terms, how much each one tells, and the code that it names."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache

from memorix.core.terms import terms
from memorix.knowledge.claims.memory import Memory
from memorix.workset.task import Task

# Words of any task in any project. A large ledger's statistics find them; those of three claims can't.
_COMMONPLACE = """
    add allow already always another back bad behavior behaviour better broken bug call case cause change
    check class code correct correctly create current currently default describe description different
    either else error even every example expect fail failure feature file find first fix follow found
    function get give go good handle happen help implement improve incorrect instead issue keep know let
    like line look make many may method need never new next one output pass possible problem project
    reproduce result return right run see seem set show since something start still support sure take tell
    test thing think time try two update use value version want way well without work write wrong
    修复 问题 添加 增加 实现 使用 需要 可以 一个 这个 我们 功能 代码 文件 函数 必须 不要 应该 时候
    进行 修改 支持 为什么 怎么 如何 一下 修正 追加 問題 実装 使用 必要 機能 関数 場合
"""
_COMMONPLACE_WEIGHT = 0.2
_PARTICLES = re.compile(r"[\u3040-\u309f的了是在和把被]")
_IMAGINED_CLAIMS = 30  # keeps the statistics of a tiny ledger from swinging
_MOST_TERMS = 200
_MOST_SEARCHED = 48
_BOILERPLATE = re.compile(r"<!--(?:(?!<!--).)*?-->|https?://\S+", re.DOTALL)
_NAME = re.compile(r"[\w./\\:-]*\w", re.ASCII)


class Query:
    def __init__(self, task: Task, memory: Memory) -> None:
        text = _BOILERPLATE.sub(" ", task.text)
        self._memory = memory
        self._weight_of: dict[str, float] = {}
        self.title = title = frozenset(terms(task.title))
        counts = Counter(terms(text))
        stress = {term: 1 + math.log(count) + (term in title) for term, count in counts.items()}
        kept = sorted(stress, key=lambda term: -stress[term] * _prior(term))[:_MOST_TERMS]
        self.learn(kept)
        self.weights = {term: stress[term] * self._weight_of[term] for term in kept}
        self.norm = math.hypot(*self.weights.values())
        self._names = {name.replace("\\", "/") for name in _NAME.findall(text)}
        self._names |= {part for name in self._names for part in re.split(r"::?", name)}
        self._parts = {part for name in self._names if "/" not in name for part in name.split(".")}
        self._paths = [name for name in self._names if "/" in name]
        self._text = text
        self.searched = {term: stress[term] * _prior(term) for term in self._worth_searching()}
        self.telling = dict(sorted(self.weights.items(), key=lambda item: -item[1])[:_MOST_SEARCHED])

    def _worth_searching(self) -> list[str]:
        held = self._memory.statistics(self.weights).frequency
        return sorted((term for term in self.weights if held.get(term)), key=lambda t: -self.weights[t])[
            :_MOST_SEARCHED
        ]

    def learn(self, wanted: Iterable[str]) -> None:
        """Look up how telling these terms are: from 0 to 1, whatever the size of the ledger."""
        if new := set(wanted) - self._weight_of.keys():
            statistics = self._memory.statistics(new)
            claims = statistics.claims + _IMAGINED_CLAIMS
            for term in new:
                rarity = math.log(1 + claims / max(1, statistics.frequency.get(term, 0))) / math.log(
                    1 + claims
                )
                self._weight_of[term] = rarity * _prior(term)

    def vector(self, counts: Mapping[str, int]) -> dict[str, float]:
        self.learn(counts)
        return {term: (1 + math.log(count)) * self._weight_of[term] for term, count in counts.items()}

    def names_path(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if not path.isascii() or " " in path:
            return path in self._text
        if path in self._names:
            return "/" in path or "." in path
        if (
            name in self._names
            and "." in name
            and not name.startswith(("__init__.", "index.", "mod.", "main."))
        ):
            return True
        return any(named.endswith(f"/{path}") or path.endswith(f"/{named}") for named in self._paths)

    def names_symbol(self, symbol: str) -> bool:
        """A plain word like `get` or `Pool` names nothing by itself; `Pool.get` and `get_user` do."""
        *owners, name = symbol.split(".")
        if name not in self._parts:
            return False
        if owners and owners[-1] in self._parts:
            return True
        distinctive = "_" in name.strip("_") or (name[1:] != name[1:].lower() and not name.isupper())
        return distinctive or (not owners and (f"`{name}`" in self._text or f"{name}()" in self._text))


def _prior(term: str) -> float:
    if term in _commonplace() or term.isdigit():
        return _COMMONPLACE_WEIGHT
    if term.isascii() or term[0] < "\u3040":
        return 1.0
    # Character pairs overlap, and those across a word's edge mean nothing.
    return 0.1 if _PARTICLES.search(term) else 0.7


@cache
def _commonplace() -> frozenset[str]:
    return frozenset(terms(_COMMONPLACE))
