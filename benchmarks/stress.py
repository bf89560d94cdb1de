"""Many agents at once, and kills in the middle of work, and damaged files: is anything lost or refused?

    python -m benchmarks.stress [writers|kills|faults] [--claims N] [--kills N] [--faults N] [--only NAME]

It prints a line of JSON for each scenario, and exits with 1 if any had a fault. It needs `fork`: each
process starts from this one, which has imported the product, so no time goes into start-up.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import stress_faults, stress_kills, stress_processes, stress_writers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["writers", "kills", "faults"])
    parser.add_argument("--claims", type=int, default=200, help="for each writer")
    parser.add_argument("--processes", type=int, default=16, help="that write claims")
    parser.add_argument("--kills", type=int, default=100, help="for each operation")
    parser.add_argument("--faults", type=int, default=40, help="of each kind")
    parser.add_argument(
        "--only", action="append", metavar="NAME", help="a starting state, operation or fault"
    )
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        os.environ.pop(name, None)
    stress_processes.warm_up()
    scenarios = {}
    if options.part in (None, "writers"):
        for state in stress_writers.STATES:
            scenarios[state] = partial(stress_writers.run, state, options.processes, options.claims)
    if options.part in (None, "kills"):
        for name in stress_kills.OPERATIONS:
            scenarios[name] = partial(stress_kills.run, name, options.kills, options.seed)
    if options.part in (None, "faults"):
        for name in stress_faults.FAULTS:
            scenarios[name] = partial(stress_faults.run, name, options.faults, options.seed)
    faulty = False
    for name in options.only or scenarios:
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="memorix-stress-") as folder:
            os.environ.update(MEMORIX_DATA_DIR=f"{folder}/data", HOME=f"{folder}/home", TMPDIR=folder)
            result = scenarios[name](Path(folder).resolve())
        cost = {"seconds": round(time.monotonic() - started), "load": round(os.getloadavg()[0], 1)}
        print(json.dumps({"scenario": name, **result, **cost}), flush=True)
        faulty |= bool(result["faults"])
    sys.exit(faulty)


if __name__ == "__main__":
    main()
