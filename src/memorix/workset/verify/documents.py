"""Documentation: the build or lint that covers a page."""

import re

from memorix.codegraph.roles import role_of
from memorix.workset.verify import javascript, python, simple
from memorix.workset.verify.command import Command, folder_of, operand
from memorix.workset.verify.manifests import Manifests

_SUFFIXES = (".md", ".mdx", ".rst", ".adoc")
_SCRIPTS = ("docs:build", "build:docs", "docs-build", "lint:docs", "docs:lint", "lint:md")
_MARKDOWNLINT = (".markdownlint.json", ".markdownlint.jsonc", ".markdownlint.yaml", ".markdownlint.yml")


def is_document(path: str) -> bool:
    return path.endswith(_SUFFIXES) or (path.endswith(".txt") and role_of(path, ()) != "text")


def build(manifests: Manifests, path: str) -> Command | None:
    if (conf := manifests.nearest(path, "conf.py")) and manifests.find(conf, r"(?i)sphinx|^html_theme"):
        pages = folder_of(conf) or "."
        makefile = manifests.nearest(conf, "Makefile")
        # The Makefile knows what to generate first. The root's is for the code.
        if makefile and "/" in makefile and manifests.find(makefile, r"^(?:html|%) *:"):
            words = ("make", "-C", operand(folder_of(makefile)), "html")
            return Command(python.in_environment(manifests, "pyproject.toml", words, "sphinx"), makefile)
        build: tuple[str, ...] = ("sphinx-build", operand(pages), operand(f"{pages}/_build/html"))
        return Command(python.in_environment(manifests, "pyproject.toml", build, "sphinx"), conf)
    if config := manifests.nearest(path, "mkdocs.yml", "mkdocs.yaml"):
        pages = manifests.find(config, r"""^docs_dir: *["']?(?:\./)?([^\s"']+)""") or "docs"
        if operand(path, folder_of(config)).startswith(pages):
            strict = ("--strict",) if manifests.ci_line(r"mkdocs build.*(?:--strict|-s\b)") else ()
            build = ("mkdocs", "build", *strict)
            return Command(python.in_environment(manifests, config, build), config, folder_of(config))
    if book := manifests.nearest(path, "book.toml"):
        return Command(("mdbook", "build", operand(folder_of(book)) or "."), book)
    for package in manifests.above(path, "package.json"):
        for name, line in javascript.scripts(manifests, package).items():
            if name in _SCRIPTS or re.fullmatch(r"(?:vitepress|docusaurus|vuepress) build[\w ./-]*", line):
                return javascript.script(manifests, package, name)
    if path.endswith(".md") and (config := manifests.nearest(path, *_MARKDOWNLINT)):
        folder = folder_of(config)
        return Command(("npx", "markdownlint-cli2"), config, folder, (operand(path, folder),))
    return simple.task(manifests, path, "docs") if re.match(r"docs?/", path) else None
