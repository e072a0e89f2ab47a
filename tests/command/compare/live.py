"""tally ab, bench and compare, on real programs."""

import functools
import json
import os
import unittest

from harness import ROOT, SCRATCH, TALLY, build, flat, load, main, run

COUNTS_EXACTLY = "missing" not in run(TALLY, "events", "exact-instructions").stdout
needs_counts = unittest.skipUnless(COUNTS_EXACTLY, "the translator is not available here")


@functools.cache
def subject(*macros):
    return build("tests/command/compare/programs/subject.c", "tally-bench", [f"-D{m}" for m in macros])


def judge(*command, status=None):
    done = run(TALLY, *command, "--format", "json", status=status)
    result = json.loads(done.stdout)
    assert done.returncode == (0 if result["passed"] else 1)
    return {(row["name"], row["metric"]): row for row in result["rows"]}, result


def causes(row, kind):
    return {c["name"]: c["new"] - c["old"] for c in row.get("causes", []) if c["kind"] == kind}


class Ab(unittest.TestCase):
    def test_a_known_change_in_time_is_found_and_measured(self):
        rows, _ = judge("ab", subject(), subject("WAIT_NS=24000"), "--filter", "wait", "--metrics", "time",
                        "--reps", 16, status=1)
        self.assertEqual(rows["wait", "time"]["verdict"], "worse")
        self.assertAlmostEqual(rows["wait", "time"]["change"], 0.2, delta=0.03)
        rows, _ = judge("ab", subject(), subject(), "--filter", "wait", "--metrics", "time", "--reps", 24, status=0)
        self.assertEqual(rows["wait", "time"]["verdict"], "same")

    def test_a_cost_that_comes_seldom_is_found(self):
        rows, _ = judge("ab", subject("RARE_NS=0"), subject("RARE_NS=500000"), "--filter", "flush",
                        "--metrics", "allocs", "--reps", 40, status=1)
        self.assertEqual([rows["flush", metric]["verdict"] for metric in ("time", "allocs")], ["worse"] * 2)
        alone = run(subject("RARE_NS=500000"), "--filter", "flush", "--metrics", "allocs", "--reps", 1)
        self.assertIn("steps are uneven", alone.stdout)

    def test_under_six_pairs_there_is_no_interval(self):
        rows, _ = judge("ab", subject(), subject("WAIT_NS=90000"), "--filter", "wait", "--metrics", "time",
                        "--reps", 5, status=0)
        self.assertEqual([rows["wait", "time"][key] for key in ("low", "high", "verdict")], [None, None, "unsure"])

    @needs_counts
    def test_two_instructions_more_are_found_and_traced_to_their_function(self):
        rows, _ = judge("ab", subject(), subject("TURNS=1001"), "--exact", "--time", 0.01, "--filter", "work|scan",
                        "--margin", "exact-instructions=0", status=1)
        for name in "work", "scan_alone":
            row = rows[name, "exact-instructions"]
            self.assertEqual((row["new"] - row["old"], row["verdict"]), (2, "worse"))
            self.assertEqual(causes(row, "function"), {"scan": 2})

    def test_new_allocations_are_traced_to_their_span_and_site(self):
        rows, _ = judge("ab", subject(), subject("BLOCKS=2"), "--exact", "--time", 0.01, "--filter", "work", status=1)
        self.assertEqual(causes(rows["work", "allocs"], "span"), {"emitting": 2})
        self.assertEqual(causes(rows["work", "alloc-bytes"], "site"), {"emit": 48})
        self.assertEqual(rows["work", "peak-bytes"]["new"], 24)

    def test_more_time_is_traced_to_its_span(self):
        rows, _ = judge("ab", subject(), subject("TURNS=20000"), "--filter", "work", "--reps", 8, status=1)
        self.assertEqual(list(causes(rows["work", "time"], "span")), ["scanning"])

    def test_added_removed_and_failed_benchmarks_are_listed(self):
        quick = "--exact", "--time", 0.002, "--metrics", "allocs"
        self.assertEqual(judge("ab", subject(), subject("EXTRA=0"), *quick, status=0)[1]["added"], ["extra"])
        self.assertEqual(judge("ab", subject("EXTRA=0"), subject(), *quick, status=0)[1]["removed"], ["extra"])
        rows, result = judge("ab", subject("EXTRA=0"), subject("EXTRA=1"), *quick, status=1)
        self.assertEqual([(f["name"], f["side"]) for f in result["failed"]], [("extra", "new")])
        self.assertIn(("work", "allocs"), rows)
        done = run(TALLY, "ab", subject(), subject("EXTRA=0"), "--filter", "extra", status=2)
        self.assertIn("nothing in common", done.stderr)

    def test_two_benchmarks_of_one_program_are_compared(self):
        program = subject("BLOCKS=2")
        rows, _ = judge("ab", f"{program}:work", f"{program}:scan_alone", "--reps", 6)
        row = rows["work → scan_alone", "allocs"]
        self.assertEqual((row["old"], row["new"], row["verdict"]), (2, 0, "better"))

    def test_slow_set_up_cancels_and_only_unthreaded_work_is_pinned(self):
        program = build("tests/command/compare/programs/placed.c", "tally-bench")
        rows, _ = judge("ab", program, program, "--reps", 2, "--metrics", "cpus,allocs", status=0)
        self.assertEqual(rows["alone", "cpus"]["new"], 1)
        self.assertEqual(rows["threaded", "cpus"]["new"], len(os.sched_getaffinity(0)))
        self.assertEqual(rows["slow_set_up", "allocs"]["new"], 0)
        self.assertLess(rows["slow_set_up", "time"]["new"], 1e6)

    def test_whole_commands_are_interleaved(self):
        rows, _ = judge("ab", "--commands", "echo a >> order", "echo b >> order; sleep 0.1", "--reps", 11,
                        "--metrics", "cpu-time", status=1)
        self.assertEqual(rows["command", "time"]["verdict"], "worse")
        order = (SCRATCH / "order").read_text().split()
        self.assertEqual([sorted(order[i:i + 2]) for i in range(0, len(order), 2)], [["a", "b"]] * 12)
        _, result = judge("ab", "--commands", "true", "exit 3", status=1)
        self.assertIn("status 3", result["failed"][0]["error"])

    @needs_counts
    def test_whole_commands_get_exact_counts(self):
        rows, _ = judge("ab", "--commands", "seq 1000", "seq 2000", "--exact", status=1)
        self.assertEqual(rows["command", "exact-instructions"]["verdict"], "worse")

    def test_what_is_not_a_benchmark_is_named(self):
        for words, cause in ((["/bin/true", subject()], "does not work as a tally benchmark"),
                             (["absent", subject()], "cannot find"), (["/etc/passwd", subject()], "tally compare"),
                             ([subject()], "too few"), ([ROOT / "examples/first/first.c", subject()], "is source"),
                             (["--git", "main", "x"], "--build"),
                             ([f"{subject()}:nope", f"{subject()}:work"], "no benchmark 'nope'")):
            self.assertIn(cause, run(TALLY, "ab", *words, status=2).stderr)


class SeparateRuns(unittest.TestCase):
    def test_runs_of_one_program_do_not_fail_each_other(self):
        for i in range(21):
            run(subject(), "--filter", "work", "--time", 0.03, "--metrics", "allocs", "--out", f"{i}.json")
        outputs = [run(TALLY, "compare", f"{i}.json", f"{i + 1}.json", "--format", "json", status=None) for i in range(20)]
        verdicts = [row["verdict"] for done in outputs for row in json.loads(done.stdout)["rows"]]
        self.assertGreaterEqual(len(verdicts), 40)
        self.assertLessEqual(verdicts.count("worse") + verdicts.count("better"), 3, verdicts)

    def test_profiles_are_compared_per_call_and_traced_to_the_inner_span(self):
        for name, macros in ("old", ["BLOCKS=1"]), ("new", ["BLOCKS=3"]):
            run(subject("PROFILE", *macros), env={"TALLY_OUT": f"{name}.json", "TALLY_METRICS": "time,allocs"})
        rows, _ = judge("compare", "old.json", "new.json", status=1)
        self.assertEqual([rows["request", "allocs"][key] for key in ("old", "new", "verdict")], [1, 3, "worse"])
        self.assertEqual(causes(rows["request", "allocs"], "span"), {"emitting": 2})
        self.assertEqual(rows["scanning", "allocs"]["verdict"], "same")

    def test_a_program_that_reads_the_output_always_finds_json(self):
        quick = "--exact", "--time", 0.002, "--metrics", "allocs", "--filter", "work"
        _, first = judge("bench", subject(), *quick, "--history", "fresh", status=0)
        self.assertEqual((first["passed"], first["added"]), (True, ["work"]))
        for command in [subject()], [TALLY, "bench", subject(), "--history", "fresh"]:
            self.assertEqual(json.loads(run(*command, *quick, "--out", "-").stdout)["format"], "tally-run")

    def test_the_commands_list_names_as_the_program_does(self):
        for words in ["bench", subject()], ["ab", subject(), subject()]:
            self.assertEqual(run(TALLY, *words, "--list").stdout, run(subject(), "--list").stdout)

    def test_bench_shows_the_change_since_the_last_run_or_a_baseline(self):
        quick = "--exact", "--time", 0.002, "--metrics", "allocs"
        first = run(TALLY, "bench", subject(), *quick, "--save-baseline", "main")
        self.assertIn("no earlier run", first.stderr)
        second = run(TALLY, "bench", subject("BLOCKS=2"), *quick, "--filter", "work", status=1)
        self.assertIn("allocs 0 2 +2 worse", flat(second.stdout))
        self.assertNotIn("Removed", second.stdout)
        self.assertIn("--accept", second.stderr)
        run(TALLY, "bench", subject("BLOCKS=2"), *quick, "--filter", "work", "--accept", status=1)
        _, result = judge("bench", subject("BLOCKS=2"), *quick, "--out", "run.json", status=0)
        self.assertEqual(result["added"], [])
        self.assertEqual(len(load("run.json")["benchmarks"]), 3)
        judge("bench", subject("BLOCKS=2"), *quick, "--baseline", "main", status=1)
        self.assertIn("--save-baseline", run(TALLY, "bench", subject(), "--baseline", "other", status=2).stderr)


main()
