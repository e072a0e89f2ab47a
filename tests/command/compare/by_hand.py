"""Writes runs by hand, and compares them."""

import json

from harness import SCRATCH, TALLY, flat, load, run

UNITS = {"time": "ns", "alloc-bytes": "bytes", "peak-bytes": "bytes"}


def save(path, benchmarks, /, facts=None, **extra):
    """`facts` are further keys for every benchmark, and `extra` for the run."""
    rows, metrics = [], {}
    for name, figures in benchmarks.items():
        error = figures if isinstance(figures, str) else None
        per_step = {}
        for metric, value in ({} if error else figures).items():
            metrics[metric] = {"unit": UNITS.get(metric, "count"), "scope": "all threads"}
            per_step[metric] = value if isinstance(value, dict) else {"value": value, "low": value, "high": value}
        rows.append({"name": name, "error": error, "per_step": per_step, **(facts or {})})
    saved = {"format": "tally-run", "version": 1, "metrics": metrics, "benchmarks": rows, **extra}
    (SCRATCH / path).write_text(json.dumps(saved))


def compare(old, new, *flags, status=0, facts=None, old_extra=None, new_extra=None):
    save("old.json", old, facts, **old_extra or {})
    save("new.json", new, facts, **new_extra or {})
    done = run(TALLY, "compare", "old.json", "new.json", "--out", "c.json", *flags, status=status)
    if status == 2:
        return done.stderr
    saved = load("c.json")
    return {(row["name"], row["metric"]): row for row in saved["rows"]}, saved, flat(done.stdout)
