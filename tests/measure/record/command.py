"""`tally record` as a wrapper: the command must behave as it would on its own."""

import os
import shutil
import signal
import subprocess
import unittest

from harness import PREFIX, ROOT, SCRATCH, TALLY, build, flat, load, main, need, run
from recorded import ALL, at, one, plain, record

BOTH = ["--heap", "--cpu"]


class Wrapping(unittest.TestCase):
    def test_input_output_and_status_pass_through(self):
        done = record(BOTH, "sh", "-c", "cat; echo oops >&2; exit 9", input="text", status=9)["done"]
        self.assertEqual(done.stdout, "text")
        self.assertTrue(done.stderr.startswith("oops\n"))

    def test_what_it_had_survives_a_crash_an_exit_without_handlers_and_a_kill(self):
        for end, status in (("_exit", 7), (11, -11), (6, -6), (9, -9)):
            result = record(ALL, plain("sites.c"), "ends", end, status=status)
            self.assertEqual(one(result["heap"]["sites"], "site_c")["allocs"], 5)
            self.assertEqual(result["program"]["exit_status"], status if status > 0 else 128 - status)

    def test_spans_that_die_with_a_process_are_missed_aloud(self):
        program = build("tests/measure/record/programs/linked.c", "tally-heap")
        for flags in ([], ["--locks"]):
            warnings = " ".join(record(flags, "sh", "-c", f"{program} killed 9; true")["warnings"])
            self.assertIn("spans of 1 of the command's processes are missing", warnings)
            self.assertNotRegex(warnings, "had no spans")

    def test_an_interrupt_reaches_the_command_and_the_run_is_kept(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
            words = [TALLY, "record", *ALL, "--out", "cut.json", plain("sites.c"), "ends", "wait"]
            with subprocess.Popen(words, cwd=SCRATCH, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as tally:
                tally.stdout.readline()
                tally.send_signal(number)
                self.assertEqual(tally.wait(60), -number)
            self.assertEqual(load("cut.json")["heap"]["allocs"], 5)

    def test_children_join_one_run_and_repeat_nothing_from_before_the_fork(self):
        heap = record(ALL, plain("sites.c"), "children")["heap"]
        self.assertEqual([one(heap["sites"], f"site_{x}")["allocs"] for x in "abc"], [1, 3, 5])
        self.assertEqual([heap[key] for key in ("processes", "allocs", "frees", "peak_bytes")], [4, 9, 3, 1002])
        self.assertEqual(sum(site["peak_bytes"] for site in heap["sites"]), 1002)

    def test_the_spans_of_every_process_are_collected_and_their_names_stay_text(self):
        program = build("tests/measure/record/programs/linked.c", "tally-heap")
        for flags in ([], ALL):
            result = record(flags, program, "spans")
            self.assertEqual({span["name"] for span in result["spans"]} - {"whole"},
                             {"read", 'write "\x1b[2J', "child"})
            self.assertNotIn("\x1b", result["done"].stderr)
            self.assertEqual("heap" in result, bool(flags))
        self.assertEqual(len(at(result["heap"]["sites"], "make")), 2)
        self.assertIn("in span read", flat(result["done"].stderr))

    def test_exact_counts_combine_with_the_rest(self):
        result = record(["--exact", *ALL, "--cpu"], plain("sites.c"), "known")
        self.assertEqual(result["heap"]["allocs"], 149)
        if "missing" in result["metrics"]["exact-instructions"]:
            self.skipTest(result["metrics"]["exact-instructions"]["missing"])
        self.assertIn("known", [function["name"] for function in result["exact"]["functions"]])
        self.assertIn("recorder's own work", result["metrics"]["exact-instructions"]["scope"])

    def test_no_sample_kills_a_translated_program_as_it_execs(self):
        result = record(["--exact", "--cpu", "--hz=10000"], "sh", "-c", "echo a | env tr a b | env tr b c")
        self.assertEqual(result["done"].stdout, "c\n")
        self.assertGreater(result["cpu"]["samples"], 0)

    def test_threads_that_allocate_load_throw_and_fork_never_deadlock(self):
        command = [plain("storm.cpp"), "storm", plain("plugin.c", "-shared", "-fPIC")]
        result = record([*ALL, "--cpu", "--hz=10000"], *command, timeout=100)
        self.assertEqual(result["done"].stdout.split(), "30000 30000 150 150 15000 15000 150 150".split())
        self.assertEqual(sum(site["allocs"] for site in at(result["heap"]["sites"], "first")), 300)
        self.assertEqual(sum(site["allocs"] for site in result["heap"]["sites"]), result["heap"]["allocs"])

    def test_real_programs_behave_the_same(self):
        git = ("rm -rf r; git init -q r; cd r; seq 9999 >f; git add f; git -c user.name=a -c "
               "user.email=a@example.invalid commit -qm m; git gc -q; git ls-tree HEAD")
        for tool, *words in (
            ("python3", "-c", "import concurrent.futures as c, json, subprocess, time\n"
             "print(sum(c.ThreadPoolExecutor(3).map(lambda n: len(json.dumps([0] * n)), range(900))))\n"
             "time.sleep(0.01); print(subprocess.check_output(['echo', 'hi']))"),
            ("perl", "-e", "$h{$_} = 'x' x ($_ % 50) for 1..50000; if (fork) { wait; print scalar %h }"),
            ("git", git),
            ("sqlite3", ":memory:", "with n(i) as (select 1 union all select i + 1 from n limit 50000) "
             "select count(distinct hex(i)) from n"),
            ("gcc", "-O1", "-S", "-o", "-", ROOT / "tests/measure/record/programs/plugin.c"),
        ):
            with self.subTest(tool):
                need(tool)
                command = ["sh", "-ec", *words] if tool == "git" else [tool, *words]
                result = record(BOTH, *command)
                self.assertEqual(result["done"].stdout, run(*command).stdout)
                self.assertTrue(result["done"].stdout)
                self.assertGreater(result["heap"]["allocs"], 1000)
                sites = result["heap"]["sites"]
                self.assertLess(sum(site.get("truncated", 0) for site in sites), 0.1 * len(sites))


class Refusals(unittest.TestCase):
    def assert_missing(self, reason, *command, kinds=("heap", "cpu")):
        result = record(BOTH, *command)
        for kind in kinds:
            self.assertIn(reason, result[kind]["missing"])
        self.assertNotIn("allocs", {**result["heap"], **result["totals"]})
        self.assertIn(reason, flat(result["done"].stderr))

    def test_a_static_program_runs_and_the_figures_are_missing_with_the_reason(self):
        self.assert_missing("statically linked", plain("sites.c", "-static"), "known", kinds=["heap"])

    def test_a_child_that_escapes_is_named(self):
        static, dynamic = plain("sites.c", "-static"), plain("sites.c")
        for script, reason in ((f"{static} known", f"{static} is statically linked"),
                               (f"env -i {dynamic} known", f"{dynamic} was started without LD_PRELOAD")):
            self.assertIn(reason, " ".join(record(BOTH, "sh", "-c", f"{script}; true")["warnings"]))
        self.assertNotIn("warnings", record(BOTH, "sh", "-c", f"{dynamic} known; absent; true"))

    def test_a_static_program_that_links_the_hooks_is_recorded(self):
        program = build("tests/measure/record/programs/sites.c", "tally-heap", ["-w", "-Ddlopen(a,b)=0", "-D_DLFCN_H",
                        "-Ddlsym(a,b)=a", "-Ddlclose(a)="], static=True)
        self.assertEqual(one(record(ALL, program, "known")["heap"]["sites"], "site_a")["allocs"], 100)

    def test_a_setgid_program_gets_the_reason(self):
        others = [1] if os.getuid() == 0 else [g for g in os.getgroups() if g != os.getgid()]
        if not others or os.statvfs(SCRATCH).f_flag & os.ST_NOSUID:
            self.skipTest("a setgid file cannot be made here")
        program = shutil.copy(plain("sites.c"), SCRATCH / "setgid")
        os.chown(program, -1, others[0])
        os.chmod(program, 0o2700 | 0o010)
        self.assert_missing("setuid or setgid", program, "known")
        self.assertIn("setuid or setgid", " ".join(record(["--cpu"], "sh", "-c", f"{program} known; true")["warnings"]))

    def test_a_program_with_its_own_malloc_gets_the_reason(self):
        program = plain("sites.c", "-l:libjemalloc_pic.a", "-lm")
        self.assert_missing("another allocator", program, "known", kinds=["heap"])

    def test_a_sanitized_program_still_runs(self):
        heap = record(ALL, plain("sites.c", "-fsanitize=address"), "churn", 10)["heap"]
        self.assertTrue("sanitizer" in heap.get("missing", "") or one(heap["sites"], "site_a")["allocs"] == 10)

    def test_tight_limits_never_kill_the_command(self):
        for limit in ("-f 1", "-v 12000", "-n 4"):
            record(BOTH, "sh", "-c", f"ulimit {limit}; exec {plain('sites.c')} known")

    def test_bad_usage_is_explained_before_anything_runs(self):
        for words, status, hint in ((["--hz=5"], 2, "--cpu"), (["--heap=most"], 2, "--heap=all"),
                                    (["--cpu", "--hz=999999"], 2, "at most"),
                                    (["--out", "no/such/run.json"], 2, "no/such"), (["--", "absent-command"], 127, "PATH")):
            self.assertIn(hint, run(TALLY, "record", *words, "touch", "ran", status=status).stderr)
        self.assertIn("TMPDIR", run(TALLY, "record", "touch", "ran", status=2, env={"TMPDIR": "/no/such"}).stderr)
        self.assertFalse((SCRATCH / "ran").exists())

    def test_no_output_is_lost_or_written_over_an_input(self):
        result = record(ALL, plain("sites.c"), "known", env={"TALLY_OUT": "own.json"})
        self.assertIn("TALLY_OUT is not written", " ".join(result["warnings"]))
        program = shutil.copy(plain("sites.c"), SCRATCH / "precious")
        for words in (["record", "--out", program, "./precious", "known"],
                      ["report", result["path"], "--out", result["path"].name]):
            self.assertIn("which is an input", flat(run(TALLY, *words, status=2).stderr))
        self.assertEqual((program.read_bytes(), load(result["path"])["heap"]["allocs"]),
                         (plain("sites.c").read_bytes(), 149))

    def test_a_run_that_a_process_left_cut_short_is_not_taken_for_whole(self):
        cut = '{"format": "tally-run", "version": 1, "spans": [{"name": "half", "calls": 12'
        result = record([], "sh", "-c", 'printf %s "$0" >"$TALLY_RECORD/7.json"', cut)
        self.assertNotIn("spans", result)
        self.assertIn("the spans of one process are left out", " ".join(result["warnings"]))

    @unittest.skipUnless(os.uname().machine == "x86_64", "only there are the waits looked up by version")
    def test_a_thread_may_wait_on_a_condition_while_another_takes_the_first_lock(self):
        early = plain("early_wait.c", "-shared", "-fPIC")
        result = record(["--locks"], plain("sites.c", "-Wl,--no-as-needed", early), "known")
        self.assertIn("waited", result["done"].stdout)

    def test_it_works_from_a_path_with_a_space_and_leaves_no_files(self):
        shutil.copytree(PREFIX, SCRATCH / "my tools", symlinks=True)
        (SCRATCH / "temporary").mkdir()
        run(SCRATCH / "my tools/bin/tally", "record", *BOTH, "--out", "moved.json", plain("sites.c"), "known",
            env={"TMPDIR": "temporary"})
        self.assertEqual((load("moved.json")["heap"]["allocs"], load("moved.json")["cpu"]["threads"]), (149, 1))
        self.assertEqual(os.listdir(SCRATCH / "temporary"), [])


main()
