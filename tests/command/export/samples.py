"""Runs whose figures are known, and the tools that the tests share."""

import collections
import csv
import io
import json
import math
import os
import re
import shutil
import statistics
import unittest
from pathlib import Path

from harness import ROOT, SCRATCH, TALLY, need, run

DEBIAN_PYTHON = "/usr/bin/python3"
NAMES = [
    "</script><img src=x onerror=alert(1)>", "<!--<script>", "a|b *c* `d` [e](f)", "=cmd()", "-2+3",
    'say "hi", \\ twice', "two\nlines", "\x1b[31mred", "semi;colon", "(7) step 12", "naïve 日本 🙂",
]


def visible(name):
    return re.sub(r"[\x00-\x1f]", lambda match: f"\\x{ord(match[0]):02x}", name)


def bucket(value):
    """As docs/run-file.md defines it."""
    shift = max(0, value.bit_length() - 7)
    return 64 * shift + (value >> shift)


def histogram(values):
    return sorted(map(list, collections.Counter(map(bucket, values)).items()))


def percentile(values, share):
    return sorted(values)[math.ceil(round(share * len(values), 6)) - 1]


def spread(values):
    return {
        "total": sum(values), "count": len(values), "mean": statistics.fmean(values),
        "stddev": statistics.pstdev(values), "min": min(values), "max": max(values),
        **{f"p{p}": percentile(values, p / 100) for p in (50, 90, 99)},
        "histogram": histogram(values),
    }


def span(name, parent, times, own=None, allocs=None):
    metrics = {"time": {**spread(times), "self": sum(times) if own is None else own}}
    if allocs:
        metrics["allocs"] = {"total": allocs[0], "self": allocs[1]}
    return {"name": name, "parent": parent, "calls": len(times), "metrics": metrics}


def run_of(**parts):
    metrics = {"time": {"unit": "ns", "scope": "wall clock"}, "allocs": {"unit": "count"}}
    return {"format": "tally-run", "version": 1, "metrics": metrics, **parts}


PARSE_TIMES = [20000] * 90 + [420000] * 10


def spans(parse=PARSE_TIMES):
    """main takes 10 ms: 1 itself, 6 in parse and 3 in emit. lex is called from both."""
    profile = run_of(program={"name": "/bin/compiler", "pid": 41}, spans=[
        span("main", None, [4000000 + sum(parse)], 1000000, (70, 5)),
        span("parse", 0, parse, sum(parse) - 2000000, (50, 10)),
        span("lex", 1, [1000] * 2000, None, (40, 40)),
        span("emit", 0, [1500000] * 2, 2500000, (15, 15)),
        span("lex", 3, [1000] * 500, None, (0, 0)),
    ])
    profile["metrics"]["cycles"] = {"unit": "count", "missing": "no PMU here"}
    for each in profile["spans"]:
        each["metrics"]["cycles"] = {"total": None, "self": None}
    return profile


def awkward():
    return run_of(
        label=NAMES[0], warnings=NAMES, program={"name": "<b>&amp;\x1b"},
        spans=[span(name, None, [1000 * (i + 1)]) for i, name in enumerate(NAMES)])


def frames(*stack):
    return [{"function": name, "file": f"{name}.c", "line": line} for name, line in stack]


def stacks():
    return run_of(
        heap={"allocs": 15, "bytes": 5096, "peak_bytes": 4096, "interval": 1e6,
              "timeline": [0, 1024, 4096, 2048], "sites": [
                  {"frames": frames(("grow", 7), ("load", 20), ("main", 3)), "allocs": 12, "bytes": 4096},
                  {"frames": frames(("grow", 9), ("main", 4)), "allocs": 3, "bytes": 1000}]},
        cpu={"samples": 9, "time": 9e6, "stacks": [
            {"frames": frames(("walk", 2), ("walk", 5), ("main", 6)), "samples": 7, "time": 7e6},
            {"frames": frames(("main", 8)), "samples": 2, "time": 2e6}]},
        exact={"functions": [{"name": "hash", "instructions": 900}, {"name": "main", "instructions": 100}],
               "lines": [{"name": "hash", "file": "hash.c", "line": 4, "instructions": 600}]})


def idle():
    return run_of(wall={"time": 9.001e12, "stacks": [
        {"frames": frames(("park", 1), ("pool", 2)), "time": 9e12, "state": "blocked", "idle": True},
        {"frames": frames(("serve", 1), ("main", 2)), "time": 1e9}]})


def flow():
    return run_of(
        tasks=[{"name": "fetch", "started": 3, "done": 2, "open": 1, "latency": spread([5000, 9000])}],
        queues=[{"name": "jobs", "capacity": 8, "sent": 40, "received": 38, "depth": 2, "max_depth": 8,
                 "wait": spread([3000] * 38),
                 "history": [{"time": t * 1e6, "value": v} for t, v in enumerate([0, 4, 8, 2])]}],
        locks=[{"name": "table", "acquired": 9, "contended": 2, "wait": spread([1000, 80000])}],
        gauges=[{"name": "entries", "value": -1.5, "min": -2, "max": 7, "updates": 4}])


def benchmark(name, times, allocs=2, **more):
    return {"name": name, "steps": 1000, "workers": len(times), **more, "per_step": {
        "time": {"value": statistics.median(times), "low": min(times), "high": max(times),
                 "quality": "measured", "samples": times},
        "allocs": {"value": allocs, "low": allocs, "high": allocs, "quality": "repeatable"}}}


def benchmarks(scale=1):
    times = [[scale * n * (1.8 + i / 1000) for i in range(-5, 6)] for n in (1, 10, 100)]
    return run_of(benchmarks=[
        *(benchmark(f"sort/{n}", each, family="sort", arg=n) for n, each in zip((1, 10, 100), times)),
        {"name": "crash", "error": "killed by SIGSEGV", "per_step": {}}])


def save(name, document):
    (SCRATCH / name).write_text(json.dumps(document))
    return name


def report(document, form, *flags, **options):
    path = document if isinstance(document, str) else save("input.json", document)
    return run(TALLY, "report", path, "--format", form, *flags, **options).stdout


def rows(document):
    return list(csv.DictReader(io.StringIO(report(document, "csv")), strict=True))


def prometheus_tool(name):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    found = shutil.which(name) or shutil.which(cache / "tally/prometheus/usr/bin" / name)
    if not found:
        raise unittest.SkipTest(f"{name} is not installed; scripts/test-tools fetches it")
    return found


def need_python_module(name):
    need(DEBIAN_PYTHON)
    if run(DEBIAN_PYTHON, "-c", f"import {name}", status=None).returncode:
        raise unittest.SkipTest(f"python3-{name} is not installed")


def need_node_module(name):
    need("node")
    if not (ROOT / "node_modules" / name).exists():
        raise unittest.SkipTest(f"{name} is not installed; scripts/test-tools fetches it")
