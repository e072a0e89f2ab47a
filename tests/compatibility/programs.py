"""Programs that were built against each release, run with today's libraries and command."""

import re
import unittest

from harness import BUILD, COUNTS_EXACTLY, PREFIX, ROOT, SCRATCH, TALLY, build, load, main, pkg_config, run

PROFILED, BENCHMARK = "tests/compatibility/profiled.c", "tests/compatibility/benchmark.c"
TODAYS_LIBRARIES = {"LD_LIBRARY_PATH": str(PREFIX / "lib")}


def install(commit):
    """Builds a release's libraries from the history, once for each build tree."""
    top = BUILD / "releases" / commit
    if not (top / "installed").exists():
        if run("git", "cat-file", "-e", commit, cwd=ROOT, status=None).returncode:
            raise unittest.SkipTest(f"this copy has no history, and so lacks release {commit}")
        top.mkdir(parents=True, exist_ok=True)
        run("git", "archive", "--prefix=source/", "--output", top / "source.tar", commit, cwd=ROOT)
        run("tar", "-xf", "source.tar", cwd=top)
        run("cmake", "-S", "source", "-B", "tree", "-DBUILD_TESTING=OFF", "-DTALLY_CLI=OFF", "-DTALLY_EXACT=OFF",
            "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS_RELEASE=-O1", cwd=top)
        run("cmake", "--build", "tree", "-j2", cwd=top, timeout=350)
        run("cmake", "--install", "tree", "--prefix", top / "draft", cwd=top)
        (top / "draft").rename(top / "installed")
    return top / "installed"


def exports(prefix):
    symbols = run("nm", "-D", "--defined-only", *prefix.glob("lib/libtally*.so")).stdout
    return set(re.findall(r" (tally_\S+)", symbols.replace("@@", "@")))


class Release:
    """Each release is a subclass that names its commit."""

    @classmethod
    def setUpClass(cls):
        cls.prefix = install(cls.commit)

    def build(self, *arguments, **options):
        return build(*arguments, prefix=self.prefix, **options)

    def assert_uses_todays_libraries(self, program):
        loaded = re.findall(r"libtally\S* => (\S+)", run("ldd", program, env=TODAYS_LIBRARIES).stdout)
        self.assertTrue(loaded)
        self.assertEqual([path for path in loaded if not path.startswith(str(PREFIX))], [])

    def assert_is_the_profile(self, profile):
        self.assertEqual({span["name"]: span["calls"] for span in profile["spans"]},
                         {"serve": 100, "allocate": 100, "hand over": 100, "request": 1})
        self.assertEqual([(q["name"], q["received"], q["bytes"]) for q in profile["queues"]], [("work", 100, 4800)])
        self.assertEqual([lock["acquired"] for lock in profile["locks"] if lock["name"] == "guard"], [100])
        self.assertEqual([(gauge["name"], gauge["value"]) for gauge in profile["gauges"]], [("round", 100)])
        self.assertEqual([(task["name"], task["done"]) for task in profile["tasks"]], [("request", 1)])

    def test_every_function_is_still_exported_under_its_version(self):
        released = exports(self.prefix)
        self.assertGreater(len(released), 70)
        self.assertEqual(released - exports(PREFIX), set())

    def test_a_profiled_program_runs_with_todays_shared_libraries(self):
        program = self.build(PROFILED, "tally-heap")
        self.assert_uses_todays_libraries(program)
        done = run(program, env={**TODAYS_LIBRARIES, "TALLY_OUT": "run.json"})
        self.assertEqual(done.stdout, "4800 100\n")
        self.assert_is_the_profile(load("run.json"))

    def test_a_profiled_program_compiles_against_todays_headers(self):
        self.assertEqual(run(build(PROFILED, "tally-heap"), env={"TALLY_OUT": "run.json"}).stdout, "4800 100\n")
        self.assert_is_the_profile(load("run.json"))

    def test_record_collects_the_spans_of_a_program_that_brings_the_releases_own_libraries(self):
        for static in False, True:
            for modes in ["--locks"], ["--heap=all", "--cpu"]:
                with self.subTest(static=static, modes=modes):
                    program = self.build(PROFILED, "tally-heap", static=static)
                    done = run(TALLY, "record", *modes, "--out", "run.json", "--", program)
                    self.assertEqual(done.stdout, "4800 100\n")
                    self.assert_is_the_profile(load("run.json"))

    def test_a_benchmark_runs_with_todays_shared_libraries(self):
        program = self.build(BENCHMARK, "tally-bench", flags=["-DBLOCKS=3"])
        self.assert_uses_todays_libraries(program)
        run(program, "--reps", 2, "--time", "0.02", "--out", "run.json", env=TODAYS_LIBRARIES)
        rows = {row["name"]: row["per_step"] for row in load("run.json")["benchmarks"]}
        self.assertEqual({name: row["alloc-bytes"]["value"] for name, row in rows.items()},
                         {"allocate/16": 48, "allocate/64": 192})
        self.assertGreater(rows["allocate/16"]["time"]["value"], 0)
        self.assertEqual(rows["allocate/16"]["exact-instructions"]["value"] is not None, COUNTS_EXACTLY)

    def mixed_copies(self, source, package, *flags):
        """Programs that hold one release's archives, each with the setting that loads the other's libtally.so."""
        for static, shared in (self.prefix, PREFIX), (PREFIX, self.prefix):
            program = SCRATCH / "mixed"
            run("gcc", "-O2", "-pthread", *flags, ROOT / source, "-o", program, "-Wl,-Bstatic",
                *pkg_config("--static", "--cflags", "--libs", package, prefix=static), "-Wl,-Bdynamic")
            self.assertNotIn("libtally", run("readelf", "-d", program).stdout)
            yield program, {"LD_PRELOAD": str(shared / "lib/libtally.so")}

    def test_a_static_copy_and_a_shared_one_of_the_other_release_make_one_profile(self):
        for flags in [], ["-rdynamic"]:
            for program, preload in self.mixed_copies("tests/runtime/process/programs/mixed.c", "tally",
                                                      "-finstrument-functions", *flags):
                self.assertEqual(run(program, env={**preload, "TALLY_OUT": "run.json"}).stderr, "")
                profile = load("run.json")
                spans = {span["name"]: span["metrics"]["rounds"]["total"] for span in profile["spans"]}
                self.assertEqual((spans["serve"], spans["round"]), (100, 100))
                self.assertEqual([(queue["name"], queue["received"]) for queue in profile["queues"]], [("work", 100)])
                self.assertEqual({lock["name"]: lock["acquired"] for lock in profile["locks"]},
                                 {"guard": 100, "table": 100})
                self.assertEqual(profile["gauges"][0]["value"], 100)

    def test_a_benchmark_never_takes_spans_from_a_copy_of_the_other_release(self):
        for program, preload in self.mixed_copies("tests/runtime/process/programs/benchmark_spans.c", "tally-bench"):
            done = run(program, "--reps", 1, "--steps", 10, "--metrics", "time", "--out", "run.json", env=preload)
            (row,) = load("run.json")["benchmarks"]
            self.assertGreater(row["per_step"]["time"]["value"], 0)
            self.assertNotIn("spans", row)
            self.assertIn("no breakdown by span", done.stderr)

    def test_ab_drives_a_statically_linked_benchmark(self):
        old = self.build(BENCHMARK, "tally-bench", static=True)
        for new in (self.build(BENCHMARK, "tally-bench", flags=["-DBLOCKS=3"], static=True),
                    build(BENCHMARK, "tally-bench", flags=["-DBLOCKS=3"], static=True)):
            run(TALLY, "ab", old, new, "--filter", "allocate/16", "--time", "0.1", "--out", "ab.json", status=1)
            rows = {row["metric"]: row for row in load("ab.json")["rows"]}
            self.assertEqual([rows["allocs"][key] for key in ("old", "new", "verdict")], [1, 3, "worse"])
            self.assertGreater(rows["time"]["old"], 0)
            if COUNTS_EXACTLY:
                self.assertAlmostEqual(rows["exact-instructions"]["new"] / rows["exact-instructions"]["old"], 3, delta=0.3)


class First(Release, unittest.TestCase):
    commit = "1c71c56284a126d2329a504de1b591e35e9e9d49"


main()
