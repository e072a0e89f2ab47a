"""The libraries, built against musl."""

import platform
import unittest

from harness import load, main, need, run
from ports import Port

MUSL = Port("musl", cc="musl-gcc")


def setUpModule():
    need("musl-gcc")
    kernel_headers = MUSL.tree / "kernel-include"  # which Debian's musl-gcc does not search
    kernel_headers.mkdir(exist_ok=True)
    for folder in "linux", "asm-generic", f"{platform.machine()}-linux-gnu/asm":
        link = kernel_headers / folder.split("/")[-1]
        if not link.exists():
            link.symlink_to(f"/usr/include/{folder}")
    MUSL.install(f"-DCMAKE_C_FLAGS=-isystem {kernel_headers}", "-DTALLY_CLI=OFF", "-DTALLY_EXACT=OFF")


def builds(source):
    for static in [], ["-static"]:
        yield MUSL.build(source, *static)


class Musl(unittest.TestCase):
    def test_benchmarks_have_their_known_costs(self):
        for program in builds("tests/runtime/bench/programs/costs.c"):
            run(program, "--filter", "^(set_up_loop|paused|pool|batched|spans_steps)$", "--reps", 1,
                "--metrics", "allocs,cpu-time", "--out", "run.json")
            rows = load("run.json")["benchmarks"]
            self.assertEqual([row["per_step"]["allocs"]["value"] for row in rows], [3, 10, 5, 7 / 64, 7])
            self.assertTrue(all(row["per_step"]["cpu-time"]["value"] is not None for row in rows))

    def test_a_profiled_program_has_its_known_spans(self):
        for program in builds("tests/hardening/host.c"):
            run(program, env={"TALLY_OUT": "run.json", "TALLY_METRICS": "alloc-bytes"})
            self.assertEqual([(s["name"], s["calls"], s["metrics"]["alloc-bytes"]["total"])
                              for s in load("run.json")["spans"]],
                             [("job", 2, 0), ("outer", 6, 600), ("inner", 6, 600)])


main()
