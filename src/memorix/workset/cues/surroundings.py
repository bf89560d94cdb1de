"""Whether a line stands where a rule such as "never call `sleep()` in a loop" says that it must not."""

import re

# How a rule names the construct, and how a line opens it.
_CONSTRUCTS = {
    r"loops?": r"\b(?:for|foreach|while|until|loop|do|repeat)\b|\.(?:each\w*|for_?[eE]ach|map|times)\b",
    r"async|coroutines?": r"\b(?:async|suspend)\b",
    r"constructors?": r"\b(?:__init__|__construct|constructor|init|initialize|[nN]ew\w*|[A-Z]\w*) ?\(",
}


def is_where_it_applies(rule: str, source: str, line: int) -> bool:
    """By indentation. True if the rule names no such construct, or names other places too."""
    for name, opening in _CONSTRUCTS.items():
        where = rf"(?i)\b(?:in|inside|within|from)(?: an?| the| any)?(?: [\w-]+)? (?:{name})\b"
        if (said := re.search(where, rule)) and not re.match(
            r"(?: \w+)?,? (?:or|and|nor) ", rule[said.end() :]
        ):
            return any(re.search(opening, one) for one in _enclosing(source, line))
    return True


def _enclosing(source: str, line: int) -> list[str]:
    """The line, and those that open the blocks around it."""
    found, depth = [], len(source)
    for text in reversed(source.expandtabs().split("\n")[:line]):
        words = text.lstrip()
        if words and not words.startswith(("#", "//")) and len(text) - len(words) < depth:
            found.append(words)
            # After a lone brace or the end of a long signature, the opening is further up at the same depth.
            depth = len(text) - len(words) + (words[0] in "{)")
    return found
