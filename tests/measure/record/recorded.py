"""Runs commands under `tally record`, and picks sites out of the result."""

import functools
import itertools
import tempfile
from pathlib import Path

from harness import ROOT, SCRATCH, TALLY, load, run

ALL = ["--heap=all"]
numbers = itertools.count()


@functools.cache
def plain(source, *flags, cc=None):
    """Compiles a program that knows nothing of tally, without frame pointers."""
    source = ROOT / "tests/measure/record/programs" / source
    program = Path(tempfile.mkdtemp(dir=SCRATCH)) / source.stem
    run(cc or ("g++" if source.suffix == ".cpp" else "gcc"), "-O2", "-g", "-pthread",
        "-fomit-frame-pointer", "-D_GNU_SOURCE", source, *flags, "-o", program)
    return program


def record(flags, *command, **options):
    """Returns the saved run, with the finished process under "done"."""
    out = SCRATCH / f"run-{next(numbers)}.json"
    done = run(TALLY, "record", *flags, "--out", out, "--", *command, **options)
    return {**load(out), "done": done, "path": out}


def names(site):
    return [frame["function"] for frame in site["frames"]]


def at(sites, function):
    return [site for site in sites if names(site)[:1] == [function]]


def one(sites, function):
    found = at(sites, function)
    assert len(found) == 1, f"{function} starts {len(found)} of {[names(s) for s in sites]}"
    return found[0]


def line_of(source, marker):
    lines = (ROOT / "tests/measure/record/programs" / source).read_text().splitlines()
    return next(i + 1 for i, line in enumerate(lines) if f"/* {marker} */" in line)
