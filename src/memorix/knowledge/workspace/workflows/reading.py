"""A workflow's file into a `Workflow`, with what is wrong in it and how to mend that."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from memorix.core import markdown
from memorix.core.limits import MOST_WORKFLOW_ITEMS
from memorix.core.text import nearest, one_line
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.markdown_files import plain_key
from memorix.knowledge.workspace.workflows.workflow import LENSES, STATUSES, Phase, Problem, Workflow, slug

# A field, and the keys that give it. The first is the one that we write; case, `_` and `-` don't matter.
LISTS = {
    "triggers": ("triggers",),
    "lenses": ("taskLenses", "lenses"),
    "assumptions": ("assumptions",),
    "context": ("requiredContext",),
    "guardrails": ("guardrails",),
    "tools": ("allowedTools",),
    "outputs": ("expectedOutputs", "outputs"),
    "final_gates": ("verificationGates", "gates"),
    "claims": ("claimIds",),
    "evidence": ("evidenceRefs",),
    "code": ("codeRefs",),
    "agents": ("compatibleAgents", "allowedAgents", "adapters"),
}
_KEYS = {
    **{name: (name,) for name in ("id", "title", "description", "status", "version", "phases")},
    **LISTS,
}
_PHASE_KEYS = {
    **{name: (name,) for name in ("id", "title", "instructions", "branches")},
    "outputs": LISTS["outputs"],
    "gates": LISTS["final_gates"],
}
_LISTS_OF_WORDS = ("triggers", "lenses", "agents", "claims")  # where `a, b` without brackets is two
_LONGEST_ID = 100


def read_workflow(name: str, text: str) -> tuple[Workflow | None, list[Problem]]:
    """There is no workflow if one of the problems is an error."""
    try:
        reader = _Reader(name, markdown_files.parse(text))
    except markdown_files.Malformed as error:
        return None, [malformed(name, error)]
    workflow = reader.workflow()
    return None if any(problem.is_error for problem in reader.problems) else workflow, reader.problems


def malformed(name: str, error: markdown_files.Malformed) -> Problem:
    return Problem("malformed-frontmatter", name, error.line, error.problem, error.fix)


def written_key(keys: Iterable[str], field: str) -> str:
    """How a file spells the key of one of `LISTS`, or how we would."""
    wanted = {plain_key(key) for key in LISTS[field]}
    return next((key for key in keys if plain_key(key) in wanted), LISTS[field][0])


class _Reader:
    def __init__(self, name: str, document: markdown_files.Document) -> None:
        self.name = name
        self.document = document
        self.problems: list[Problem] = []

    def workflow(self) -> Workflow:
        given = self._fields(self.document.meta, _KEYS, None)
        id_, title, status, version, description = (
            self._text(*given[field]) for field in ("id", "title", "status", "version", "description")
        )
        stem = self.name.rpartition("/")[2].rpartition(".")[0]
        for key, value, example in (("id", id_, slug(stem)), ("title", title, "What it is for")):
            if not value and not given[key][1]:
                fix = f"Put `{key}: {example}` in the frontmatter, between two lines of `---`."
                self._say(given[key][0], f"The workflow has no {key}.", fix, rule="malformed-frontmatter")
        if len(id_) > _LONGEST_ID:
            self._say(given["id"][0], f"The id is over {_LONGEST_ID} characters long.", "Shorten it.")
        if status and status.lower() not in STATUSES:
            self._say(given["status"][0], f"{status[:40]!r} is no status.", _choose(status, STATUSES))
        lists: dict[str, Any] = {
            field: self._list(*given[field], split=field in _LISTS_OF_WORDS) for field in LISTS
        }
        lists["lenses"] = tuple(plain_key(lens) for lens in lists["lenses"])
        for lens in lists["lenses"]:
            if lens not in LENSES:
                problem = f"{lens[:40]!r} is no lens, so it selects nothing."
                self._say(given["lenses"][0], problem, _choose(lens, LENSES), is_error=False)
        phases, notes = self._phases(*given["phases"])
        return Workflow(
            self.name,
            id_,
            title,
            description,
            status.lower() or "active",
            version or "1",
            phases=phases or (Phase("steps", title, notes),),
            notes=notes if phases else "",
            **lists,
        )

    def _fields(
        self, meta: Mapping[str, Any], keys: Mapping[str, tuple[str, ...]], within: str | None
    ) -> dict[str, tuple[str, Any]]:
        """Each field's key as written, and its value. Others' keys, such as Obsidian's, are let be."""
        fields = {plain_key(key): field for field, spellings in keys.items() for key in spellings}
        found: dict[str, tuple[str, Any]] = {}
        for key, value in meta.items():
            place = f"{within}: {key}" if within else key
            if (field := fields.get(plain_key(key))) in found:
                self._say(place, f"`{key}` repeats `{found[field][0]}`.", "Keep one of them.")
            elif field:
                found[field] = place, value
            elif close := nearest(plain_key(key), fields, likeness=0.8):
                fix = f"Did you mean `{keys[fields[close[0]]][0]}`?"
                self._say(place, f"The key `{key}` is ignored.", fix, is_error=False)
        return {field: found.get(field, (within or field, None)) for field in keys}

    def _text(self, key: str, value: Any) -> str:
        if isinstance(value, str) or not value:
            return one_line(value or "")
        self._say(key, f"`{key}` is a list or a set of keys.", "Make it one line of text, in quotes.")
        return ""

    def _list(self, key: str, value: Any, split: bool = False) -> tuple[str, ...]:
        if isinstance(value, str):
            value = [] if value in ("null", "~") else value.split(",") if split else [value]
        items = value if isinstance(value, list) else [value] if value else []
        if len(items) > MOST_WORKFLOW_ITEMS:
            self._say(key, f"`{key}` has over {MOST_WORKFLOW_ITEMS} items.", "Split the workflow.")
        texts = []
        for item in items[:MOST_WORKFLOW_ITEMS]:
            if isinstance(item, dict) and [type(part) for part in item.values()] == [str]:
                item = ": ".join(*item.items())  # `- Tests: pytest` is a sentence to the one who wrote it
            if isinstance(item, str):
                texts.append(one_line(item))
            else:
                self._say(key, f"An item of `{key}` is not text.", "Write each as one line, in quotes.")
                break
        return tuple(filter(None, texts))

    def _phases(self, key: str, value: Any) -> tuple[tuple[Phase, ...], str]:
        """The phases, and the rest of the body."""
        preamble, sections = _sections(self.document.body)
        if not value:
            ids = [slug(title) for title, _ in sections]
            phases = [
                Phase(f"{id_}-{at + 1}" if id_ in ids[:at] else id_, *section)
                for at, (id_, section) in enumerate(zip(ids, sections, strict=True))
            ]
            return tuple(phases), preamble
        if not isinstance(value, list) or len(value) > MOST_WORKFLOW_ITEMS:
            fix = "Start each phase with `- title:`, or remove the key to make each `##` heading a phase."
            self._say(key, f"`{key}` is not a list of at most {MOST_WORKFLOW_ITEMS} phases.", fix)
            return (), preamble
        phases = []
        jumps: list[tuple[str, str]] = []
        for number, item in enumerate(value, 1):
            place = f"{key}: {number}"
            phase = self._phase(place, item, jumps)
            if phase.id and any(phase.id == earlier.id for earlier in phases):
                self._say(place, f"Two phases have the id {phase.id!r}.", "Give each an `id` of its own.")
            own = next((one for one in sections if slug(one[0]) in (phase.id, slug(phase.title))), None)
            if own and (not phase.instructions or own[1] == phase.instructions):
                phase = phase._replace(instructions=own[1])
                sections.remove(own)
            phases.append(phase)
        ids = [phase.id for phase in phases]
        for place, target in jumps:
            if target not in ids:
                self._say(
                    place, f"A branch goes to {target[:40]!r}, which is no phase.", _choose(target, ids)
                )
        rest = (f"## {title}\n\n{text}" for title, text in sections)
        return tuple(phases), "\n\n".join((preamble, *rest)).strip()

    def _phase(self, place: str, item: Any, jumps: list[tuple[str, str]]) -> Phase:
        given = self._fields(item if isinstance(item, dict) else {"title": item}, _PHASE_KEYS, place)
        id_, title = self._text(*given["id"]), self._text(*given["title"])
        if not (id_ or title):
            self._say(place, f"Phase {place.rpartition(' ')[2]} has no title.", "Give it a `title`.")
        key, branches = given["branches"]
        branches = list(branches) if isinstance(branches, list) else [branches] if branches else []
        for at, branch in enumerate(branches):
            if isinstance(branch, dict) and branch.keys() == {"when", "goto"}:
                when, target = self._text(key, branch["when"]), self._text(key, branch["goto"])
                jumps.append((place, target))
                branches[at] = f"If {when.rstrip('.')}, go to `{target}`."
        steps = given["instructions"][1]
        if not isinstance(steps, str):
            steps = "\n".join(f"- {step}" for step in self._list(*given["instructions"]))
        return Phase(
            id_ or (title and slug(title)),
            title or id_,
            steps.strip(),
            self._list(key, branches),
            self._list(*given["outputs"]),
            self._list(*given["gates"]),
        )

    def _say(
        self, place: str, message: str, fix: str, is_error: bool = True, rule: str = "invalid-workflow"
    ) -> None:
        """`place` is a key, or `phases: 2` and so on down."""
        key, *below = place.split(": ")
        line = self.document.line_of(key)
        if below and below[0].isdecimal():
            rows = self.document.text.split("\n")[line : self.document.body_line]
            dashes = [(at, row.index("-")) for at, row in enumerate(rows, 1) if re.match(r" *- ", row)]
            items = [at for at, indent in dashes if indent == dashes[0][1]]
            line += next(iter(items[int(below[0]) - 1 :]), 0)
        message = message.replace(f"`{place}`", f"`{below[-1]}`") if below else message
        self.problems.append(Problem(rule, self.name, line, one_line(message), one_line(fix), is_error))


def _choose(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    close = nearest(word.lower(), known)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(known)}."


def _sections(body: str) -> tuple[str, list[tuple[str, str]]]:
    """What precedes the first `##` heading, without the page's title, and each heading with its text."""
    lines = body.split("\n")
    # A line of dashes under a step is meant as a rule, though Markdown makes a heading of it.
    heads = [one for one in markdown.blocks(body).headings if one.level == 2 and one.end == one.start + 1]
    ends = [*(head.start for head in heads), len(lines)]
    sections = [
        (one_line(head.title) or "Step", "\n".join(lines[head.end : end]).strip())
        for head, end in zip(heads, ends[1:], strict=True)
    ]
    return re.sub(r"\A#[ \xa0].*", "", "\n".join(lines[: ends[0]]).strip()).strip(), sections
