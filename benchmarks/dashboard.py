"""Is the dashboard quick with a large ledger?

    python -m benchmarks.dashboard CASES --repos DIR --work DIR [--claims 100000] [--back 0 300] [--routes]

Two ledgers, of 100 claims and of many, are filled as in `claims_scale`, and each gets a private wiki. The
checkout is then moved back by some commits, so that many anchored files differ from what the claims were tied
to. The first view is opened in Chromium, from a new server each time. It needs Linux, for the CPU time.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from benchmarks.cases import Workbench, last_cases, one_repository_parser
from benchmarks.claims_scale import FEW, fill, notes
from memorix import api
from memorix.knowledge.claims.events import IMPORT
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.sources import Cited, observation
from memorix.surfaces.dashboard.operations import OPERATIONS
from memorix.surfaces.dashboard.server import TOKEN_HEADER, serve_in_background

_IMPORTED = 10_000  # the other claims take their anchors from these, since binding one is most of an import


def multiply(project: api.Project, wanted: int, lines: Iterator[str]) -> None:
    memory, bound = project.memory, {}
    for claim in islice(memory.live(), _IMPORTED if memory.count < wanted else 0):
        bound |= {anchor.spec: anchor.to_json() for anchor in claim.anchors if not anchor.found}
    said = (
        note for note in map(json.loads, islice(lines, 3 * memory.count, None)) if note["anchors"][0] in bound
    )

    def store(recorder: Recorder) -> None:
        for note in islice(said, min(missing, 5000)):
            stated = {**note, "anchors": [bound[note["anchors"][0]]]}
            recorder.event("asserted", None, [Cited(observation(note["text"], "notes.jsonl#"))], set=stated)

    while (missing := wanted - memory.count) > 0:
        memory.write("project", IMPORT, store)
        print(f"{memory.count:,} claims, after {time.process_time():.0f} s of CPU", flush=True)


def first_view(browser: Any, root: Path, data: Path) -> tuple[float, float, str]:
    """From the address to the last region and badge: seconds, those of CPU, and what it counts."""
    command = [sys.executable, "-m", "memorix", "dashboard", "--port", "0", "--no-open"]
    environment = {**os.environ, "MEMORIX_DATA_DIR": str(data)}
    with subprocess.Popen(
        command, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:

        def spent() -> float:
            fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
            return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")  # with git's

        assert server.stdout
        url, page = server.stdout.readline().strip(), browser.new_page()
        page.set_default_timeout(600_000)
        page.goto(f"{url.partition('?')[0]}static/icon.svg")  # by now the server has started
        start, before = time.perf_counter(), spent()
        with page.expect_request_finished(lambda request: "/api/review" in request.url):
            page.goto(url)
        page.locator(".stats").wait_for()
        page.locator("[aria-busy=true]").first.wait_for(state="detached")
        measured = time.perf_counter() - start, spent() - before, page.locator(".tally").inner_text()
        page.close()
        server.terminate()
    return measured


def compare_first_views(places: dict[int, tuple[Path, Path]], runs: int) -> None:
    """They take turns, so that both meet the same load."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rounds = [[first_view(browser, *place) for place in places.values()] for _ in range(1 + runs)]
    print("| Claims | First time: wall | CPU | Later: wall | CPU | It counts |\n" + "| --- " * 6 + "|")
    for count, (first, *later) in zip(places, zip(*rounds, strict=True), strict=True):
        times = [*first[:2], *(statistics.median(run[part] for run in later) for part in (0, 1))]
        print(f"| {count:,} | {' | '.join(f'{one:.2f}' for one in times)} | {later[-1][2]} |", flush=True)


class Page:
    def __init__(self, url: str) -> None:
        self._address = urlsplit(url).netloc
        (self._token,) = parse_qs(urlsplit(url).query)["token"]

    def _ask(self, method: str, path: str, body: str | None = None) -> str:
        connection = HTTPConnection(self._address)
        try:
            connection.request(method, path, body, {TOKEN_HEADER: self._token})
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        if response.status != 200:
            raise SystemExit(f"{path}: {text}")
        return text

    def call(self, route: str, **given: Any) -> Any:
        if OPERATIONS[route].method == "GET":
            return json.loads(self._ask("GET", f"/api/{route}?{urlencode(given)}"))
        return json.loads(self._ask("POST", f"/api/{route}", json.dumps(given)))

    def measure(self, label: str, route: str, repeats: int = 5, **given: Any) -> Any:
        wall, cpu = [], []
        for _ in range(1 + repeats):
            start, start_cpu = time.perf_counter(), time.process_time()
            answer = self.call(route, **given)
            wall.append((time.perf_counter() - start) * 1000)
            cpu.append((time.process_time() - start_cpu) * 1000)
        later = (f"{statistics.median(times[1:]):,.0f}" if repeats else "" for times in (cpu, wall))
        print(f"| {label} | {cpu[0]:,.0f} | {' | '.join(later)} |", flush=True)
        return answer


def measure_all(page: Page, task: str) -> None:
    print("| Route | First call, CPU | Later calls, CPU | Later calls, wall |\n| --- | --- | --- | --- |")
    page.measure("A look for changes", "pulse")
    page.measure("Overview: badges", "attention")
    page.measure("Overview: claims over time", "timeline")
    root = page.measure("Overview: map", "repository")
    folder = root["parts"][0]["parts"][0]["path"]
    page.measure("Overview: map of the fullest folder", "repository", path=folder)
    page.measure("Workset: preview", "explain", task=task)
    page.measure("Workset: recently served", "served")
    total = page.measure("Claims: first page", "claims")["total"]
    page.measure("Claims: last page", "claims", offset=total - 25)
    page.measure("Claims: a common word", "claims", query="field")
    page.measure("Claims: three words", "claims", query="query set filter")
    page.measure("Claims: half a word", "claims", query="migrati")
    page.measure("Claims: a file's name", "claims", query="query.py")
    page.measure("Completing an anchor", "complete", text="get_quer")
    page.measure("Claims: by kind and folder", "claims", kind="gotcha", path=folder)
    first = page.measure("Claims: those that hold", "claims", verdict="holds")["claims"][0]["id"]
    page.measure("A claim, with its code", "claim", id=first)
    page.measure("Conflicts", "conflicts")
    if items := page.measure("Review: queue", "review", limit=100)["items"]:
        page.measure("Review: an item", "review-item", id=items[0]["id"])
    page.measure("Graph", "map")
    if pages := page.measure("Knowledge: contents", "pages")["pages"]:
        page.measure("Knowledge: a page with its backlinks", "page", name=pages[len(pages) // 2]["name"])
        page.measure("Knowledge: broken links", "broken-links")
    if workflows := page.measure("Workflows: list", "workflows")["workflows"]:
        page.measure("Workflows: one", "workflow", id=workflows[0]["id"])
    page.measure("Pinning a claim", "pin", repeats=0, id=first)
    page.measure("The map after that write", "repository", repeats=0)
    page.call("pin", id=first, pinned=False)
    waiting, start = page.call("pulse")["waiting"], time.process_time()
    left = [page.call("pulse", judging=True)["waiting"] for _ in range(15)][-1]
    each = (time.process_time() - start) / max(1, waiting - left) * 1000
    print(
        f"\n{total:,} claims and {len(pages):,} pages. {waiting:,} wait to be judged, at {each:.1f} ms each."
    )


def main() -> None:
    parser = one_repository_parser(__doc__, repo="django/django", tasks=1)
    parser.add_argument("--claims", type=int, default=100_000)
    parser.add_argument(
        "--work", type=Path, required=True, help="keeps the checkout and the ledger between runs"
    )
    parser.add_argument("--back", type=int, nargs="*", default=[0, 300], help="commits")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--routes", action="store_true", help="also time each route over HTTP")
    options = parser.parse_args()
    case, os.environ["MEMORIX_WORKER"] = last_cases(options)[-1], "off"
    works = {count: options.work.resolve() / str(count) for count in (FEW, options.claims)}
    for count, work in works.items():
        if not (work / "filled").exists():
            project = (bench := Workbench(options.repos, work)).at(options.repo, case["base_commit"])
            api.index(project)
            fill(project, min(count, _IMPORTED), notes(project.root), float("inf"))
            multiply(project, count, notes(project.root))
            if project.workspace() is None:
                api.workflow_new(project)
            api.compile_wiki(project)
            bench.close()
            (work / "filled").touch()
    for back in options.back:
        places = {}
        for count, work in works.items():
            project = (bench := Workbench(options.repos, work)).at(
                options.repo, f"{case['base_commit']}~{back}"
            )
            api.index(project)
            bench.close()
            places[count] = project.root, work / "data"
        print(f"\n{back} commits back:")
        compare_first_views(places, options.runs)
    if options.routes:
        work = works[options.claims]
        os.environ["MEMORIX_DATA_DIR"] = str(work / "data")
        measure_all(Page(serve_in_background(work / options.repo.replace("/", "__"))), case["task"])


if __name__ == "__main__":
    main()
