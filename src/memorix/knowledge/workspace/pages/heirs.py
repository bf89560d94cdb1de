"""Finds the statement in which a claim that a page cites lives on."""

from collections.abc import Sequence

from memorix.core.errors import MemorixError
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace.pages.markup import short
from memorix.knowledge.workspace.pages.statements import Statement


class Heirs:
    """Follows revisions and merges. A claim that won a conflict is not the heir of the one that lost."""

    def __init__(self, memory: Memory, statements: Sequence[Statement]) -> None:
        self._memory = memory
        self._stated = {short(id_): one for one in statements for id_ in one.claim.ids}
        self._descendants = {
            short(id_): one for one in statements for id_ in (*one.claim.lineage, *one.claim.replaces)
        }
        self._found: dict[str, Statement | None] = dict(self._stated)

    def statement(self, name: str) -> Statement | None:
        """For a short id."""
        if name not in self._found:
            self._found[name] = self._follow(name)
        return self._found[name]

    def name(self, name: str) -> str:
        """The short id of that statement's claim, or `name` if there is none."""
        return short(found.claim.id) if (found := self.statement(name)) else name

    def _follow(self, name: str) -> Statement | None:
        wordings = self._wordings(name)
        for claim in wordings:
            if found := self._stated.get(short(claim.id)):
                return found
        # A clone may lack the wordings in between, which were never shared.
        is_cut = not wordings or ((later := wordings[-1].successor) and not self._memory.get(later))
        if is_cut and (found := self._descendants.get(name)):
            return found
        return self._earlier(wordings[0]) if wordings else None

    def _wordings(self, name: str) -> list[Claim]:
        """A claim, then each that revised it or that it was merged into."""
        try:
            chain = [self._memory.find(name)]
        except MemorixError:
            return []
        while (
            (successor := chain[-1].successor)
            and (later := self._memory.get(successor))
            and set(later.replaces) & set(chain[-1].ids)
            and later not in chain
        ):
            chain.append(later)
        return chain

    def _earlier(self, claim: Claim) -> Statement | None:
        """An older wording stands again if it was restored, or if this checkout's code bears it out."""
        ids = list(claim.replaces)
        for id_ in ids:
            if found := self._stated.get(short(id_)):
                return found
            if earlier := self._memory.get(id_):
                ids += [other for other in earlier.replaces if other not in ids]
        return None
