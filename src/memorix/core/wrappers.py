"""Tells what a person said from the text that an agent's client puts around it, or sends by itself."""

import re
from typing import NamedTuple

# Clients name their wrappers with a dash or an underscore, which tells them from HTML.
_WRAPPER = re.compile(r"(?<!`)<(thinking|think|INSTRUCTIONS|[a-z]+(?:[-_][a-z]+)+)(?: [^<>\n]{0,300})?>")
_HOLD_THE_PROMPT = ("command-args", "user_query")
_MOST_WRAPPERS = 50
_CODEX_REQUEST = r"(?m)^## My request(?: for \w+)?:[ \t\r]*\n?"
_GEMINI_FILES = "--- Content from referenced files ---"
# The active file in Codex, one that was attached there, and the active file in Claude Code.
_OPEN_FILE = (
    r"(?m)^## Active file: (.{1,500}?)\r?$|^# Files mentioned.*\s+## [^\n:]{1,200}: (.{1,500}?)\r?$"
    r"|<ide_\w+>The user (?:opened the file|selected the lines \d+ to \d+ from) "
    r"(.{1,500}?)(?: in the IDE|:\s)"
)
# What follows one of these commands is for the client. What follows a user's own command is a task.
_OF_THE_CLIENT = "compact|compress|summarize|model|effort|resume|rename|add-dir|mcp|plugin|output-style|btw"
_BY_A_MACHINE = re.compile(
    r"\s*(?:<(?:(?:task|teammate|(?:sub)?agent|cross-session)[-_](?:notification|message)|hook_prompt"
    r"|goal_context|heartbeat|turn_aborted"
    r"|channel source|local-command-std|bash-(?:input|std)|user_shell_command|skill>)"
    r"|\w+ hook feedback:|\[Request interrupted|Caveat: The messages below|System: Please continue"
    r"|This session is being continued from|# AGENTS\.md instructions|/[\w:-]+\s*$"
    rf"|(?:<command-(?:name|message)>/?|/)(?:{_OF_THE_CLIENT})[\s<])"
)


class Request(NamedTuple):
    text: str  # empty if no person asked for anything
    open_file: str = ""  # in the person's editor, as the client spells it


def read_request(prompt: str) -> Request:
    """Wrappers come first. Once the person's words have begun, a tag is one of them."""
    text = _without_editor(prompt)
    for _ in range(_MOST_WRAPPERS):
        if is_by_a_machine(text) or not (tag := _WRAPPER.match(text := text.lstrip())):
            break
        inside, end, rest = text[tag.end() :].partition(f"</{tag[1]}>")
        if not end:
            break
        text = inside + rest if tag[1] in (*_HOLD_THE_PROMPT, "pasted_content") else _without_editor(rest)
    if is_by_a_machine(text):
        return Request("")
    shown = re.search(_OPEN_FILE, prompt) if text != prompt.lstrip() else None
    return Request(text.strip(), shown[shown.lastindex or 0] if shown else "")


def is_by_a_machine(message: str) -> bool:
    """A notice, another agent's message, a hook's feedback or a bare command, sent as if it were a prompt."""
    return bool(_BY_A_MACHINE.match(message))


def without_wrappers(message: str) -> str:
    """For a transcript, where a wrapper may stand anywhere."""
    return _without_editor(_without_tags(message))


def _without_editor(text: str) -> str:
    """As in Codex itself, the request follows the last such heading, since a selection may hold one too."""
    if text.lstrip().startswith("# "):
        text = re.split(_CODEX_REQUEST, text)[-1]
    return text.partition(_GEMINI_FILES)[0]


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
