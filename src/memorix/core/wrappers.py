"""Takes out the text that an agent's client puts around what was said."""

import re

# Clients name their wrappers with a dash or an underscore, which tells them from HTML.
_WRAPPER = re.compile(r"(?<!`)<(thinking|think|INSTRUCTIONS|[a-z]+(?:[-_][a-z]+)+)(?: [^<>\n]{0,300})?>")
_HOLD_THE_PROMPT = ("command-args", "user_query")
_IDE_CONTEXT = re.compile(r"(?s)\A# (?:Context from my IDE|Files mentioned).*?^## My request[^\n]*\n", re.M)


def without_wrappers(message: str) -> str:
    return _IDE_CONTEXT.sub("", _without_tags(message))


def _without_tags(text: str) -> str:
    kept, at, unclosed = [], 0, set[str]()
    while tag := _WRAPPER.search(text, at):
        name = tag[1]
        end = -1 if name in unclosed else text.find(f"</{name}>", tag.end())
        if end < 0:
            unclosed.add(name)
            kept.append(text[at : tag.end()])
            at = tag.end()
        else:
            kept += [text[at : tag.start()], text[tag.end() : end] if name in _HOLD_THE_PROMPT else "\n"]
            at = end + len(name) + 3
    return "".join(kept) + text[at:]
