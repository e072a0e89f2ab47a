#!/usr/bin/env python3
"""Sets the cost of a span beside two bare timer reads and uftrace.

usage: benchmarks/span/run.py BUILD_DIRECTORY
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROCESSES = 5


def output(*command, **variables):
    env = {**os.environ, "TALLY_OUT": "/dev/null", **variables}
    return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout


def row(label, target, *command, **variables):
    """Prints the median over fresh processes. With two threads, each gives its slower one."""
    runs = [
        max([float(word) for word in line.split()] for line in lines)
        for lines in (output(*command, **variables).splitlines() for _ in range(PROCESSES))
    ]
    ratio, cost, floor = (statistics.median(column) for column in zip(*runs))
    verdict = f"{'meets' if ratio <= target else 'MISSES'} {target}" if target else ""
    print(f"{label:30}{cost:8.1f}{floor:10.1f}{ratio:8.2f}  {verdict}".rstrip())


def main(build):
    folder = Path(build).resolve() / "benchmarks/span"
    cost = folder / "span_cost"
    print(f"{'':30}{'ns':>8}{'floor ns':>10}{'ratio':>8}")
    row("empty span", 1.35, cost, "empty", "501")
    row("among 64 siblings", 1.35, cost, "siblings", "501")
    row("on two threads", 1.35, cost, "threads", "501")
    row("TALLY_SAMPLE=32", 0.4, cost, "empty", "501", TALLY_SAMPLE="32")
    row("stopped", None, cost, "empty", "501", TALLY_SPANS="off")
    row("tally_span_begin", None, cost, "named", "501")
    row("with cpu-time", None, cost, "empty", "101", TALLY_METRICS="cpu-time")
    row("-finstrument-functions", None, cost, "functions", "501")
    if shutil.which("uftrace"):
        with tempfile.TemporaryDirectory() as scratch:
            record = ["uftrace", "record", "--no-libcall", "--no-event", "-d", f"{scratch}/data"]
            row("the same under uftrace", None, *record, folder / "span_cost_traced", "functions", "51")
    else:
        print("uftrace is not installed, so it is left out")
    first, last = output(cost, "memory").split()
    print(f"\nAnonymous memory: {first} KiB after a million spans, {last} KiB after 100 million\n")
    print(output(folder / "span_baseline", "5"), end="")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
