"""What a task gives exactly is looked up and not ranked: a quoted message, a named symbol, and its uses."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from memorix.codegraph.exact.messages import Holder, part_held, parts_held
from memorix.codegraph.exact.uses import holders, rank_of, uses_of
from memorix.codegraph.roles import role_of
from memorix.codegraph.search.engine import Ranking
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.core.tokens import count_tokens
from memorix.workset import tuning
from memorix.workset.asking import Asked, Name, Quote
from memorix.workset.exact.left_out import not_searched
from memorix.workset.exact.listing import Listing, listed, merged
from memorix.workset.exact.naming import fullest, is_file_name, meant_by, without_strays
from memorix.workset.lines import Caution, Line, Reason, Start, only, prompt
from memorix.workset.quoting import quoted
from memorix.workset.starts import LikelyFile
from memorix.workset.task import Task

_FEW_PLACES = 3  # files; what is in more says little of where to start
_ADDED_TO_A_REPORT = 2
_LEAST_CHANCE = 0.1  # of a file that a task names or quotes in passing
_LEAST_ROOM = 100  # tokens for a list of uses, or half of the budget, however much else there is to tell
_TERMS_OF_MORE_WORK = 4  # beside what is looked up
_TERMS_OF_A_REPORT = 12  # likewise; a request with as many is no longer about one name
_CLOSE_RIVAL = 0.2
# The words of a look-up itself.
_ASKING = """call caller site use usage reference rename remove delete drop define definition come throw
    thrown raise error message warning say print log string text line get see find show list every
    everywhere update function method class variable place name mean happen source code exception"""


class Exact:
    """What was looked up for one task, and how that changes the ranker's starts."""

    def __init__(self, ranking: Ranking, task: Task) -> None:
        self._ranking, self._checkout, self._task = ranking, ranking.checkout, task
        self._asked = asked = Asked(task.text, task.background.task)
        self._chances = dict(ranking.files)
        self._explained = set(terms(_ASKING))
        self._answered: list[str] = []  # the task's names and quotations that have their lines
        self._missing: list[str] = []  # its names that are written as code, and have no definition
        self._listings = [*{one.name: one for name in asked.wanted if (one := self._listing(name))}.values()]
        self._sure: list[Start] = []
        self._passing: list[Start] = []  # these never lead, and some only add to a start that is there anyway
        self._look_up_quotes([*asked.quotes, *(asked.loose_quotes if asked.is_brief else ())])
        for name in asked.names:
            if self._answered and re.search(rf"{re.escape(name.text)}(?<=Error|ption|rning):", asked.lead):
                self._explained.update(terms(name.text))  # it only labels the message
            else:
                self._look_up(name)
        self._rest = task.subject - self._explained

    def ahead_of(self, likely: Sequence[LikelyFile]) -> list[LikelyFile]:
        """For memory, which is searched by the likely files."""
        if likely and not (self._listings or self._leads):
            return [*likely]
        found = self.starts([])
        paths = {start.path for start in found}
        rest = [] if self._is_answered else [one for one in likely if one.path not in paths]
        return [*(LikelyFile(start.path, start.probability, start.symbols) for start in found), *rest]

    def starts(self, ranked: Sequence[Start]) -> list[Start]:
        if self._listings:
            return only(Start, listed(self._listings, self._beside_the_list(ranked), None))
        return self._with_ranked(ranked)

    def listing(
        self, ranked: Sequence[Start], required: Sequence[Line], offered: Sequence[Line], budget: int
    ) -> list[Line]:
        """Where the task needs a list of uses: lines that fit the budget, and stand in for the starts."""
        if not self._listings:
            return []
        first = [line for line in offered if line.section not in ("start", "verify")]
        first += [line for line in offered if line.section == "verify"][:1]
        left = budget - count_tokens(prompt(required)) - 2
        room = max(left - count_tokens(prompt(first)), min(left, max(_LEAST_ROOM, budget // 2)))
        return listed(self._listings, self._beside_the_list(ranked), room, self._task.is_question)

    def left_out(self, starts: Sequence[Start]) -> list[Caution]:
        quotes = (one.text for one in self._asked.quotes if self._asked.is_brief and not self._answered)
        return not_searched(self._checkout, self._task.text, [*self._missing, *quotes], bool(starts))

    @property
    def _is_answered(self) -> bool:
        """Whether the task has nothing else that words could match."""
        if self._listings:
            return len(self._rest) < _TERMS_OF_MORE_WORK
        return bool(self._sure) and self._asked.is_brief and len(self._rest) <= bool(self._answered)

    @property
    def _leads(self) -> bool:
        """A report names where a fault shows, and the ranker knows better where it is mended."""
        if not (self._asked.is_brief and self._sure):
            return False
        best, chance = next(iter(self._chances.items()), ("", 0))
        is_placed = self._answered and self._ranking.is_named(best)  # the task says where the message is met
        if (is_placed or chance >= tuning.SURE_START) and all(start.path != best for start in self._sure):
            is_all = len(self._rest) < (2 if self._answered else 1) or self._task.is_question
            return is_all and not is_placed
        if self._answered:
            return len(self._rest) < _TERMS_OF_MORE_WORK + 2
        is_unsure = chance < tuning.SURE_START
        rest = self._rest - set(terms(self._sure[0].asked)) if is_unsure else self._rest
        is_request = is_unsure and self._task.lens != "bugfix" and self._task.asks_for_work
        return len(rest) < (_TERMS_OF_A_REPORT if is_request else 2)

    def _leading(self, found: Mapping[str, Start]) -> list[Start]:
        """Quotations, then names in the ranker's order. Several places of one fault are rivals."""
        starts = [found[path] for path in dict.fromkeys(start.path for start in self._sure)]
        quoting = {start.path for start in self._sure if start.asked in self._answered}
        starts.sort(key=lambda start: (start.path not in quoting, -self._chances.get(start.path, 0)))
        is_fault = self._task.lens == "bugfix" and (self._rest or not quoting)
        rivals = len(quoting or starts) if is_fault else 1
        return [
            replace(one, probability=max(min(one.probability, 1 / rivals), self._chances.get(one.path, 0)))
            for one in starts
        ]

    def _beside_the_list(self, ranked: Sequence[Start]) -> list[Start]:
        own = {symbol for one in self._listings for _, symbol in one.uses.definitions}
        starts = self._with_ranked([one for one in ranked if self._is_answered or not one.is_guess])
        return [start for start in starts if not own.intersection(start.symbols[:1])]

    def _with_ranked(self, ranked: Sequence[Start]) -> list[Start]:
        found: dict[str, Start] = {}
        for start in (*self._sure, *self._passing):
            found[start.path] = merged(found[start.path], start) if start.path in found else start
        starts = {start.path: start for start in self._leading(found) if self._leads or not ranked}
        for start in without_strays(self._ranking, self._task, ranked):
            if own := found.get(start.path):
                more = () if self._leads and len(self._rest) < 2 else start.symbols
                symbols = (*{one.name: one for one in (*own.symbols, *more, *own.symbols)}.values(),)[:3]
                chance = starts.get(start.path, start).probability
                starts[start.path] = replace(own, symbols=symbols, probability=chance)
            elif not self._is_answered or self._stays(start):
                starts[start.path] = start
        if self._rest and self._leads and not self._answered:  # a name may have several definitions
            starts = dict(sorted(starts.items(), key=lambda one: -one[1].probability))
        is_passing = bool(ranked) or not self._asked.is_brief
        late = [
            replace(start, probability=max(_LEAST_CHANCE, self._chances.get(path, 0)) if is_passing else 1)
            for path, start in found.items()
            if path not in starts and start.probability
        ][: None if self._asked.is_brief else _ADDED_TO_A_REPORT]
        order = [*starts.values(), *late]
        # Each thing that the task names keeps its best place, and the weakest of the others give way.
        given = {start.asked: start for start in order[::-1] if start.asked}.values()
        spare = [start for start in order[:0:-1] if start not in given]
        spare = spare[: max(0, len(order) - tuning.MOST_STARTS)]
        return [start for start in order if start not in spare][: tuning.MOST_STARTS]

    def _stays(self, start: Start) -> bool:
        """Beside what answers the task. A fault may lie in how a name is used, so a close rival stays."""
        if start.reason.ground == "memory" or self._ranking.is_named(start.path):
            return True
        return not (self._answered or self._task.is_question) and start.probability >= _CLOSE_RIVAL

    def _listing(self, name: Name) -> Listing | None:
        meant = meant_by(self._checkout, name, must_exist=True)
        is_plain = not meant.definitions and name.form != "code"  # such as a library's `open`
        if is_plain and not re.search(r"(?i)\bcall", self._asked.lead):
            return None
        if not meant.definitions and is_file_name(self._checkout, meant.name):
            return None
        uses = uses_of(self._checkout, meant.name, as_written=not meant.definitions)
        own = [
            one
            for one in uses.definitions
            if one in meant.definitions or name.form != "code" or one[0] in self._checkout.corpus.pending
        ]
        if is_plain and all(place.kind != "call" for place in uses.places):
            return None
        # "Rename A to B" has B, which is yet to be written.
        others = (other.text for other in self._asked.names if other.form == "code")
        explained = self._explained.union(terms(" ".join([name.text, *others])))
        if not (own or uses.places) and self._task.subject - explained:
            return None  # that it is nowhere is an answer only to one who asks nothing else
        self._explained = explained
        self._answered.append(name.text)
        self._missing += [meant.name] * (not own)
        namesakes = [*uses.namesakes, *(one for one in uses.definitions if one not in own)]
        return Listing(self._checkout, meant.name, uses._replace(definitions=own, namesakes=namesakes))

    def _look_up(self, name: Name) -> None:
        checkout, is_brief, own = self._checkout, self._asked.is_brief, set(terms(name.text))
        is_filler = name.form != "code" and name.text.isalpha() and self._task.subject.isdisjoint(own)
        if is_filler or any(
            re.search(rf"(?<![\w$#.]){re.escape(name.text.rstrip('?!'))}(?!\w)", text)
            for text in self._answered
        ):
            return
        meant = meant_by(checkout, name)
        if not meant.definitions:
            if name.form == "code" and len(meant.name) > 3 and not is_file_name(checkout, meant.name):
                self._missing.append(meant.name)
                self._passing += self._holding(meant.name) if is_brief and not self._listings else ()
            return
        role = rank_of(checkout, meant.definitions[0][0])
        found = [one for one in meant.definitions if rank_of(checkout, one[0]) == role]
        is_local = found[0][1].kind not in ("class", "function", "method") or len(meant.name) < 3
        is_of_test = role_of(found[0][0], checkout.searched) in ("test", "test data")
        if is_local and is_of_test and len(self._task.subject - own - self._explained) > 1:
            return  # a test's variable only happens to have the name
        paths = sorted(
            dict(found), key=lambda path: (not self._ranking.is_named(path), -self._chances.get(path, 0))
        )
        if self._ranking.is_named(paths[0]):
            del paths[1:]
        is_few, is_code = len(paths) <= _FEW_PLACES, name.form == "code" or meant.name[-1] in "?!"
        if not is_brief:
            is_shown = is_sure = is_code and is_few and not role and found[0][1].kind != "key"
        elif is_code:
            is_shown = is_sure = is_few or found[0][1].kind != "key"
        else:  # a plain word, which may also be meant as one
            is_shown = is_few if name.form == "bare" else len(paths) == 1 and bool(self._chances)
            is_sure = is_shown and len(self._task.subject - own - self._explained) < _TERMS_OF_MORE_WORK
        if is_sure and is_code and is_few:
            self._explained |= own
        said = Reason("named", "named in the task" + f", one of {len(found)} definitions" * (not is_few))
        for path in paths[: _FEW_PLACES if is_few and is_brief else 1]:
            symbols = fullest(symbol for other, symbol in found if other == path)[:3]
            start = Start(path, is_shown / len(paths), symbols, reason=said, asked=meant.name)
            (self._sure if is_sure else self._passing).append(start)

    def _holding(self, name: str) -> Iterator[Start]:
        """A field, a variable or an option is no symbol, so its lines are given."""
        if re.match(r"[A-Z]+[a-z]|.*\w(?:\.|::)\w", name):
            return  # a type or a member that we don't define is a library's
        paths = [path for path in holders(self._checkout, name)[0][:20] if rank_of(self._checkout, path) == 0]
        if 0 < len(paths) <= _FEW_PLACES:
            listing = Listing(
                self._checkout, name, uses_of(self._checkout, name, as_written=True, among=paths)
            )
            for file in listing.files:
                yield replace(listing.start(file, False, most=4), asked=name)

    def _look_up_quotes(self, quotes: Sequence[Quote]) -> None:
        is_brief, answers, seen = self._asked.is_brief, [], set[tuple[str, int]]()
        for quote in quotes:
            is_all = len(self._task.subject - self._explained - set(terms(quote.text))) < 2
            for text, held in parts_held(
                self._checkout, quote.text, thorough=is_brief and quote.is_marked
            ).items():
                found = [one for one in held if _is_quoted(quote, one)]
                # A phrase that is all over the code is worth listing only if the task is about nothing else.
                is_few = len({one.path for one in found}) <= _FEW_PLACES or (is_brief and text.count(" ") > 1)
                if found and (is_all or (is_few and (is_brief or found[0].is_string))):
                    answers.append((text, found, quote))
        for text, found, quote in sorted(answers, key=lambda answer: (-answer[1][0].matched, len(answer[0]))):
            # The same message may be quoted with more or less around it.
            is_message = found[0].is_string and not rank_of(self._checkout, found[0].path)
            is_most = quote.is_marked or 2 * found[0].matched > text.count(" ")
            rest = self._task.subject - self._explained - set(terms(quote.text) if is_most else ())
            is_new = not any(text in other or other in text for other in self._answered)
            if is_new and seen.isdisjoint(own := {one[:2] for one in found}):
                seen |= own
                has_more = len(rest) > 1 or self._task.is_question
                if has_more and not is_message and not self._is_about_the_words:
                    self._passing += self._holders(text, found) if quote.is_marked else ()
                    continue
                self._answered.append(text)
                self._explained.update(terms(quote.text) if is_most else ())
                self._sure += self._holders(text, found)

    @property
    def _is_about_the_words(self) -> bool:
        """A report quotes commands and settings that documents and comments also happen to have."""
        return (
            self._task.asks_where
            or (self._task.asks_for_work and self._task.lens != "bugfix")
            or bool(re.match(r"(?i)\W*(?:fix|correct|typo)", self._task.title))
        )

    def _holders(self, text: str, found: Sequence[Holder]) -> Iterator[Start]:
        paths = sorted(
            dict.fromkeys(one.path for one in found), key=lambda path: not self._ranking.is_named(path)
        )
        for at, path in enumerate(paths[: tuning.MOST_STARTS]):
            own = sorted(one[:3] for one in found if one.path == path)
            symbols = {symbol.name: symbol for _, _, symbol in own if symbol}
            said = f"holds {quoted(one_line(part_held(text, found[0]), 48)) if not at else 'it'} at "
            said += ", ".join(str(line) for _, line, _ in own[:6]) + ", …" * (len(own) > 6)
            said += f"; {len(paths)} or more files do" * (not at and len(paths) > tuning.MOST_STARTS)
            yield Start(path, 1.0, (*symbols.values(),)[:3], reason=Reason("named", said), asked=text)


def _is_quoted(quote: Quote, holder: Holder) -> bool:
    is_enough = holder.matched >= quote.least and (holder.is_string or quote.least < 3)
    return is_enough and (quote.is_marked or holder.is_whole or holder.matched > 5)
