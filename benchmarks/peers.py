"""Memorix and its peers behind one interface: index, answer a task, catch up with changed files."""

import json
import sys
import time
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self

from benchmarks.peers_processes import Conversation, Cost, Sandbox

_DRIVER = str(Path(__file__).with_name("peers_driver.py"))
_MEMORIX = (sys.executable, "-P", "-m", "memorix")
_LONGEST_SCAN = 1800


class Answer(NamedTuple):
    seconds: float
    text: str


class Tool:
    """Its server runs inside a `with`."""

    process: Conversation

    def __init__(self, name: str, sandbox: Sandbox, indexing: list[str], serving: list[str]) -> None:
        self.name, self.sandbox, self._indexing, self._serving = name, sandbox, indexing, serving

    def index(self) -> Cost:
        return self.sandbox.run(self._indexing)

    def ask(self, task: str) -> Answer:
        raise NotImplementedError

    def catch_up(self, task: str) -> tuple[float, float]:
        """After a change: the seconds to the first answer, and to one that has seen all of the change."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        self.process = Conversation(self.sandbox, self._serving)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.close()


class Library(Tool):
    """Timed inside its own process, so it pays for no transport."""

    def __init__(self, name: str, sandbox: Sandbox, python: str, driver: str) -> None:
        command = [python, "-P", _DRIVER, driver]
        super().__init__(name, sandbox, command, command)

    def ask(self, task: str | None) -> Answer:
        self.process.send(task)
        return Answer(**self.process.receive())

    def catch_up(self, task: str) -> tuple[float, float]:
        seconds = self.ask(None).seconds + self.ask(task).seconds
        return seconds, seconds


class _McpServer(Tool):
    """Timed from writing a request to having parsed its reply."""

    def __enter__(self) -> Self:
        started = time.perf_counter()
        super().__enter__()
        self._ids = count(1)
        client = {"name": "speed-benchmark", "version": "1"}
        self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.process.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self._request("tools/list")
        self.handshake_seconds = time.perf_counter() - started
        return self

    def _request(self, method: str, **params: object) -> dict[str, Any]:
        number = next(self._ids)
        self.process.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        while (reply := self.process.receive()).get("id") != number or "method" in reply:
            pass
        if "error" in reply or reply["result"].get("isError"):
            raise SystemExit(f"{self.name} refused {method}: {reply}")
        return reply["result"]

    def _call(self, tool: str, **arguments: str) -> Answer:
        started = time.perf_counter()
        result = self._request("tools/call", name=tool, arguments=arguments)
        return Answer(time.perf_counter() - started, result["content"][0]["text"])


class Memorix(_McpServer):
    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__("Memorix", sandbox, [*_MEMORIX, "index"], [*_MEMORIX, "serve"])

    def ingest(self) -> None:
        self.sandbox.run([*_MEMORIX, "knowledge", "ingest"])

    def ask(self, task: str) -> Answer:
        return self._call("memorix_project_context", task=task)

    def catch_up(self, task: str) -> tuple[float, float]:
        started, first = time.perf_counter(), None
        while (now := time.perf_counter()) < started + _LONGEST_SCAN:
            answer = self._call("memorix_project_context", task=task, format="json")
            first = first or answer.seconds
            if not json.loads(answer.text)["snapshot"]["completeness"]["pending"]:
                return first, now - started + answer.seconds
            time.sleep(0.25 + (now - started) / 4)  # each call takes time from the worker
        raise SystemExit(f"Memorix's worker did not finish its scan in {_LONGEST_SCAN} s.")


class CodeGraph(_McpServer):
    _LONGEST_QUERY = 10_000  # it refuses more

    def __init__(self, sandbox: Sandbox, executable: str) -> None:
        # Its watcher syncs after a delay of its own choosing; `sync` does the same work at once.
        serving = [executable, "serve", "--mcp", "--no-watch"]
        super().__init__("CodeGraph", sandbox, [executable, "init", "."], serving)

    def ask(self, task: str) -> Answer:
        return self._call("codegraph_explore", query=task[: self._LONGEST_QUERY])

    def catch_up(self, task: str) -> tuple[float, float]:
        seconds = self.sandbox.run([self._serving[0], "sync"]).seconds + self.ask(task).seconds
        return seconds, seconds
