"""The `memorix` command."""

import io
import logging
import os
import sys
from pathlib import Path

import click

from memorix import __version__
from memorix.surfaces.cli.groups import RootGroup
from memorix.surfaces.cli.options import folder_option
from memorix.surfaces.printing import Guarded


@click.group("memorix", cls=RootGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="memorix %(version)s")
@folder_option
def cli(folder: Path | None) -> None:
    """Project memory for coding agents.

    Memorix keeps claims: short notes about your project, which it checks against the code. Given a task, it
    answers with a Workset: what is known, where to start and how to verify. Run `memorix setup` once in a
    project, and your agents use it by themselves.
    """
    if folder is None and (named := os.environ.get("MEMORIX_PROJECT_ROOT")):
        click.get_current_context().params["folder"] = Path(named)


def main() -> None:
    # The ranker's matrices are tiny, and a pool of BLAS threads would double numpy's start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            setattr(sys, name, Guarded(stream, redacting=name == "stderr"))
    debug = bool(os.environ.get("MEMORIX_DEBUG"))
    logging.basicConfig(level=logging.INFO if debug else logging.WARNING, format="memorix: %(message)s")
    try:
        cli(prog_name="memorix", windows_expand_args=False)
    except Exception as error:
        if debug:
            raise
        from memorix.surfaces.wording.failures import describe

        sys.exit(f"memorix: {describe(error)}")
