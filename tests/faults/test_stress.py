"""The stress benchmark at a small size."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the benchmark forks")


def stress(config, *options):
    command = [sys.executable, "-m", "benchmarks.stress", *options]
    done = subprocess.run(command, cwd=config.rootpath, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_servers_commands_hooks_and_a_worker_that_start_at_once_lose_nothing(pytestconfig):
    options = ("--processes=8", "--claims=3", "--only=empty", "--only=needs-migration")
    results = stress(pytestconfig, *options)
    assert [(one["acknowledged"], one["migrations backed up"]) for one in results] == [(24, 0), (24, 1)]


def test_kills_in_the_middle_of_work_lose_nothing(pytestconfig):
    assert [one["kills"] for one in stress(pytestconfig, "kills", "--kills=2")] == [2] * 9


def test_what_hooks_write_outlasts_damage_a_full_disk_a_locked_folder_and_a_killed_server(pytestconfig):
    results = stress(pytestconfig, "faults", "--faults=2")
    assert [one["times"] for one in results] == [2, 2, 2, 2, 1, 2]
    assert results[0]["lost turns"] < results[0]["turns"] / 4  # from a junk header, and from a file cut short
