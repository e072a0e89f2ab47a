"""Builds hosts/service.c, and reads what was recorded of it."""

import functools
import tempfile
from pathlib import Path

from harness import ROOT, SCRATCH, build, run

SOURCE = "tests/measure/record/hosts/service.c"
EVERY_MODE = ["--heap=all", "--cpu", "--locks"]
SERVED = 40  # allocations and acquisitions in each "serve"


@functools.cache
def service(*flags, cc="gcc"):
    program = Path(tempfile.mkdtemp(dir=SCRATCH)) / "service"
    run(cc, "-O1", "-g", "-w", "-pthread", "-D_GNU_SOURCE", ROOT / SOURCE, *flags, "-o", program)
    return program


@functools.cache
def service_with_spans():
    return build(SOURCE, flags=["-DWITH_SPANS", "-w"])


def acquired(result):
    return {lock["name"]: lock["acquired"] for lock in result.get("locks", [])}


def allocated(result):
    return sum(site["allocs"] for site in result["heap"]["sites"] if site["frames"][0]["function"] == "serve")


def spans(result):
    return sum(span["calls"] for span in result.get("spans", []))


def warnings(result):
    """Those about what is missing; a busy machine adds others."""
    return " ".join(text for text in result.get("warnings", []) if "speed" not in text)
