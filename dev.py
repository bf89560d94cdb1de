"""Sets up .venv from the lock file, then runs one task in it. Needs only Python, pip and git.

python dev.py demo           print a Workset for a small sample project
python dev.py test [ARGS]    run the tests; ARGS go to pytest
python dev.py quick          run the tests marked `quick`, which take about a minute
python dev.py lint           run ruff, mypy and import-linter
python dev.py docs           write the references, the public surface and the manifests from the code
python dev.py package [ARGS] install the wheel elsewhere, and use it with the network off; see --help
python dev.py wheels         check that no common platform needs a compiler to install
python dev.py memorix ARGS   run the memorix command
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")

DEMO = """
import json
import tempfile
from pathlib import Path
from memorix import api, evaluation

talk = (
    "Deliveries keep running into the pool timeout. What can we do?",
    "We could let Pool.acquire grow the pool to 50 connections.",
    "No. Never grow the pool: the mail server bans us above 8 connections.",
    "Understood.",
    "And a retry must wait at most 5 seconds for a connection, then fail.",
    "Noted.",
)
task = "Fix the pool timeout when deliveries retry"
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    data = Path(folder, "data")
    root = evaluation.build_fixture("python", Path(folder, "project"), data)
    about = {"cwd": str(root), "sessionId": "demo", "timestamp": "2025-01-03T15:00:00Z"}
    roles = ["user", "assistant"] * 3
    rows = ({**about, "type": role, "message": {"content": text}} for role, text in zip(roles, talk))
    (transcript := Path(folder, "demo.jsonl")).write_text("\\n".join(map(json.dumps, rows)))
    environ = {"MEMORIX_DATA_DIR": str(data), "MEMORIX_WORKER": "off", "HOME": folder}
    with api.Project(root, environ=environ) as project:
        api.ingest(project, [transcript])
        print(f'$ memorix context "{task}"', api.context(project, task)["prompt"], sep="\\n")
"""


def run(program: str, *args: str, cwd: Path | None = ROOT) -> None:
    if status := subprocess.run([str(BIN / program), *args], cwd=cwd, check=False).returncode:
        sys.exit(status)


def set_up() -> None:
    inputs = b"".join((ROOT / name).read_bytes() for name in ("requirements.lock", "pyproject.toml"))
    wanted = hashlib.sha256(inputs + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / "installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv ...", file=sys.stderr)
    venv.create(VENV, with_pip=True)
    run("python", "-m", "pip", "install", "--quiet", "--requirement", "requirements.lock")
    run("python", "-m", "pip", "install", "--quiet", "--no-deps", "--editable", ".")
    stamp.write_text(wanted)


def main(task: str = "", *args: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an older Python would run)
        sys.exit("Memorix needs Python 3.11 or later.")
    if task not in ("demo", "test", "quick", "lint", "docs", "package", "wheels", "memorix"):
        sys.exit(__doc__)
    set_up()
    if task in ("test", "quick"):  # where PYTHONDONTWRITEBYTECODE is set, each process would compile anew
        run("python", "-m", "compileall", "-q", "src")
    if task == "demo":
        run("python", "-X", "utf8", "-c", DEMO)
    elif task == "test":
        run("python", "-m", "pytest", "-n", "auto", *args)
    elif task == "quick":
        run("python", "-m", "pytest", "-n", "auto", "-m", "quick", *args)
    elif task == "lint":
        run("ruff", "check", ".")
        run("ruff", "format", "--check", ".")
        run("mypy")
        run("lint-imports")
    elif task == "docs":
        run("python", "docs/generate.py")
        run("python", "scripts/pin.py")
    elif task == "package":
        run("python", str(ROOT / "scripts/check_install.py"), *args, cwd=None)
    elif task == "wheels":
        run("python", "scripts/check_wheels.py")
    else:
        run("memorix", *args, cwd=None)


if __name__ == "__main__":
    main(*sys.argv[1:])
