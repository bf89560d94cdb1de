"""The lanes that match the task's words: in files, as phrases, in symbols and in paths."""

import numpy as np

from memorix.codegraph.index import postings
from memorix.codegraph.index.postings import Hits, hashes
from memorix.codegraph.search.evidence import Evidence, Quotes
from memorix.codegraph.search.scores import highest, rarity, saturation, scaled, top, total
from memorix.core.terms import words as split

_SHORTEST_QUOTE = 3  # pairs


def words(found: Evidence) -> None:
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

    hits = space.corpus.lookup("terms", found.query.joined)
    counted = saturation(hits.times, space.document_length[hits.row], b=0.3, k=3)
    idf = rarity(hits, len(found.query.joined), space.live_documents)
    found.files["words.joined"] = np.sqrt(space.by_file(hits.row, counted * idf[hits.term])) / 3


def phrases(found: Evidence) -> None:
    space = found.space
    pairs, places = found.query.pairs
    hits = space.corpus.lookup("pairs", pairs)
    holders = np.bincount(hits.term, minlength=len(pairs))
    found.files["phrases.share"] = space.relative(space.by_file(hits.row, 1 / np.sqrt(holders[hits.term])))

    in_source = total(hits.term, space.source_documents[hits.row] * 1.0, len(pairs))
    keys = np.sort(hits.row << 16 | hits.term)
    document, pair = keys >> 16, keys & 0xFFFF
    starts_run = np.diff(keys, prepend=-2) != 1
    run = np.cumsum(starts_run) - 1
    weight = total(run, 1 / np.sqrt(np.maximum(in_source, 1))[pair], 0)
    long = np.bincount(run) >= _SHORTEST_QUOTE
    found.quotes = Quotes(document[starts_run][long], places[pair[starts_run][long]], weight[long])
    best = highest(found.quotes.document, found.quotes.weight, space.documents)
    found.files["phrases.run"] = np.log1p(best[space.corpus.document_of_file])


def symbols(found: Evidence) -> None:
    space, terms, corpus, chunks = found.space, found.query.terms, found.space.corpus, found.chunks
    chunks["title"] = found.chunk_scores(found.idf * terms.title)
    chunks["body"] = found.chunk_scores(found.idf * terms.body)
    # A name counts for as much of it as the task has.
    hits = corpus.lookup("name_terms", terms.hashes)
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


def paths(found: Evidence) -> None:
    space, query, terms, layout = found.space, found.query, found.query.terms, found.space.layout
    hits = postings.lookup(layout.path_terms, terms.hashes)
    idf = rarity(hits, len(terms.hashes), space.files)
    in_names = postings.lookup(layout.name_terms, terms.hashes)
    found.files["paths.share"] = total(hits.row, 1 / layout.path_lengths[hits.row], space.files)
    for name, weights in (("whole", terms.whole), ("title", terms.title)):
        found.files[f"paths.{name}"] = space.relative(
            total(hits.row, (idf * weights)[hits.term], space.files)
        )
        said = (weights * found.idf)[in_names.term] / layout.name_lengths[in_names.row]
        found.files[f"paths.name_{name}"] = np.sqrt(total(in_names.row, said, space.files))

    # A module's very name as a word, which says the more the rarer that word is.
    for name, text in (("title", query.title), ("prose", query.prose)):
        modules = {
            word: files
            for word in dict.fromkeys(split(text.lower()))
            if (files := layout.by_module.get(word) or layout.by_module.get(f"_{word}"))
        }
        idf = rarity(space.corpus.lookup("words", hashes(modules)), len(modules), space.live_documents)
        scores = found.files[f"paths.stem_{name}"] = np.zeros(space.files)
        for files, rare in zip(modules.values(), idf, strict=True):
            scores[files] = min(1, rare / 6) / np.sqrt(max(1, space.source[files].sum()))
