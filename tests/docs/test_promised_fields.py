"""Each JSON field that docs/reference/python-and-json.md promises is printed."""

import re
from pathlib import Path

PROMISE = Path(__file__).parents[2] / "docs/reference/python-and-json.md"


def fields(value, path=""):
    if isinstance(value, list):
        return {field for item in value for field in fields(item, path)}
    pairs = value.items() if isinstance(value, dict) else ()
    return {field for key, inner in pairs for field in (path + key, *fields(inner, f"{path}{key}."))}


def test_every_promised_field_is_printed(new_sample):
    sample = new_sample()
    sample.git("mv", "src/retry.py", "src/delays.py")
    sample.write({"docs/knowledge/pages/a.md": "---\nid: a\ntitle: A\n---\n[Gone](gone.md)\n"})
    tasks = ("Fix the bug in Pool.acquire", "When do sessions expire?", "What did we decide about checkout?")
    tasks += ("Who uses Pool?",)
    printed = {
        "context": [sample.json("context", task) for task in tasks],
        "search": sample.json("search", "Pool.acquire"),
        "remember": sample.json("remember", "Refunds take three days."),
        **{command: sample.json(*command.split()) for command in ("check", "knowledge lint", "doctor")},
    }
    for n in range(4):
        sample.write({"src/delays.py": f"DELAY = {n}", "CHANGES.md": f"Fixed {n}."})
        sample.git("add", "src", "CHANGES.md")
        sample.git("commit", "-qm", "Fix the delay")
    sample.write({"src/delays.py": "DELAY = 1 if fast else 9"})
    printed["context"].append(sample.json("context", "review my uncommitted changes"))
    rows = re.findall(
        r"(?m)^\| (`.*?) \| (.*) \|$",
        PROMISE.read_text("utf-8").partition("## JSON")[2].partition("\n## ")[0],
    )
    assert rows
    for commands, promised in rows:
        for command in re.findall("`(.+?)`", commands):
            assert set(re.findall("`(.+?)`", promised)) - fields(printed[command]) == set(), command
