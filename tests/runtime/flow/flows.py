"""Runs the cases in programs/, and reads their rows."""

import functools
import sys

from harness import ROOT, build

sys.path.append(str(ROOT / "tests/runtime/span"))
from spans import MOCK_CLOCK, Profile, SpanTest, by_path  # noqa: E402, F401

US = 1000


@functools.cache
def program(name, package="tally", **options):
    return build(f"tests/runtime/flow/programs/{name}", package, **options)


def rows(run, section):
    return {row["name"]: row for row in run.get(section, [])}


def pick(row, keys):
    return [row.get(key, 0) for key in keys.split()]
