"""A worker that a server starts for a hook finds the transcripts that the hook's variables point to."""

import os
from unittest.mock import Mock

from memorix.jobs import queue


def test_a_worker_has_the_variables_of_the_one_who_asked(make_repo, open_project, monkeypatch):
    project = open_project(make_repo({"app.py": "LIMIT = 1\n"}))
    monkeypatch.setattr(queue, "subprocess", launching := Mock(spec=["Popen", "DEVNULL"]))
    project.environ = {**os.environ, "MEMORIX_WORKER": "on", "CODEX_HOME": "/elsewhere"}
    project.signal("index_behind")
    assert {call.kwargs["env"]["CODEX_HOME"] for call in launching.Popen.call_args_list} == {"/elsewhere"}
