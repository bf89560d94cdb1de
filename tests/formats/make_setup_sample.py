"""Adds to a sample what `setup` writes for every client: python make_setup_sample.py NAME FOLDER

It uses only the command, so an earlier release's Python can run it. `make_sample.py` calls it.
"""

import json
import os
import subprocess
import sys
from hashlib import sha256
from importlib import metadata
from pathlib import Path

AGENTS = "claude,codex,cursor,windsurf,copilot,gemini,opencode"
OWN = {
    "agents/.mcp.json": '{\n\t"mcpServers": {\n\t\t"other": {"command": "other"}\n\t}\n}\n',
    "agents/.codex/config.toml": '# Ours.\nmodel = "small"\n',
    "agents/opencode.jsonc": '{\n  // Ours.\n  "theme": "dark",\n}\n',
    "agents/AGENTS.md": "# Rules\n\nMoney is in cents.",
    "user/.claude/settings.json": '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say"}]}]}}',
}


def files_in(work):
    found = (path for top in ("agents", "user") for path in sorted((work / top).rglob("*")) if path.is_file())
    named = {path.relative_to(work).as_posix(): path for path in found if ".git" not in path.parts}
    return {name: path.read_bytes().decode() for name, path in named.items()}


def lay_out(work, files):
    for name, text in files.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_bytes(text.encode())


def receipt_of(file, data):
    return data / "setup" / f"{file.name.lstrip('.')}-{sha256(bytes(file)).hexdigest()[:16]}" / "receipt.json"


def make_setup_sample(name, folder):
    work, data = Path(folder), Path(folder, "setup-data")
    lay_out(work, OWN)
    # As `pipx install` leaves it, so that no file names the environment.
    script = next(file.locate() for file in metadata.files("memorix-mcp") if file.name == "memorix")
    (work / "bin").mkdir()
    (work / "bin/memorix").symlink_to(script)
    env = {"HOME": str(work / "user"), "PATH": f"{work}/bin:{os.defpath}", "MEMORIX_DATA_DIR": str(data)}
    setup = [sys.executable, "-m", "memorix", "setup", "--no-verify", "--agent", AGENTS]
    for command in (["git", "init", "-q"], setup, [*setup, "--global"]):
        subprocess.run(
            command,
            cwd=work / "agents",
            env={**env, "MEMORIX_WORKER": "off"},
            check=True,
            capture_output=True,
        )
    written = files_in(work)
    receipts = {file: receipt_of(work / file, data).read_text() for file in written}
    with (Path(__file__).parent / "samples" / name / "setup.json").open("x") as sample:
        json.dump({"folder": folder, "before": OWN, "after": written, "receipts": receipts}, sample, indent=1)
        sample.write("\n")


if __name__ == "__main__":
    make_setup_sample(*sys.argv[1:])
