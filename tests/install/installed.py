"""The installed copy, as a new user meets it."""

import os
import re
import shutil
import unittest

from harness import PREFIX, ROOT, SCRATCH, build, load, main, run


class Installed(unittest.TestCase):
    def test_the_readmes_benchmark_builds_and_runs_after_the_install_is_moved(self):
        moved = SCRATCH / "moved"
        shutil.copytree(PREFIX, moved, symlinks=True)
        readme = (ROOT / "README.md").read_text(encoding="utf-8")
        (SCRATCH / "bench.c").write_text(re.search(r"```c\n(.*?)```", readme, re.S)[1])
        command = re.search(r"^cc .*bench\.c.*$", readme, re.M)[0]
        run("sh", "-c", f"{command} --out run.json", env={"PKG_CONFIG_PATH": f"{moved}/lib/pkgconfig"})
        self.assertEqual(load("run.json")["benchmarks"][0]["per_step"]["allocs"]["value"], 1)
        self.assertIn(f"{moved}/lib", run("ldd", "bench").stdout)

    def test_cmake_finds_the_shared_and_the_static_targets(self):
        project = SCRATCH / "project"
        project.mkdir()
        (project / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.21)
            project(user C)
            find_package(tally 0.1 REQUIRED)
            add_executable(shared {ROOT}/examples/first/first.c)
            target_link_libraries(shared tally::bench)
            add_executable(static {ROOT}/examples/first/first.c)
            target_link_libraries(static tally::bench_static -static)
        """)
        run("cmake", "-S", project, "-B", project / "b", f"-DCMAKE_PREFIX_PATH={PREFIX}")
        run("cmake", "--build", project / "b")
        for name in "shared", "static":
            run(project / "b" / name, "--filter", "copy", "--exact", "--out", "run.json")
            self.assertEqual(load("run.json")["benchmarks"][0]["per_step"]["alloc-bytes"]["value"], 15)

    def test_the_libraries_need_libc_alone_and_only_the_heap_one_takes_malloc(self):
        for name in "tally", "tally-heap", "tally-bench":
            path = PREFIX / f"lib/lib{name}.so"
            needed = re.findall(r"NEEDED.*\[(.*?)[.]so", run("readelf", "-d", path).stdout)
            self.assertEqual([n for n in needed if not re.match(r"libc$|libtally|ld-", n)], [])
            defined = run("nm", "-D", "--defined-only", path).stdout.split()
            self.assertEqual("malloc" in defined, name == "tally-heap")

    def test_the_counters_example_prints_a_cost_or_names_the_event(self):
        program = build("examples/counters/counters.c")
        self.assertRegex(run(program, env={"EVENTS": "time"}).stdout, r"time +[1-9]\d+ in")
        self.assertIn("cannot pin 'gone/event=1/'",
                      run(program, env={"EVENTS": "gone/event=1/,r00c0"}, status=1).stderr)

    def test_the_demo_measures_the_real_libraries(self):
        program = build("examples/libraries/libraries.c", "tally-bench",
                        after=[ROOT / "examples/libraries/data.c", "-lz", "-lsqlite3", "-lcjson"])
        run(program, "--reps", 1, "--out", "run.json")
        rows = {row["name"]: row["per_step"] for row in load("run.json")["benchmarks"]}
        # deflateInit asks for its state, window, two hash tables and a buffer.
        self.assertEqual(rows["zlib_deflate"]["allocs"]["value"], 5)
        self.assertTrue(all(row["time"]["value"] > 0 for row in rows.values()))

    def test_a_locale_with_a_decimal_comma_changes_no_output(self):
        (SCRATCH / "locales").mkdir()
        if run("localedef", "-i", "de_DE", "-f", "UTF-8", "locales/de", status=None).returncode:
            self.skipTest("the locales package is not installed")
        program = build("tests/install/localised.c", "tally-bench")
        done = run(program, "--time", "0.01", "--out", "run.json",
                   env={"LOCPATH": os.fspath(SCRATCH / "locales"), "LC_ALL": "de"})
        self.assertTrue(done.stdout.startswith("0,5\n") and done.stdout.endswith("0,5\n"))
        self.assertEqual(load("run.json")["benchmarks"][0]["per_step"]["allocs"]["value"], 0.5)
        self.assertIn("0.50", done.stdout)


main()
