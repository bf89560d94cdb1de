"""Whether Jest or Vitest finds a file. Given one that it doesn't, it fails with no test run.

Their settings are programs, so only lists of plain strings are read. What can't be read rules nothing out.
"""

import posixpath
import re
from collections.abc import Sequence

from memorix.workset.verify.command import folder_of, within
from memorix.workset.verify.manifests import Manifests

_SETTINGS = {"jest": ("jest.config.*",), "vitest": ("vitest.workspace.*", "vitest.config.*", "vite.config.*")}
_DEFAULTS = {
    "jest": r"/__tests__/|[./](?:test|spec)\.[cm]?[jt]sx?$",
    "vitest": r"\.(?:test|spec)\.[cm]?[jt]sx?$",
}
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_GLOB_PARTS = {
    "**/": "(?:.*/)?",
    "**": ".*",
    "*": "[^/]*",
    "?": "[^/]",
    "{": "(?:",
    "}": ")",
    ",": "|",
    "|": "|",
}


def finds(manifests: Manifests, package: str, words: Sequence[str], path: str) -> bool:
    """`words` are a call of some runner in the folder of `package`."""
    runner = next((word for word in words if word in _SETTINGS), "")
    if not runner or any(re.match(r"--(?:root|dir|project|test[MRP])", word) for word in words):
        return True
    named = re.search(r"(?:--config|-c)[= ](?:\./)?(\S+)", " ".join(words))
    file = posixpath.join(folder_of(package), named[1]) if named else _file(manifests, package, runner)
    has_another_root = manifests.find(file, r"""\b(?:rootDir|root|dir)["']? *:""")
    if has_another_root or has_projects(manifests, package, runner):
        return True
    own = "/" + within(folder_of(package), path)

    def matches(key: str, is_glob: bool = True) -> bool | None:
        patterns = manifests.read(file, _listed, key)
        return None if patterns is None else _matches(patterns, own, is_glob)

    if runner == "vitest":
        is_out, taken = matches("exclude"), [matches("include")]
    else:
        roots = [f"{root}/**" for root in manifests.read(file, _listed, "roots") or "."]
        is_out = matches("testPathIgnorePatterns", False) or not _matches(roots, own)
        taken = [matches("testMatch"), matches("testRegex", False)]
    if is_out or taken.count(None) < len(taken):
        return not is_out and any(taken)
    may_be_set = manifests.find(
        file, r"\b(?:include|testMatch|testRegex|preset|require|mergeConfig)\b|\.\.\.\w|from ['\"]\."
    )
    return bool(re.search(_DEFAULTS[runner], own) or may_be_set or not manifests.has(file))


def has_projects(manifests: Manifests, package: str, runner: str) -> bool:
    file = _file(manifests, package, runner) if runner in _SETTINGS else ""
    return ".workspace." in file or bool(manifests.find(file, r"""\b(?:projects|workspace)["']? *: *\["""))


def _file(manifests: Manifests, package: str, runner: str) -> str:
    files = (file for name in _SETTINGS[runner] for file in manifests.matching(folder_of(package), name))
    return next(files, package)


def _listed(text: str, key: str) -> list[str] | None:
    """None unless the key is set once, to a string or a list of nothing but strings."""
    text = re.sub(rf"({_STRING})|//.*|/\*(?s:.*?)\*/", lambda found: found[1] or "", text[:50_000])
    if key in ("include", "exclude"):
        text = _test_table(text).replace("...configDefaults.exclude", "")
    values = re.findall(rf"""\b{key}["']? *:\s*({_STRING}|\[(?:{_STRING}|[\s,])*+\]|)""", text)
    if len(values) != 1 or not values[0]:
        return None
    return [re.sub(r"\\(.)", r"\1", one[1:-1]) for one in re.findall(_STRING, values[0])]


def _test_table(text: str) -> str:
    """Vitest's own keys. Plugins and inner tables such as `coverage` have keys of the same names."""
    kept, depth = "", 0
    for token in re.findall(rf"{_STRING}|[\s\S]", [*re.split(r"\btest *: *\{", text, maxsplit=1), ""][1]):
        depth += (token == "{") - (token == "}")
        if depth < 0:
            break
        kept += token * (not depth)
    return kept


def _matches(patterns: Sequence[str], path: str, is_glob: bool = True) -> bool | None:
    """The last pattern that fits decides. None if one is beyond us."""
    found = False
    for pattern in patterns:
        is_negated = is_glob and pattern.startswith("!")
        regex = _of_glob(pattern[is_negated:]) if is_glob else pattern.replace("<rootDir>", "^")
        # A repeated group can take for ever to match.
        if len(regex) > 300 or regex.count("*") + regex.count("+") > 6 or re.search(r"\)[+*{]|\\!", regex):
            return None
        try:
            found = not is_negated if re.search(regex, path) else found
        except re.error:
            return None
    return found


def _of_glob(pattern: str) -> str:
    def part(found: re.Match[str]) -> str:
        if found[2]:  # `?(a|b)`; `+(a|b)` is taken for one of them
            return f"(?:{_of_glob(found[2])[2:-1]})" + "?" * (found[1] in ("?", "*"))
        literal = found[0] if found[0].startswith("[") else re.escape(found[0]).replace("!", r"\!")
        return _GLOB_PARTS.get(found[0], literal)

    pattern = re.sub(r"^(?:<rootDir>/?|\./|/)+", "", pattern).replace("//", "/")
    return "^/" + re.sub(r"([?*+@]?(?=\())\(([^()]*)\)|\*\*/?|\[[^\]]+\]|.", part, pattern) + "$"
