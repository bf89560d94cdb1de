"""What a file is for, judged by its path."""

import re
from collections.abc import Container
from typing import Literal

from memorix.codegraph.providers import LANGUAGES, language_of

Role = Literal["source", "test", "test data", "example", "doc", "config", "text"]

_TEST_NAME = re.compile(
    r"^(?:tests?|unittest)(?:_.*)?\.|[._-](?:tests?|spec|unittest)(?:-d)?\.\w+$|[a-z0-9](?:Tests?|TestCase|Spec|IT)\.\w+$"
    r"|^spec_(?!helper).*\.rb$|^Test[A-Z].*\.(?:java|kt|cs)$"
)
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:(?P<library>test|testing)|tests(?:-\w+)?|Tests|__tests__|spec|e2e|[\w.]+[.-][Tt]ests?|testdata|__mocks__"
    r"|(?:android|common|jvm)Test)(?=/)"
)
_EXAMPLE_FOLDER = re.compile(
    r"(?:^|/)(?:examples?|samples?|demos?|benchmarks?|benches|tutorials?|galleries)/|^docs?/"
)
_PROSE = re.compile(r"\.txt$|(?:^|/)[A-Z]+$")
_NOT_PROSE = re.compile(r"(?:requirements|constraints|CMakeLists)[^/]*$|requirements/")


def role_of(path: str, files: Container[str]) -> Role:
    language = language_of(path)
    kind = LANGUAGES[language].role if language else "text"
    if kind == "code" and _TEST_NAME.search(path.rpartition("/")[2]):
        return "test"
    for folder in _TEST_FOLDER.finditer(path):
        # Inside a Python package, `test` and `testing` are what it offers to its users' tests.
        if not (folder["library"] and f"{path[: folder.start()]}/__init__.py" in files):
            # Rust, and JavaScript by habit, run whatever is in the folder.
            return "test" if language in ("rust", "javascript") and "fixture" not in path else "test data"
    if kind == "code":
        return "example" if _EXAMPLE_FOLDER.search(path) else "source"
    if kind == "document" or (_PROSE.search(path) and not _NOT_PROSE.search(path)):
        return "doc"
    return "config" if kind == "config" else "text"
