"""What the tests of the simulated metrics share."""

from harness import ROOT, SCRATCH, run

PROGRAMS = "tests/measure/simulated/programs/"
KINDS = ["sim-compute-cycles", "sim-memory-cycles", "sim-branch-cycles", "sim-kernel-cycles"]
MISSES = ["sim-l1d-misses", "sim-l1i-misses", "sim-l2-misses", "sim-llc-misses", "sim-branch-misses"]
METRICS = ["sim-cycles", *KINDS, *MISSES, "sim-ipc", "exact-atomics"]
WAITING_LINE = next(number for number, line in enumerate((ROOT / PROGRAMS / "work.h").open(), 1)
                    if "the load that waits" in line)


def fake_pmu(present):
    """The environment of a machine that has hardware counters, or of one that has none."""
    library = SCRATCH / f"pmu-{present}.so"
    run("gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", *([] if present else ["-DNO_PMU"]),
        ROOT / PROGRAMS / "fake_pmu.c", "-ldl", "-o", library)
    return {"LD_PRELOAD": str(library)}
