"""Finds the forms in which claims have a query's words, where one stem of English doesn't cover them."""

from memorix.core.languages import COMMON_LANGUAGES, languages_of
from memorix.core.terms import is_unspaced, stem, unaccented, word_terms, words
from memorix.knowledge.claims.memory import Memory

_MOST_WORDS = 24
_MOST_FORMS = 12
_SHORTEST_KNOWN_STEM = 3


def other_forms(memory: Memory, query: str, shortest_stem: int) -> dict[str, str]:
    """Terms of claims, each with the query's term that it is a form of: `rechnungen` with `rechnung`.

    Where the query doesn't show its language, several are tried, and the stem must be `shortest_stem` long.
    """
    languages = languages_of(query)
    shortest = _SHORTEST_KNOWN_STEM if languages else shortest_stem
    found = {}
    for word in list(dict.fromkeys(words(query.lower())))[:_MOST_WORDS]:
        if not word.isalpha() or is_unspaced(word) or len(own := word_terms(word)) != 1:
            continue
        stems = {
            (language, stemmed)
            for language in languages or COMMON_LANGUAGES
            for form in (word, *own)
            if len(stemmed := unaccented(stem(form, language))) >= shortest
        }
        for start in sorted({stemmed for _, stemmed in stems}):
            for term in memory.terms_from(start, _MOST_FORMS):
                if term == start or any(stem(term, name) == start for name, one in stems if one == start):
                    found[term] = own[0]
    return {term: own for term, own in found.items() if term != own}
