"""The libraries, built against musl."""

import platform
import unittest

from harness import BUILD, ROOT, SCRATCH, load, main, need, run

PREFIX = SCRATCH / "musl"


def setUpModule():
    need("musl-gcc")
    kernel_headers = BUILD / "musl-include"  # which Debian's musl-gcc does not search
    kernel_headers.mkdir(exist_ok=True)
    for folder in "linux", "asm-generic", f"{platform.machine()}-linux-gnu/asm":
        link = kernel_headers / folder.split("/")[-1]
        if not link.exists():
            link.symlink_to(f"/usr/include/{folder}")
    run("cmake", "-S", ROOT, "-B", BUILD / "musl", "-DCMAKE_C_COMPILER=musl-gcc",
        f"-DCMAKE_C_FLAGS=-I{kernel_headers}", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS_RELEASE=-O1",
        "-DTALLY_CLI=OFF", "-DBUILD_TESTING=OFF", "-DTALLY_EXACT=OFF")
    run("cmake", "--build", BUILD / "musl", "-j2", timeout=350)
    run("cmake", "--install", BUILD / "musl", "--prefix", PREFIX)


def builds(source):
    for static in [], ["-static"]:
        flags = run("pkg-config", *("--static" for _ in static), "--cflags", "--libs", "tally-bench",
                    env={"PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig"}).stdout.split()
        run("musl-gcc", "-O2", "-D_GNU_SOURCE", *static, f"-I{ROOT}/tests", ROOT / source, *flags, "-o", "program")
        yield SCRATCH / "program"


class Musl(unittest.TestCase):
    def test_benchmarks_have_their_known_costs(self):
        for program in builds("tests/bench/programs/costs.c"):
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
