"""Benchmarks that go wrong, and the benchmark program's command line."""

import os
import pty
import subprocess
import unittest

from harness import SCRATCH, build, flat, load, main, run

PROGRAM = build("tests/runtime/bench/programs/faults.c", "tally-bench")
QUICK = ["--reps", "1", "--metrics", "allocs"]


def on_a_terminal(*flags, **env):
    ours, theirs = pty.openpty()
    plain = {key: text for key, text in os.environ.items() if key != "NO_COLOR"}
    with subprocess.Popen([PROGRAM, *flags], stdout=theirs, stderr=theirs,
                          env={**plain, "TERM": "xterm", **env}):
        os.close(theirs)
        output = b""
        try:
            while block := os.read(ours, 4096):
                output += block
        except OSError:  # the other end has closed
            pass
    os.close(ours)
    return output.decode()


class Failures(unittest.TestCase):
    def test_each_fault_is_reported_by_name_and_the_others_still_run(self):
        done = run(PROGRAM, *QUICK, "--timeout", 3, "--out", "run.json", status=1)
        rows = {row["name"]: row for row in load("run.json")["benchmarks"]}
        for name, cause in {
            "crashes": "SIGSEGV",
            "hangs": "timed out",
            "exits": "exited with status 0",
            "never_loops": "never loops",
            "breaks": "left TALLY_LOOP early",
            "loops_twice": "second TALLY_LOOP",
            "pauses_twice": "already paused",
            "resumes_unpaused": "without a pause",
            "returns_paused": "returned while paused",
            "fails_afterwards": "wrong sum: 42",
        }.items():
            self.assertIn(cause, rows[name]["error"])
            self.assertEqual(rows[name]["per_step"], {})
            self.assertIn(f"{name} FAILED {rows[name]['error']}", flat(done.stdout))
        self.assertGreater(rows["fine"]["per_step"]["time"]["value"], 0)
        self.assertEqual((rows["skips"]["error"], rows["skips"]["skipped"]), (None, "no GPU here"))
        self.assertNotIn("chatter", done.stdout)
        self.assertEqual(done.stderr.count("after main"), 1)

    def test_a_skip_is_not_a_failure(self):
        self.assertIn("no GPU here", run(PROGRAM, "--filter", "skips").stdout)

    def test_workers_start_as_the_program_did(self):
        (SCRATCH / "inner").mkdir()
        run(PROGRAM, "--secret", "sesame", "--filter", "fine", *QUICK)

    def test_a_fixture_from_standard_input_is_warned_of(self):
        for env in {"READS": "1"}, {}:
            text = run(PROGRAM, "--filter", "fine", *QUICK, input="data", env=env).stdout
            self.assertEqual("standard input" in text, bool(env))

    def test_no_fork_stays_in_one_process_and_pin_narrows_the_processors(self):
        cpu = min(os.sched_getaffinity(0))
        for flags in [], ["--no-fork"]:
            done = run(PROGRAM, "--filter", "place", "--pin", cpu, "--out", "run.json", *flags)
            cpus, pid = load("run.json")["benchmarks"][0]["skipped"].split()
            self.assertEqual(cpus, "1")
            self.assertEqual(f"after main {pid}\n" == done.stderr, bool(flags))


class CommandLine(unittest.TestCase):
    def test_bad_usage_names_the_cause_and_runs_nothing(self):
        for flags, cause in (
            (["--fliter", "x"], "did you mean --filter"),
            (["--filter"], "needs a value"),
            (["--filter", "("], "not a regular expression"),
            (["--filter", "nothing"], "no benchmark matches"),
            (["--time", "soon"], "--time takes a time"),
            (["--time", "-1"], "--time takes a time"),
            (["--reps", "0"], "at least 1"),
            (["--steps=1.5"], "whole number"),
            (["--metrics", "alocs"], "did you mean 'allocs'"),
            (["--exact", "--metrics", "cycles"], "not repeatable"),
            (["--exact", "--latency"], "choose one"),
            (["--cpu-level", "v9"], "x86-64-v2"),
            (["--pin", "999"], "may not use processor 999"),
            (["--out", "no/such/dir.json"], "create its directory"),
            (["fine"], "--filter"),
        ):
            done = run(PROGRAM, *flags, status=2)
            self.assertIn(cause, done.stderr)
            self.assertEqual(done.stdout, "")
        self.assertIn("two benchmarks are called 'fine'", run(PROGRAM, env={"TWINS": "1"}, status=2).stderr)

    def test_list_and_help(self):
        self.assertEqual(run(PROGRAM, "--list", "--filter", "^f").stdout, "fails_afterwards\nfine\n")
        text = run(PROGRAM, "--help").stdout
        self.assertIn("--no-fork", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)

    def test_a_terminal_gets_progress_and_colour_unless_told_not_to(self):
        coloured = on_a_terminal("--filter", "fine", *QUICK)
        self.assertIn("% timing fine", coloured)
        self.assertIn("\033[1m", coloured)
        self.assertNotRegex(on_a_terminal("--filter", "fine", *QUICK, NO_COLOR="1"), "\033\\[\\d*m")

    def test_an_unoptimised_build_is_pointed_out(self):
        slow = build("tests/runtime/bench/programs/faults.c", "tally-bench", ["-O0"])
        self.assertIn("without optimisation", run(slow, "--filter", "fine", *QUICK).stdout)


main()
