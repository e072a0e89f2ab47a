"""Moving a Google Benchmark suite to tally: the ways to build it, its flags, and what it gains."""

import functools
import json
import unittest

from harness import PREFIX, ROOT, SCRATCH, TALLY, build, flat, load, main, run

PROGRAMS = "tests/measure/gbench/programs/"
STAND_IN = PREFIX / "lib/tally/gbench"


@functools.cache
def suite():
    flags = ["-std=c++20", "-O1", "-g0", "-fno-exceptions", "-fno-rtti", "-DTALLY_GBENCH_WARNINGS", "-pedantic"]
    return build(PROGRAMS + "later.cpp", "tally-gbench", cc="clang++", flags=flags)


def rows(pattern, *flags, **options):
    done = run(suite(), f"--benchmark_filter={pattern}", "--benchmark_format=json", *flags, **options)
    return json.loads(done.stdout)["benchmarks"]


class Building(unittest.TestCase):
    def test_cmake_finds_it_only_when_told_and_by_each_name(self):
        (SCRATCH / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.16)
            project(user CXX)
            if(VENDORED)
              add_subdirectory({STAND_IN} vendored)
            else()
              find_package(benchmark 1.6 REQUIRED)
            endif()
            message("found in ${{benchmark_DIR}}")
            add_library(suite OBJECT {ROOT / PROGRAMS}/smallest.cpp)
            target_link_libraries(suite benchmark::benchmark)
            foreach(main benchmark::benchmark_main ${{ALSO}})
              string(MAKE_C_IDENTIFIER ${{main}} program)
              add_executable(${{program}}_user $<TARGET_OBJECTS:suite>)
              target_link_libraries(${{program}}_user ${{main}})
            endforeach()""")
        self.assertIn("found in /usr/", run("cmake", "-GNinja", "-B", "b", f"-DCMAKE_PREFIX_PATH={PREFIX}").stderr)
        for flags in [f"-Dbenchmark_DIR={STAND_IN}", "-DALSO=tally::gbench_main"], ["-DVENDORED=1", "-DALSO=benchmark_main"]:
            run("cmake", "-B", "b", *flags)
            run("cmake", "--build", "b")
        programs = list(SCRATCH.glob("b/*_user"))
        self.assertEqual([run(program, "--list").stdout for program in programs], ["smallest\n"] * 3)

    def test_pkg_config_has_googles_name_only_when_told(self):
        ours = f"{PREFIX}/lib/pkgconfig"
        self.assertIn("-lbenchmark", run("pkg-config", "--libs", "benchmark", env={"PKG_CONFIG_PATH": ours}).stdout)
        self.assertIn("-ltally-gbench-main", run("pkg-config", "--libs", "benchmark_main", env={"PKG_CONFIG_PATH": f"{STAND_IN}:{ours}"}).stdout)

    def test_bench_compiles_one_and_ab_finds_its_regression(self):
        run(TALLY, "bench", ROOT / PROGRAMS / "smallest.cpp", "--metrics", "allocs", "--reps", 1, "--", "-O0", "-g0")
        new = build(PROGRAMS + "smallest.cpp", "tally-gbench-main", flags=["-DBYTES=200", "-O0", "-g0"])
        done = run(TALLY, "ab", ".tally/smallest", new, "--metrics", "alloc-bytes", "--reps", 2, "--format", "json", status=1)
        self.assertIn(("alloc-bytes", 100, 200, "worse"),
                      [(row["metric"], row["old"], row["new"], row["verdict"]) for row in json.loads(done.stdout)["rows"]])

    def test_the_library_needs_no_cxx_runtime(self):
        self.assertNotIn("c++", run("readelf", "-d", PREFIX / "lib/libtally-bench.so").stdout)


class Running(unittest.TestCase):
    def test_every_kind_of_loop_gets_true_figures_beside_googles_table(self):
        done = run(suite(), "--benchmark_filter=^(sized|grouped|Sized|own)", "--metrics", "allocs", "--reps=2", "--out", "run.json")
        self.assertEqual({row["name"]: row["per_step"]["allocs"]["value"] for row in load("run.json")["benchmarks"]},
                         {"sized": 2, "grouped/named": 2, "grouped/named#2": 2, "own_threads/threads:2": 2,
                          "Sized<std::integral_constant<int, 4>>/method": 4})
        self.assertEqual(done.stdout.count("\ngrouped/named "), 2)
        self.assertEqual(["allocs" in done.stdout, "allocs" in done.stderr], [False, True])

    def test_ab_keeps_the_loops_length_and_takes_a_shared_error_for_a_skip(self):
        done = run(TALLY, "ab", suite(), suite(), "--metrics", "allocs", "--reps", 2, "--format", "json", "--", "--benchmark_filter=^sized|error", status=None)
        comparison = json.loads(done.stdout)
        self.assertFalse(comparison.get("failed"))
        self.assertIn("no such instruction", comparison["skipped"][0])
        self.assertIn("only when the program is run by itself", flat(run(TALLY, "bench", suite(), "--", "--benchmark_out=x", status=2).stderr))

    def test_lengths_and_repetitions_follow_the_flags(self):
        found = rows("^sized", "--benchmark_min_time=13x", "--benchmark_min_warmup_time=0.001", env={"BENCHMARK_REPETITIONS": "2"})
        self.assertEqual([(row["name"], row["iterations"], row["taken"]) for row in found[:4]],
                         [("sized", 13, 13), ("sized", 13, 13), ("sized_mean", 2, 13), ("sized_median", 2, 13)])
        self.assertEqual([row["iterations"] for row in rows("^sized", "--benchmark_dry_run", "--benchmark_repetitions=5")], [1])
        shown = rows("^sized", "--benchmark_min_time=0.01s", "--benchmark_repetitions=2", "--benchmark_display_aggregates_only", "--benchmark_out=all.json")
        kept = load("all.json")["benchmarks"]
        self.assertEqual(kept[2:], shown)
        self.assertEqual(kept[0]["taken"], kept[0]["iterations"])

    def test_a_number_of_iterations_in_a_flag_overrides_a_benchmarks_own_time(self):
        row, = rows("^patient", "--benchmark_min_time=7x")
        self.assertEqual((row["name"], row["iterations"], row["taken"]), ("patient/min_time:0.020", 7, 7))

    def test_cpu_time_is_the_threads_unless_the_process_is_asked_for(self):
        thread, process = (row["cpu_time"] for row in rows("^delegates", "--benchmark_min_time=1x", "--reps=3"))
        self.assertTrue(thread < 2e6 < process, (thread, process))

    def test_skips_and_errors_leave_the_status_and_a_crash_does_not(self):
        skip, error, early = rows("^ends.*(skip|error|early)")
        self.assertEqual((skip["skipped"], skip["skip_message"]), (True, "ends<int>/skip is not for here"))
        self.assertEqual((error["name"], error["error_message"]), ("ends<int,char>/error", "no such instruction"))
        self.assertIn("call SkipWithError before leaving", early["error_message"])
        self.assertIn("SIGABRT", rows("crash", status=1)[0]["error_message"])

    def test_a_main_may_run_two_suites_with_its_own_reporters_and_observers(self):
        done = run(suite(), "reporters", "--benchmark_min_time=3x", "--benchmark_out=mine.json", "--metrics=time", "--reps=1")
        lines = [line for line in done.stdout.splitlines() if line.startswith(("saw", "first", "memory", "profile"))]
        self.assertEqual(lines, ["saw grouped/named 250"] * 2 + ["first 2", "memory start", "profile start", "profile stop", "saw second 3"])
        self.assertRegex(done.stdout, r"\nsecond +[\d.]+ ms +[\d.]+ ms +3 taken=3\n")
        row, = load("mine.json")["benchmarks"]
        self.assertEqual([row[key] for key in ("name", "time_unit", "allocs_per_iter", "max_bytes_used")], ["second", "ms", 2, 70])
        self.assertIn("MaybeReenterWithoutASLR has no effect", done.stderr)

    def test_what_cannot_be_honoured_is_named(self):
        for flag in ["--benchmark_format=xml", "--benchmark_min_time=0x", "--benchmark_min_time=-1", "--benchmark_filter=(",
                     "--benchmark_repetitions=1.5", "--benchmark_color=maybe", "--benchmark_context=key", "--reps=0"]:
            self.assertIn(flag.split("=")[0], run(suite(), flag, status=2).stderr)
        self.assertIn("--exact takes no times", run(suite(), "--exact", "--benchmark_format=json", status=2).stderr)
        self.assertIn("no/such", run(suite(), "--benchmark_out=no/such/file", status=2).stderr)
        self.assertIn("Failed to match", run(suite(), "--benchmark_filter=nothing", status=1).stderr)
        done = run(suite(), "--benchmark_filter=^sized", "--benchmark_dry_run", "--v=2", "--benchmark_perf_counters=PAGE-FAULTS")
        self.assertIn("--v has no effect", done.stderr)
        self.assertIn(" PAGE-FAULTS=", done.stdout)

    def test_a_program_can_keep_a_flag_that_is_also_ours(self):
        self.assertEqual(run(suite(), "--out=x", "--benchmark_tally_flags=false").stdout, "mine: --out=x\n")
        self.assertRegex(run(suite(), "--help").stdout, r"(?s)--benchmark_filter=.*--latency")


main()
