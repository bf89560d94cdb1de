"""Reads an agent's shell command as far as a hook needs: its steps, and the files that they read or write."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

_LONGEST = 20_000  # characters that are read, once here-documents are out
_TOKEN = (
    r"""(?P<comment>#[^\n]*)|(?P<redirect>\d?(?:>>|>&|&>|>|<<<|<<-?|<))|(?P<join>&&|\|\||\|&|[;|&\n])"""
    r"""|(?P<word>(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|()<>'"\\])++)"""
)
_SHELLS = ("bash", "sh", "zsh", "dash", "pwsh", "powershell", "powershell.exe")
_READERS = ("cat", "head", "tail", "less", "more", "nl", "bat", "sed", "awk", "get-content", "type")
_VIEWERS = (
    *(*_READERS, "grep", "rg", "ag", "find", "fd", "ls", "tree", "wc", "sort", "uniq", "cut", "tr", "diff"),
    *("echo", "printf", "pwd", "cd", "which", "true", "xargs", "jq"),
)
_GIT_VIEWS = (
    "status",
    "log",
    "diff",
    "show",
    "blame",
    "grep",
    "ls-files",
    "ls-tree",
    "cat-file",
    "rev-parse",
)
_KEYWORDS = ("if", "then", "else", "do", "{", "}")
LEFT_TO_THE_SHELL = r"[A-Z_]+=[\w$:/.-]+"  # a variable may be set from another, as in `PYTHONPATH=$PWD`
# What may stand before the program that a step runs.
LAUNCHERS = (
    r"\w+=\S*|env|time|nice|xvfb-run|timeout(?: -\S+)* \d\S*|(?:npx|bunx)(?: -\S+)*|bundle exec|php"
    r"|(?:(?:uv(?: tool)?|pipx|poetry|pdm|hatch|pipenv|rye|pixi|conda) run|uvx)"
    r"(?: (?:--(?:with|from|spec|extra|group|python|package|project|name)|-[pn]) (?!-)\S+| (?!--with )-\S+)*"
    r"|(?:pnpm|yarn|npm|composer) exec(?: --)?|pnpm|yarn|cross-env|nyc|c8"
    r"|mise exec --|nix develop (?:-c|--command)"
    r"|docker[ -]compose(?: -f \S+)* (?:run|exec)(?: --rm| -T| -e \S+)* [a-z][\w-]*"
    r"|(?:\S*/)?(?:python[\d.]*|py|coverage run)(?:\.exe)?(?: -[WX] (?!-)\S+| -[^m]\S*)*(?: -m)?"
)
_MEMORIX = (
    r"(?:\S*/)?memorix(?:\.exe|(?:@|==)\S+)?(?: --(?:project|cwd)[ =]\S+)* (?P<subcommand>[a-z-]+)(?!\S)"
)


class Step(NamedTuple):
    words: list[str]
    folder: Path
    before: str  # what joins it to the step before: `&&`, `||`, `|`, `&` or `;`
    written: list[str]  # by redirection


def steps(command: str, folder: Path) -> list[Step]:
    found = [Step([], folder, ";", [])]
    redirect = ""
    for token in re.finditer(_TOKEN, _without_documents(command).replace("\\\n", " ")[:_LONGEST], re.S):
        step, text = found[-1], token[0]
        if token.lastgroup == "join" and step.words:
            moved = step.words[0] in ("cd", "pushd") and len(step.words) > 1
            folder = _entered(step.folder, step.words[-1]) if moved else step.folder
            found.append(Step([], folder, {"\n": ";", "|&": "|"}.get(text, text), []))
        elif token.lastgroup == "word":
            word = "".join(shlex.split(text)) if re.search(r"""['"]|\\[ ()]""", text) else text
            if redirect.endswith(">"):
                step.written.append(word)
            elif not redirect and (step.words or word not in _KEYWORDS):
                step.words.append(word)
        redirect = text if token.lastgroup == "redirect" else ""
    return [inner for step in found if step.words or step.before == "&" for inner in _unwrapped(step)]


def files(command: list[Step]) -> tuple[list[Path], list[Path]]:
    """Those that it shows, and those that it changes. Only files that exist count."""
    read, written = [], []
    for step in command:
        program, *arguments = step.words or [""]
        program = Path(program).name.lower()
        named = [step.folder / word for word in arguments if not word.startswith("-")]
        in_place = program in ("sed", "perl") and any(re.match(r"-[a-z]*i|--in-place", w) for w in arguments)
        if in_place or program == "tee":
            written += named
        elif program in _READERS:
            read += named
        # What another program prints is a log or a build product.
        if program in ("cat", "echo", "printf"):
            written += [step.folder / word for word in step.written]
    # Unlike `Path.is_file`, this takes a script of sed's that is too long for a name.
    return [*filter(os.path.isfile, read)], [*filter(os.path.isfile, written)]


def only_looks(step: Step) -> bool:
    """Whether it shows what is there. An error that it prints is then most likely some file's text."""
    program, *rest = step.words or [""]
    if "--help" in rest:
        return True
    if program == "git":
        return any(word in _GIT_VIEWS for word in rest[:3])
    if program == "gh":
        return rest[:2] in (["pr", "diff"], ["pr", "view"])
    return Path(program).name.lower() in _VIEWERS


def for_matching(words: Sequence[str]) -> str:
    """As a line in which a quoted word is still one word, and a path has `/`."""
    return " ".join(re.sub(r"\s", "_", word) or "_" for word in words).replace("\\", "/")[:2000]


def without_launchers(words: Sequence[str]) -> list[str]:
    """From the program that does the work: `pytest -q` of `CI=1 uv run pytest -q`."""
    line = for_matching(words)
    found = re.match(rf"(?:(?!(?:pnpm|yarn) (?!exec ))(?:sudo|(?:ba|z)?sh|node|{LAUNCHERS}) (?!-))*", line)
    return list(words[found[0].count(" ") if found else 0 :])


def memorix_subcommand(step: Step) -> str | None:
    """Such as `remember`, if Memorix is the program that this step runs."""
    line = for_matching(step.words)
    found = "memorix" in line and re.match(rf"(?:(?:{LAUNCHERS}) ){{0,8}}?{_MEMORIX}", line)
    return found["subcommand"] if found else None


def _entered(folder: Path, name: str) -> Path:
    """An agent whose shell stays open reports the folder that the command ended in."""
    parts = Path(name).parts
    is_there = folder.parts[-len(parts) :] == parts and not os.path.isdir(folder / name)  # noqa: PTH112
    return folder if is_there else folder / name


def _unwrapped(step: Step) -> Iterator[Step]:
    words = step.words
    if len(words) > 2 and Path(words[0]).name in _SHELLS and re.fullmatch(r"-[a-z]*c|-Command", words[-2]):
        for at, inner in enumerate(steps(words[-1], step.folder)):
            yield inner if at else inner._replace(before=step.before)
    else:
        yield step


def _without_documents(command: str) -> str:
    """A here-document is data, though its lines may look like commands."""
    if "<<" not in command:
        return command
    kept, end = [], None
    for line in command.split("\n"):
        if end is None:
            kept.append(line)
            opened = re.search(r"""(?<!<)<<-?\s*\\?['"]?([A-Za-z_]\w*)""", line)
            end = opened[1] if opened else None
        elif line.strip() == end:
            end = None
    return "\n".join(kept)


def typed(word: str) -> str:
    """As it is given to a shell, where `NAME=` and `~/` at its start mean something only outside quotes."""
    _, start, rest = re.split(r"^((?:[A-Za-z_]\w*=)?(?:~/)?)", word, maxsplit=1)
    # Letters of any script are safe bare, and cmd.exe knows no single quotes.
    return word if word and re.fullmatch(r"[\w@%+=:,./-]*", rest) else start + shlex.quote(rest)
