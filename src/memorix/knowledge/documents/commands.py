"""Whether a project still has the script, target or package that a command names. Nothing is run."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from memorix.codegraph import providers
from memorix.codegraph.checkout import Checkout
from memorix.core.text import nearest
from memorix.knowledge.documents.references import references_in_prose

_MOST_MANIFESTS = 500


class Runner(NamedTuple):
    command: str  # the group `name` is what it runs
    noun: str
    manifests: str  # the names of the files that define those
    defined: Callable[[str], Iterable[str]]  # from such a file's text; `%` stands for anything
    generators: str = "(?!)"  # files that write a manifest, which we then can't see


class Missing(NamedTuple):
    command: str  # as far as the name
    name: str
    message: str
    manifests: list[str]
    defined: Callable[[str], Iterable[str]]  # the names of its kind in a manifest's text


def _scripts(text: str) -> list[str]:
    keys = providers.outline("package.json", text.encode()).symbols
    return [key.name.removeprefix("scripts.") for key in keys if key.name.startswith("scripts.")]


def _targets(text: str) -> list[str]:
    takes_any = re.search(r"(?m)^(?:%|\.DEFAULT) *:|^include +\$|\$\(eval ", text)
    text = re.sub(r"\$[({][^\n)}]{0,500}+[)}]", "%", text.replace("\\\n", " "))
    heads = re.findall(r"(?m)^([^\s#:=][^\n:=]*+)::?(?!=)", text)
    # A variable alone would match every name, so it stands for the words that variables are set to.
    values = re.findall(r"(?m)^\w+\s*[:+?]?=(.*)", text) if any("%" in head.split() for head in heads) else []
    names = [name for words in (*heads, *values) for name in words.split() if name != "%"]
    return ["%"] if takes_any else names


def _recipes(text: str) -> list[str]:
    return re.findall(r"(?m)^(?:@|alias +|mod\?? +)?([A-Za-z_][\w-]*)", text)


def _crates(text: str) -> list[str]:
    return re.findall(r"(?m)^\s*name\s*=\s*[\"']([\w-]+)", text) + re.findall(r"(?m)^([\w-]+)\b", text)


_NAME = r"(?P<name>[A-Za-z][\w:.-]*+)(?!\S)"
_FILTER = r"(?: (?:--filter|-F|-w|--workspace|--prefix|-C|--dir|--cwd|workspace)[ =]\S+| -[rs]| --silent)*"
_PROGRAM = re.compile(r"\b(?:npm|pnpm|yarn|bun|g?make|just|cargo) ")  # with which a runner's command starts
_PACKAGE = r"package\.json"
RUNNERS = (
    Runner(
        rf"npm{_FILTER} (?:run(?:-script)?{_FILTER} |(?=test\b)){_NAME}(?!.*--if-present)",
        "script",
        _PACKAGE,
        _scripts,
    ),
    Runner(rf"pnpm{_FILTER} (?:run{_FILTER} |(?=test\b)){_NAME}", "script", _PACKAGE, _scripts),
    # Without `run`, and in Yarn and Bun even with it, the name may be a dependency's program.
    Runner(
        rf"(?:pnpm|yarn|bun){_FILTER} (?:run )?"
        rf"(?=\w+:|(?:dev|build|lint|typecheck)(?!\S)(?<!bun build)){_NAME}",
        "script",
        _PACKAGE,
        _scripts,
    ),
    Runner(
        rf"g?make(?: -j ?\d*| -[sk]| -C \S+| \w+=\S*)* {_NAME}(?: \w+=\S*| -\S+| [\w-]+$)*$",
        "target",
        r"(?i:(?:gnu)?makefile)(?:\.\w+)?|.*\.mk",
        _targets,
        r"CMakeLists\.txt|configure(?:\.ac)?|Makefile\.(?:am|in|PL)|.*\.pro|config\.m4|extconf\.rb",
    ),
    Runner(r"just (?P<name>[A-Za-z][\w-]*+)(?![^\s:])", "recipe", r"(?i:\.?justfile)|.*\.just", _recipes),
    Runner(
        rf"cargo (?:\+\S+ )?(?:build|test|run|check|clippy|bench|doc)"
        rf"(?: (?!-- )\S+)*? (?:-p|--package) {_NAME}",
        "package",
        r"Cargo\.toml|Cargo\.lock",
        _crates,
    ),
)


class Commands:
    """Any manifest of the project counts, since a document rarely says which folder a command runs in."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._known: dict[Runner, tuple[list[str], set[str]]] = {}

    def missing(self, command: str) -> Missing | None:
        for runner in RUNNERS:
            if match := re.match(runner.command, command):
                name = match["name"]
                manifests, defined = self._defined(runner)
                patterns = (re.escape(known).replace("%", ".*") for known in defined if "%" in known)
                is_defined = name in defined or any(re.fullmatch(pattern, name) for pattern in patterns)
                if is_defined or name in self._checkout.files:
                    return None
                where = manifests[0] if len(manifests) == 1 else "the project"
                close = nearest(name, sorted(defined), likeness=0.7)
                advice = f" Did you mean {close[0]}?" if close else ""
                message = f"{where} has no {runner.noun} {name}.{advice}"
                return Missing(command[: match.end("name")], name, message, manifests, runner.defined)
        return None

    def missing_in(self, statement: str) -> list[Missing]:
        """Of the commands that one line of Markdown tells its reader to run."""
        if not _PROGRAM.search(statement):
            return []  # so that a Workset seldom has to load the Markdown reader
        named = (
            one.text for one in references_in_prose(statement) if one.form == "command" and not one.hedged
        )
        return [missing for missing in map(self.missing, named) if missing]

    def _defined(self, runner: Runner) -> tuple[list[str], set[str]]:
        if runner not in self._known:
            checkout = self._checkout
            names = {path: path.rpartition("/")[2] for path in (*checkout.files, *checkout.unseen)}
            manifests = [path for path, name in names.items() if re.fullmatch(runner.manifests, name)]
            unseen = len(manifests) > _MOST_MANIFESTS or any(
                re.fullmatch(runner.generators, n) for n in names.values()
            )
            defined = {"%"} if unseen else set()
            for path in manifests[:_MOST_MANIFESTS]:
                source = self._checkout.source(path)
                defined.update(["%"] if source is None else runner.defined(source.decode()))
            self._known[runner] = manifests, defined
        return self._known[runner]
