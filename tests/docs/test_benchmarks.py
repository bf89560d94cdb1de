"""The benchmarks are too slow for CI, but each command that the docs give must load and take its options."""

import argparse
import re
import shlex
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = (page.read_text("utf-8").replace("\\\n", "") for page in sorted(ROOT.glob("docs/benchmarks/*.md")))
COMMANDS = [command for page in PAGES for command in re.findall(r"(?m)^python -m (benchmarks\..*)", page)]
PROGRAMS = dict.fromkeys(("EXE", "PYTHON"), sys.executable)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_a_benchmark_takes_the_options_that_its_page_gives(command, monkeypatch):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser):
        parse(parser)
        sys.exit("parsed")

    module, *words = shlex.split(re.sub(r" > \S+", "", command), comments=True)
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.setattr(sys, "argv", [module, *(PROGRAMS.get(word, word) for word in words)])
    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    with pytest.raises(SystemExit, match="parsed"):
        import_module(module).main()
