import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

POOL = """
    def acquire(pool):
        return pool.take(timeout_seconds={})
"""
LIMITS = """
    def acquire(pool):
        return pool.take(timeout_seconds=60)


    def drain(pool):
        return pool.close_every_connection()
"""


def benchmark(*args):
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-m", *map(str, args)], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture
def log(make_repo, tmp_path):
    repo = make_repo({"pool.py": POOL.format(5), "mail.py": "def send(to):\n    return to\n"})
    repo.commit("Wait half a minute to acquire", {"pool.py": POOL.format(30)})
    repo.commit("Wait a whole minute to acquire", {"pool.py": POOL.format(60)})
    repo.commit("Let acquire wait in a new home", {"pool.py": None, "limits.py": LIMITS})
    repo.commit("Dunning letters are throttled", {"mail.py": "def send(to):\n    return queued_up(to)\n"})
    repo.commit("Make acquire wait, whole minute or not", {"limits.py": LIMITS.replace("close", "shut")})
    benchmark("benchmarks.replay", repo.root, "--work", tmp_path / "work")
    return tmp_path / "work" / f"{repo.root.name}.jsonl"


def test_a_replay_knows_no_future_and_judges_notes_by_their_lines(log, tmp_path):
    first, _, third, unheard_of, last = map(json.loads, log.read_text().splitlines())
    assert (first["notes"], first["files"], first["symbols"]) == (0, ["pool.py"], ["pool.py::acquire"])
    # Only the commit's own message ties these words to the file.
    assert all(not way["starts"] for way in unheard_of["with history"].values())
    told = {way: sorted(found["told"]) for way, found in third["with history"].items()}
    assert (told["memories"], told["workset"], told["control"]) == ([0, 1], [1], [])
    # The second note's line has moved to another file, and the first one's is still gone.
    assert sorted(last["with history"]["memories"]["told"]) == [0, 1, 1]

    benchmark("benchmarks.replay_report", log, "--plot", tmp_path / "plot.svg")
    assert "memories alone" in "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
