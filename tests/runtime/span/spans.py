"""Runs the cases in programs/, and reads their spans."""

import functools
import itertools
import json
import unittest

from harness import SCRATCH, build, load, run

MOCK_CLOCK = {"TALLY_CLOCK": "monotonic"}
numbers = itertools.count()


@functools.cache
def program(name, package="tally", **options):
    return build(f"tests/runtime/span/programs/{name}", package, **options)


def by_path(spans):
    """Maps "outer/inner" to its span."""
    paths = []
    for span in spans:
        above = "" if span["parent"] is None else paths[span["parent"]] + "/"
        paths.append(above + span["name"])
    assert len(set(paths)) == len(paths), paths
    return dict(zip(paths, spans))


def fresh_path():
    return SCRATCH / f"run-{next(numbers)}.json"


class Profile:
    """A program's saved run, and the JSON that it printed as its own account of what it did."""

    def __init__(self, *command, status=0, **variables):
        self.path = fresh_path()
        self.done = run(*command, status=status, env={"TALLY_OUT": str(self.path), **variables})
        self.run = load(self.path)
        self.spans = by_path(self.run.get("spans", []))
        self.warnings = " ".join(self.run.get("warnings", []))

    @property
    def told(self):
        return json.loads(self.done.stdout)

    def __call__(self, path, metric="time"):
        return self.spans[path]["metrics"][metric]

    def calls(self):
        return {path: span["calls"] for path, span in self.spans.items()}

    def unfinished(self):
        return {path: s["unfinished"] for path, s in self.spans.items() if "unfinished" in s}


class SpanTest(unittest.TestCase):
    def assertWithin(self, actual, expected, share):
        self.assertAlmostEqual(actual, expected, delta=abs(expected) * share)
