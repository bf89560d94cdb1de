"""Independent sources of evidence. Each adds signals named `lane.signal`, with a value for every file."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from itertools import pairwise

import numpy as np

from memorix.codegraph.index import postings
from memorix.codegraph.index.builder import KINDS
from memorix.codegraph.index.postings import Flags, Floats, Hits, hashes
from memorix.codegraph.roles import Role
from memorix.codegraph.search.query import Query, spelling, spellings
from memorix.codegraph.search.scores import highest, leaders, rarity, saturation, scaled, top, total
from memorix.codegraph.search.space import SearchSpace
from memorix.codegraph.search.task_signals import QuotedRuns, TaskSignals
from memorix.core.terms import STOP_WORDS, stem

_MOST_NAMESAKES = 30
_SHORTEST_QUOTE = 3  # pairs
_TELLING_IDF = 2.5  # a term in under a twelfth of the commits
# Before history says otherwise, a term leads to its file this often, with the weight of this many commits.
_USUAL_NEED, _USUAL_COMMITS = 0.45, 3


def _words_lane(found: TaskSignals) -> None:
    """The task's terms and exact words, in whole files."""
    space, terms, hits, idf = found.space, found.query.terms, found.hits, found.idf
    length = space.document_length[hits.row]
    counted = saturation(hits.times, length)
    # Repeats go on counting here, which finds the file that is *about* the task.
    dense = saturation(hits.times, length, b=0.4, k=4)
    # How much of a term's use in the source is this file's.
    use = np.sqrt(hits.times)
    owned = np.minimum(1, use / (total(hits.term, use * space.source_documents[hits.row], 0) + 2)[hits.term])
    for name, by_hit, by_term in (
        ("title", counted, idf * terms.title),
        ("body", counted, idf * terms.body),
        ("dense", dense, idf * (terms.prose + 2 * terms.title + terms.whole / 2)),
        ("owned", owned, terms.body),
    ):
        found.files[f"words.{name}"] = space.relative(space.by_file(hits.row, by_hit * by_term[hits.term]))
    found.files["words.owned_title"] = np.sqrt(space.by_file(hits.row, owned * terms.title[hits.term]))
    title = idf * (terms.title > 0) * found.known
    found.files["words.title_share"] = space.by_file(hits.row, title[hits.term]) / max(title.sum(), 1e-9)

    names, hits = found.query.names, found.name_hits
    counted = saturation(hits.times, space.document_length[hits.row], b=0.4, k=2)
    for name, weights in (("whole", names.whole), ("title", names.title), ("prose", names.prose)):
        scores = space.by_file(hits.row, counted * (found.name_idf**2 * weights)[hits.term])
        found.files[f"words.exact_{name}"] = space.relative(scores)

    for name, joined in found.query.joined.items():
        hits = space.corpus.lookup("terms", joined)
        counted = saturation(hits.times, space.document_length[hits.row], b=0.3, k=3)
        idf = rarity(hits, len(joined), space.live_documents)
        found.files[f"words.{name}"] = np.sqrt(space.by_file(hits.row, counted * idf[hits.term])) / 3


def _phrases_lane(found: TaskSignals) -> None:
    """Pairs of the task's words that are side by side in a file, and runs of them, as in a quote."""
    space = found.space
    pairs, places = found.query.pairs
    hits = space.corpus.lookup("pairs", pairs)
    holders = np.bincount(hits.term, minlength=len(pairs))
    found.files["phrases.share"] = space.relative(space.by_file(hits.row, 1 / np.sqrt(holders[hits.term])))

    in_source = total(hits.term, space.source_documents[hits.row] * 1.0, len(pairs))
    rare, query = 1 / np.maximum(in_source, 1), found.query
    for name, part in (("title", query.title), ("prose", query.prose), ("message", query.messages)):
        scores = space.by_file(hits.row, (rare * query.pairs_in(part))[hits.term])
        found.files[f"phrases.{name}"] = np.log1p(scores)
    keys = np.sort(hits.row << 16 | hits.term)
    document, pair = keys >> 16, keys & 0xFFFF
    starts_run = np.diff(keys, prepend=-2) != 1
    run = np.cumsum(starts_run) - 1
    weight = total(run, 1 / np.sqrt(np.maximum(in_source, 1))[pair], 0)
    long = np.bincount(run) >= _SHORTEST_QUOTE
    found.quotes = QuotedRuns(document[starts_run][long], places[pair[starts_run][long]], weight[long])
    best = highest(found.quotes.document, found.quotes.weight, space.documents)
    found.files["phrases.run"] = np.log1p(best[space.corpus.document_of_file])


def _symbols_lane(found: TaskSignals) -> None:
    """The task's terms in each symbol's text and name."""
    space, terms, corpus, chunks = found.space, found.query.terms, found.space.corpus, found.chunks
    chunks["title"] = found.chunk_scores(found.idf * terms.title)
    chunks["body"] = found.chunk_scores(found.idf * terms.body)
    # A name counts for as much of it as the task has.
    hits = found.symbol_hits
    named, which = np.unique(hits.row, return_inverse=True)
    match = scaled(chunks["title"], space.source_chunks) + 1.5 * scaled(chunks["body"], space.source_chunks)
    for name, weights, worth in (("title", terms.title, 0.5), ("whole", terms.whole, 0.3)):
        said = (found.idf * weights)[hits.term]
        scores = (
            total(which, said, 0) * total(which, (said > 0) * 1.0, 0) / corpus.column("name_length")[named]
        )
        chunks[f"name_{name}"] = np.zeros(space.chunks)
        chunks[f"name_{name}"][named] = scores
        match[named] += worth * scaled(scores, space.source_chunks[named])
        found.files[f"symbols.name_{name}"] = space.relative(space.best_of_chunks(named, scores))
    chunks["match"] = match
    for name, signal in (("title", "title"), ("body", "body"), ("best", "match")):
        found.files[f"symbols.{name}"] = space.relative(space.best_chunk(chunks[signal]))
    best = top(match * space.source_chunks, 40, corpus.by_path)
    found.files["symbols.many"] = space.relative(space.sum_of_chunks(best, 1 / (3 + np.arange(len(best)))))

    # All the names that a file defines, as one field.
    keys, times = np.unique(corpus.document_of_chunk[hits.row] << 16 | hits.term, return_counts=True)
    hits = Hits(keys & 0xFFFF, keys >> 16, times)
    idf = rarity(hits, len(terms.hashes), space.live_documents)
    counted = saturation(times, space.document_length[hits.row], b=0.5)
    for name, weights in (("whole", terms.whole), ("title", terms.title)):
        scores = space.by_file(hits.row, counted * (idf * weights)[hits.term])
        found.files[f"symbols.names_{name}"] = space.relative(scores)


def _paths_lane(found: TaskSignals) -> None:
    """The task's terms in paths and file names."""
    space, query, terms, layout = found.space, found.query, found.query.terms, found.space.layout
    hits, in_names = (
        postings.lookup(table, terms.hashes) for table in (layout.path_terms, layout.name_terms)
    )
    idf = rarity(hits, len(terms.hashes), space.files)
    found.files["paths.share"] = total(hits.row, 1 / layout.path_lengths[hits.row], space.files)
    for name, weights in (("whole", terms.whole), ("title", terms.title)):
        found.files[f"paths.{name}"] = space.relative(
            total(hits.row, (idf * weights)[hits.term], space.files)
        )
        said = (weights * found.idf)[in_names.term] / layout.name_lengths[in_names.row]
        found.files[f"paths.name_{name}"] = np.sqrt(total(in_names.row, said, space.files))

    for name, text, longest in (
        ("title", query.title, 3),
        ("prose", query.prose, 2),
        ("whole", query.text, 1),
    ):
        found.files[f"paths.stem_{name}"], qualified = _spelled_names(space, spellings(text), longest)
    found.files["paths.qualified"] = qualified


def _spelled_names(space: SearchSpace, said: list[str], longest: int) -> tuple[Floats, Floats]:
    """Files whose very name is said, in up to `longest` words; and those said right after their folder."""
    layout, scores, qualified = space.layout, np.zeros(space.files), np.zeros(space.files)
    runs = (zip(*(said[at:] for at in range(size)), strict=False) for size in range(1, longest + 1))
    times = Counter("".join(run).removesuffix("s") for own in runs for run in own)
    names = [name for name in times if name in layout.by_spelling and name not in STOP_WORDS]
    # The rarer the word, the less likely it is there by chance.
    idf = rarity(space.corpus.lookup("terms", hashes(map(stem, names))), len(names), space.live_documents)
    for name, rare in zip(names, idf, strict=True):
        files = layout.by_spelling[name]
        often = times[name] / (times[name] + 0.5) * 1.5
        scores[files] = often * min(1, rare / 5) / np.sqrt(max(1, space.source[files].sum()))
    for before, name in set(pairwise(said)):
        files = layout.by_spelling.get(name.removesuffix("s"), [])[:_MOST_NAMESAKES]
        inside = [file for file in files if before == spelling("".join(layout.modules[file][-2:-1]))]
        qualified[inside] = 1
    return scores, qualified


def _mentions_lane(found: TaskSignals) -> None:
    """What the task names exactly: paths, modules, stack frames and symbols."""
    found.files |= {
        "mentions.path": _mentioned_paths(found, found.query.raw),
        "mentions.path_in_prose": _mentioned_paths(found, found.query.unfenced),
        "mentions.module": _mentioned_modules(found),
        "mentions.frame": _mentioned_frames(found),
    }
    _mentioned_symbols(found)


def pointed_at(found: TaskSignals) -> list[int]:
    """The files that the first line names by a path that fits no other.

    A report's title may well have the bare name of its author's file, but a request of one line means ours.
    """
    layout, pointed = found.space.layout, []
    for mention in found.query.paths if "mentions.path" in found.files else ():
        files, agree = layout.find_path(mention) if mention in found.query.title else ([], 0)
        is_ours = "\n" not in found.query.raw.strip() and layout.source[files].any()
        if len(files) == 1 and (agree > 1 or is_ours or layout.paths[files[0]] == mention):
            pointed += files
    return pointed


def _share(scores: Floats, files: list[int], weight: float) -> None:
    """A mention that fits several files is divided between them."""
    scores[files] = np.maximum(scores[files], weight / max(1, len(files)))


def _mentioned_paths(found: TaskSignals, text: str) -> Floats:
    scores, text = np.zeros(found.space.files), text.replace("\\", "/")
    framed = {frame.path for frame in found.query.frames if frame.name}
    for mention in found.query.paths:
        if mention in text and not any(path.endswith(mention) for path in framed):
            files, agree = found.space.layout.find_path(mention)
            if files:
                _share(scores, files, 1 if agree > 1 else 0.7)
    return scores


def _mentioned_modules(found: TaskSignals) -> Floats:
    space = found.space
    scores = np.zeros(space.files)
    for parts in found.query.modules:
        for end in range(len(parts), 0, -1):
            files, agree = space.layout.find_module(parts[:end])
            files = [file for file in files if space.source[file]]
            if files and (agree > 1 or end < len(parts)):
                in_prose = ".".join(parts) in found.query.prose
                _share(scores, files, (1 if agree > 1 else 0.5) * (1 if in_prose else 0.5))
                break
    return scores


def _mentioned_frames(found: TaskSignals) -> Floats:
    layout = found.space.layout
    scores = np.zeros(found.space.files)
    for frame in found.query.frames:
        files, agree = layout.find_path(frame.path)
        # A bare name that matches, under other folders, is a library's file and not ours.
        if files and (agree > 1 or "/" not in frame.path or "/" not in layout.paths[files[0]]):
            _share(scores, files, 1 / (1 + len(found.frames)) ** 0.7)
            found.frames.append((files, frame))
    return scores


def _mentioned_symbols(found: TaskSignals) -> None:
    space, names = found.space, found.query.names
    hits = space.corpus.lookup("defines", names.hashes)
    rivals = total(hits.term, np.where(space.source_chunks[hits.row], 1, 0.1), len(names.hashes))
    sure = 1 / np.maximum(rivals, 1)[hits.term]
    rare = np.minimum(1, found.name_idf / min(6, np.log(1 + space.live_documents / 2)))
    for name, weights in (("whole", names.whole), ("title", names.title), ("prose", names.prose)):
        said = sure * (weights * rare)[hits.term]
        found.files[f"mentions.best_{name}"] = np.sqrt(space.best_of_chunks(hits.row, said))
        found.files[f"mentions.all_{name}"] = space.relative(space.sum_of_chunks(hits.row, said))
    said = sure * ((names.body + 2 * names.title) * rare)[hits.term]
    found.chunks["named"] = total(hits.row, said, space.chunks)
    is_class = space.corpus.column("kind")[hits.row] == KINDS["class"]
    said = np.sqrt(sure) * (names.prose + names.title)[hits.term]
    found.files["mentions.class"] = space.best_of_chunks(hits.row, said * is_class)
    found.files["mentions.function"] = space.best_of_chunks(hits.row, said * ~is_class)


def _twins_lane(found: TaskSignals) -> None:
    """Spreads from the tests, samples and documents that match to the source of the same name."""
    space, name = found.space, found.space.layout.name
    best = highest(name, found.seed * ~space.source, space.files)
    sources = np.maximum(np.bincount(name, space.source), 1)
    found.files["twins.best"] = space.relative(np.square(best[name]) / np.sqrt(sources[name]) * space.source)


def _history_lane(found: TaskSignals) -> None:
    """Which files HEAD's ancestors changed often, together, or for reasons like this task."""
    space, terms, file_history = found.space, found.query.terms, found.space.file_history
    past, commit, file = file_history.history, file_history.commit, file_history.file
    found.files |= file_history.priors
    hits = postings.lookup(past.terms, terms.hashes)
    idf = rarity(hits, len(terms.hashes), past.size)
    counted = saturation(hits.times, past.lengths[hits.row] / max(1, past.lengths.sum() / max(1, past.size)))
    for name, weights in (("body", terms.body), ("title", terms.title)):
        alike = scaled(total(hits.row, counted * (idf * weights)[hits.term], past.size))
        sums = total(file, np.square(alike * alike)[commit] * file_history.share, space.files)
        found.files[f"history.best_{name}"] = highest(file, alike[commit], space.files)
        found.files[f"history.sum_{name}"] = space.relative(np.sqrt(sums))
        found.files[f"history.mean_{name}"] = space.relative(np.sqrt(sums / (file_history.churn + 3)))

    # The code behind a test, a sample input or a page of the manual is what changed along with it.
    is_a = space.layout.is_a
    for name, scores, count in (
        ("tests", found.seed * is_a["test"], 5),
        ("samples", found.of_files("words.body") * (is_a["test"] | is_a["test data"] | is_a["example"]), 30),
        ("docs", found.seed * is_a["doc"], 5),
    ):
        best, weights = leaders(scores, count, 6)
        together = file_history.changed_with(
            total(best, weights / (file_history.churn[best] + 2), space.files)
        )
        found.files[f"history.with_{name}"] = space.relative(np.sqrt(together))
    _vocabulary(found, hits.only((idf > _TELLING_IDF)[hits.term]), idf)
    _needed_terms(found, hits)


def _vocabulary(found: TaskSignals, hits: Hits, idf: Floats) -> None:
    """Each file's commit messages as one more field: the words that people use for what it does."""
    space, terms, file_history = found.space, found.query.terms, found.space.file_history
    which, changes = file_history.changes_of(hits.row)
    keys, place = np.unique(file_history.file[changes] << 16 | hits.term[which], return_inverse=True)
    file, term = keys >> 16, keys & 0xFFFF
    times = total(place, 1 / np.sqrt(np.maximum(file_history.sources[hits.row], 1))[which], len(keys))
    owned = times / (np.bincount(hits.term)[term] + 2)
    title = total(file, (terms.title * idf)[term] * times / (times + 1), space.files)
    body = total(file, (terms.body * found.idf)[term] * owned, space.files)
    found.files["history.words_title"] = space.relative(title)
    found.files["history.words_body"] = space.relative(np.sqrt(body))


def _needed_terms(found: TaskSignals, in_commits: Hits) -> None:
    """Matches the text again, with each term weighted by how often it led to the files that then changed.

    That tells "crash" and "support", which describe a task, from "cookie", which locates one.
    """
    space, terms, file_history, hits = found.space, found.query.terms, found.space.file_history, found.hits
    count = len(terms.hashes)
    document = space.corpus.document_of_file[file_history.file]
    share = space.source[file_history.file] / np.maximum(file_history.sources, 1)[file_history.commit]
    changed = total(document, share, space.documents) + 0.2 * space.source_documents
    by_chance = np.clip(total(hits.term, changed[hits.row], count) / changed.sum(), 1e-4, 0.98)

    holds = np.zeros((count, space.documents), bool)
    holds[hits.term, hits.row] = True
    which, changes = file_history.changes_of(in_commits.row)
    term = in_commits.term[which]
    led = total(term, share[changes] * holds[term, document[changes]], count)
    usual = by_chance + _USUAL_NEED * (1 - by_chance)
    chance = (led + _USUAL_COMMITS * usual) / (total(term, share[changes], count) + _USUAL_COMMITS)
    chance = np.clip(chance, by_chance, 0.99)

    odds = np.log(chance / (1 - chance) * (1 - by_chance) / by_chance)  # Robertson and Spärck Jones's weight
    counted = saturation(hits.times, space.document_length[hits.row], b=0.5, k=2)
    for name, weights in (("title", terms.title), ("body", terms.body)):
        scores = space.by_file(hits.row, counted * (odds * weights)[hits.term])
        found.files[f"history.needed_{name}"] = space.relative(scores)
    need = (chance - by_chance) / (1 - by_chance)
    chunks = found.chunk_scores(need * found.idf * (terms.body + 3 * terms.title))
    found.files["history.needed_symbol"] = space.relative(space.best_chunk(chunks))


# In order: those from `twins` on set out from what the earlier ones found.
LANES: dict[str, Callable[[TaskSignals], None]] = {
    "words": _words_lane,
    "phrases": _phrases_lane,
    "symbols": _symbols_lane,
    "paths": _paths_lane,
    "mentions": _mentions_lane,
    "twins": _twins_lane,
    "history": _history_lane,
}
# Source is the usual answer, unless the first line asks for something else.
_ASKS_FOR: dict[Role, str] = {
    "test": r"\b(?:tests?|testing|flaky|specs?|coverage)\b|测试|テスト",
    "doc": r"\b(?:docs?|document(?:ation|ed)?|readme|guide|tutorial|changelog)\b|文档|ドキュメント",
    "config": r"\b(?:ci|chore|build|workflows?|actions?|dependenc(?:y|ies)|config|upgrade|pin)\b|配置|設定",
    "example": r"\b(?:examples?|bench|benchmarks?|demo)\b|示例",
}
# Such a word may also be the name of a feature. In these forms it is what the work is on.
_EDIT = r"^\W*(?:\w+\W+){0,2}?(?:update|improve|rewrite|clarify|clean up|tidy|speed up|skip) (?:\w+ ){0,2}?"
_WORKS_ON: dict[Role, str] = {
    "test": rf"\bflaky\b|^tests?[:(]|{_EDIT}tests\b"
    r"|^\W*(?:please )?(?:add|write) (?:[\w-]+ ){0,3}?(?:test|spec)s? (?:for|of|that|covering)\b",
    "doc": rf"^docs?[:(]|^document (?:the|how|that|what|why)\b"
    rf"|(?:{_EDIT}|\b(?:in|to) (?:the )?)(?:docs|documentation|readme|faq)\b",
    "config": r"^ci[:(]|\bci (?:matrix|workflow|job)|^(?:add|run|test)\b.* (?:in|on|to) ci\b",
}


def worked_on(found: TaskSignals) -> Flags:
    """The tests, documents or configuration, where the first line makes them its object."""
    files = np.zeros(found.space.files, bool)
    for role, form in _WORKS_ON.items():
        if re.search(form, found.query.title, re.IGNORECASE):
            files |= found.space.layout.is_a[role]
    return files


def gather(space: SearchSpace, query: Query, lanes: Collection[str] = LANES) -> TaskSignals:
    found = TaskSignals(space, query)
    for name, lane in LANES.items():
        if name in lanes:
            lane(found)
    asked, in_title = np.zeros(space.files), query.terms.title > 0
    for role, pattern in _ASKS_FOR.items():
        if re.search(pattern, query.title, re.IGNORECASE):
            asked += space.layout.is_a[role]
    found.files |= space.priors | {
        "prior.asked": asked,
        "prior.task_length": np.full(space.files, np.log1p(len(query.terms.texts))),
        "prior.title_known": np.full(space.files, found.known[in_title].sum() / max(1, in_title.sum())),
        "prior.seed": found.seed,
    }
    return found
