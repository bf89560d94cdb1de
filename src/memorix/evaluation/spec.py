"""Finds fixtures and reads their `fixture.toml`: a story of commits, notes, edits and tasks."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Discriminator, Field, Tag, ValidationError

from memorix.core.errors import MemorixError
from memorix.core.text import decode

SPEC_NAME = "fixture.toml"
_NAMING_NOTES = (
    "claims",
    "wanted",
    "stale",
    "conflict",
    "doubted",
    "evidence",
    "hides",
    "contradicts",
    "outdates",
    "restores",
)
_PLAINER = {"extra_forbidden": "There is no such key", "string_pattern_mismatch": "It is empty"}


def _inside(path: str) -> str:
    parts = path.replace("\\", "/").lower().split("/")
    if {"", "..", ".git"} & set(parts) or ":" in path:
        raise ValueError("a path must be relative and stay among the repository's files")
    return path


Inside = Annotated[str, AfterValidator(_inside)]
Text = Annotated[str, Field(pattern=r"\S")]
Kind = Literal["coding", "debugging", "onboarding", "refactoring", "release", "non-code"]


class _Strict(BaseModel):
    # A misspelt expectation would otherwise pass for ever.
    model_config = ConfigDict(extra="forbid", frozen=True)


class Commit(_Strict):
    commit: Text
    paths: list[Inside] = ["."]


class Remember(_Strict):
    remember: str
    label: str
    anchors: list[str] = []
    contradicts: list[str] = []


class Change(_Strict):
    """The story says which notes a change makes untrue or true again, so Memorix is not its own judge."""

    outdates: list[str] = []
    restores: list[str] = []


class Edit(Change):
    edit: Inside
    old: str = ""  # if empty, `new` is the whole file
    new: str


class Delete(Change):
    delete: Inside


class TaskStep(_Strict):
    task: Text
    kind: Kind = "coding"
    budget: int = Field(400, gt=0)
    most_tokens: int | None = Field(None, gt=0)
    first: str | None = None
    starts: list[str] = []
    claims: list[str] = []
    wanted: list[str] = []  # counted like `claims`, but a miss is no failure
    stale: list[str] = []
    conflict: list[str] = []
    doubted: list[str] = []
    cautions: list[Literal["stale", "conflict", "incomplete", "provider", "failed_gate"]] | None = None
    evidence: dict[str, str] = {}
    commands: list[str] = []
    snapshot: dict[str, str | bool] = {}
    says: list[str] = []
    hides: list[str] = []
    never_says: list[str] = []


def _kind(step: Any) -> str | None:
    kinds = ("commit", "remember", "edit", "delete", "task")
    return next((kind for kind in kinds if isinstance(step, dict) and kind in step), None)


Step = Annotated[
    Annotated[Commit, Tag("commit")]
    | Annotated[Remember, Tag("remember")]
    | Annotated[Edit, Tag("edit")]
    | Annotated[Delete, Tag("delete")]
    | Annotated[TaskStep, Tag("task")],
    Discriminator(
        _kind,
        custom_error_type="step",
        custom_error_message="A step needs one of commit, remember, edit, delete and task",
    ),
]


class Spec(_Strict):
    about: str = ""
    step: list[Step]


def bundled() -> dict[str, Path]:
    """The fixtures that come with Memorix: inside the package in a wheel, at the root of a checkout."""
    here = Path(__file__).parent
    folder = here / "fixtures" if (here / "fixtures").is_dir() else here.parents[2] / "fixtures"
    found = {spec.parent.name: spec.parent for spec in sorted(folder.glob(f"*/{SPEC_NAME}"))}
    if not found:
        raise MemorixError(f"There are no fixtures in {folder}. Install Memorix again.")
    return found


def locate(name: str) -> list[Path]:
    """A bundled fixture, a fixture's folder or its story, or the fixtures in a folder."""
    known, path = bundled(), Path(name)
    if name in known:
        return [known[name]]
    for specs in ([path] * (path.name == SPEC_NAME), [path / SPEC_NAME], sorted(path.glob(f"*/{SPEC_NAME}"))):
        if found := [spec.parent.resolve() for spec in specs if spec.is_file()]:
            return found
    raise MemorixError(
        f"There is no fixture {name!r}. Name a folder with a {SPEC_NAME}, a folder of such folders,"
        f" or one of: {', '.join(known)}."
    )


def read_spec(fixture: Path) -> Spec:
    path = fixture / SPEC_NAME
    try:
        spec = Spec.model_validate(tomllib.loads(decode(path.read_bytes())))
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise MemorixError(f"Cannot read {path}: {error}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        where = " ".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
        raise MemorixError(f"{path}, {where}: {_PLAINER.get(problem['type'], problem['msg'])}.") from error
    labels: set[str] = set()
    for number, step in enumerate(spec.step, 1):
        if unknown := sorted({label for key in _NAMING_NOTES for label in getattr(step, key, ())} - labels):
            raise MemorixError(f"{path}, step {number}: no earlier note has the label {unknown[0]!r}.")
        if isinstance(step, Remember):
            if step.label in labels:
                raise MemorixError(
                    f"{path}, step {number}: the label {step.label!r} is taken. Choose another."
                )
            labels.add(step.label)
    if not any(isinstance(step, TaskStep) for step in spec.step):
        raise MemorixError(f"{path} checks nothing. Add a step with a task.")
    if not (fixture / "files").is_dir():
        raise MemorixError(f"{fixture} has no folder `files`. Put the repository's files there.")
    return spec
