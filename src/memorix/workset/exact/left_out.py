"""The code that was not searched, and that a task names by a path, a symbol, a message or a package."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.exact.text import may_define
from memorix.codegraph.files import SKIPPED_FOLDERS, name_reason
from memorix.codegraph.providers.languages import language_role
from memorix.core.text import one_line
from memorix.workset.lines import Caution, Reason
from memorix.workset.quoting import inert, quoted

_PATH = re.compile(r"(?<![\w.@+/\\-])[\w.@+/\\-]{0,300}[./\\][\w@+-]+")
NO_CODE = ("secret", "workspace", "binary", "symlink")
_UNKNOWN = "binary or unknown type"
_REPOSITORIES = ("submodule", "nested repository")
_UNPARSED = ("oversized", "parser crashed")
_SAYS_WHOSE = re.compile(r"(?i)\b(?:vendor|third.?party|bundled|submodule|upstream)")
_REMEDY = " A `!` pattern in memorix.toml's exclude_patterns brings it in."
_MOST_CAUTIONS = 3
_MOST_PARSED = 3
_SECONDS = 0.15


def not_searched(checkout: Checkout, text: str, missing: Sequence[str], has_starts: bool) -> list[Caution]:
    """`missing` are the task's names and quotations that the searched code doesn't have."""
    left_out = checkout.memo.get("left out") or checkout.memo.setdefault("left out", _LeftOut(checkout))
    found = [*left_out.by_path(text), *left_out.holding(missing)] or [*left_out.by_name(text, has_starts)]
    if missing and not (found or has_starts):
        closed = ((path, why) for path, why in checkout.skipped.items() if why in _REPOSITORIES)
        found = [(path, why, f"{one_line(missing[0], 48)} may be in") for path, why in islice(closed, 1)]
    cautions: dict[str, Caution] = {}
    for path, why, what in found:
        if what and checkout.selection.excludes(path):
            path, why = "a file", "excluded"
        said = inert(
            f"{what} {path}, which was not searched: {why}." if what else f"{path} was not searched: {why}."
        )
        first, *briefer = *[said + _REMEDY] * (why == "vendored" and not cautions), said
        if not any(other.startswith(f"{path}/") for other in cautions):
            cautions.setdefault(
                path, Caution("incomplete", first, (*briefer,), reason=Reason("named", "the task names it"))
            )
    return [*cautions.values()][:_MOST_CAUTIONS]


class _LeftOut:
    """Each answer is a path, why it was left out, and any words to put before it."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._why = {path: why for path, why in checkout.skipped.items() if why not in NO_CODE}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """Files, and the folders of which nothing was searched, by their last name."""
        folders: dict[str, str] = {}
        for path, why in self._why.items():
            while why != _UNKNOWN and (path := path.rpartition("/")[0]) and path not in folders:
                folders[path] = why
        for path in self._searched if folders else ():
            while (path := path.rpartition("/")[0]) in folders:
                del folders[path]
        names = defaultdict(list)
        for path in (*self._why, *folders):
            names[path.rpartition("/")[2]].append(path)
        self._why = self._why | folders
        return names

    @cached_property
    def _searched(self) -> list[str]:
        return [*self._checkout.corpus.paths, *self._checkout.corpus.pending]

    def by_path(self, text: str) -> Iterator[tuple[str, str, str]]:
        checkout = self._checkout
        for written in [*dict.fromkeys(_PATH.findall(re.sub(r"https?://\S+", " ", text)))][:100]:
            path = written.replace("\\", "/").removeprefix(f"{checkout.root.as_posix()}/").removeprefix("./")
            module = path.replace(".", "/")  # as an import has it
            for form in (path, *(() if "/" in path else (f"{module}.py", module))):
                name, ending = form.rpartition("/")[2], f"/{form}"
                fitting = [
                    one
                    for one in self._by_name.get(name, ())
                    if f"/{one}".endswith(ending) or ending.endswith(f"/{one}")
                ]
                is_meant = fitting and (
                    form in fitting or not any(f"/{one}".endswith(ending) for one in self._searched)
                )
                if is_meant and (self._why[fitting[0]] != _UNKNOWN or checkout.source(fitting[0])):
                    yield fitting[0], self._why[fitting[0]].replace("binary or ", ""), ""
            if (
                "/" in path
                and path not in checkout.searched
                and path not in self._why
                and (why := self._unlisted(path))
            ):
                yield path, why, ""

    def _unlisted(self, path: str) -> str | None:
        checkout, folder = self._checkout, path
        while folder := folder.rpartition("/")[0]:
            if folder in checkout.skipped:  # a submodule or another repository
                return self._why.get(folder)
        if (cause := checkout.hidden_by(path)) == "sparse checkout":
            return cause
        is_code = language_role(path) == "code" and name_reason(path.rpartition("/")[2]) != "secret"
        return (
            "ignored by git"
            if is_code and path not in checkout.skipped and checkout.is_on_disk(path)
            else None
        )

    @cached_property
    def _code(self) -> list[str]:
        skipped = self._checkout.skipped
        code = [path for path, why in skipped.items() if why not in NO_CODE and language_role(path) == "code"]
        return sorted((path for path in code if ".min." not in path), key=len)

    def holding(self, missing: Sequence[str]) -> Iterator[tuple[str, str, str]]:
        """A quotation counts wherever it is, and a name only where it is defined."""
        checkout, parsed = self._checkout, 0
        sought = {
            text: [text] if " " in text else re.split(r"\.|::|(?<=\w)#|->", text)[-2:] for text in missing
        }
        for path, content in checkout.contents(self._code if sought else (), _SECONDS):
            for text, parts in [*sought.items()]:
                if not all(part.encode(errors="replace") in content for part in parts):
                    continue
                why, is_there = checkout.skipped[path], " " in text
                if (
                    not is_there
                    and parsed < _MOST_PARSED
                    and may_define(content, parts[-1].encode(errors="replace"))
                ):
                    parsed += 1
                    names = (f".{one.name}" for one in checkout.symbols(path))
                    is_there = why in _UNPARSED or any(name.endswith("." + ".".join(parts)) for name in names)
                if is_there:
                    del sought[text]
                    yield (
                        path,
                        why,
                        f"{quoted(one_line(text, 48))} is in" if " " in text else f"{text} is defined in",
                    )

    def by_name(self, text: str, has_starts: bool) -> Iterator[tuple[str, str, str]]:
        """A package's name may be any word, so the task must say whose it is, or have no start."""
        for word in [*dict.fromkeys(re.findall(r"[\w-]{3,}", text[:300]))] if self._why else ():
            for path in (
                one
                for name in (word, word.lower(), f"{word}.py", f"{word}.js")
                for one in self._by_name.get(name, ())
            ):
                is_repository = self._why[path] in _REPOSITORIES
                is_package = is_repository or SKIPPED_FOLDERS.fullmatch(
                    path.rpartition("/")[0].rpartition("/")[2]
                )
                is_meant = (
                    not has_starts or _SAYS_WHOSE.search(text) or (is_repository and not word.isalpha())
                )
                if is_package and is_meant and self._why[path] != _UNKNOWN:
                    yield path, self._why[path], ""
