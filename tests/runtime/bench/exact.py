"""Exact counts through the runner, the meter and the command."""

import unittest
from pathlib import Path

from harness import SCRATCH, TALLY, build, flat, load, main, needs_translator, run


def measure(program, *flags, **options):
    text = run(program, "--exact", "--time", "0.002", "--out", "run.json", *flags, **options).stdout
    return {row["name"]: row for row in load("run.json")["benchmarks"]}, text


def counts(row):
    names = "exact-instructions", "exact-branches", "rep-iterations", "syscalls"
    return [row["per_step"][name]["value"] for name in names]


@needs_translator
class Counted(unittest.TestCase):
    known = build("tests/runtime/bench/programs/known_steps.c", "tally-bench")
    varied = build("tests/runtime/bench/programs/varied_steps.c", "tally-bench")

    def test_a_step_reads_its_own_instructions_and_the_loops(self):
        rows, _ = measure(self.known)
        self.assertEqual(counts(rows["nops"]), [102, 1, 0, 0])
        self.assertEqual(counts(rows["own_loop"]), [1000, 500, 0, 0])
        self.assertEqual(counts(rows["paused"]), [102, 1, 0, 0])
        # Each loop has a way in and out, which the compiler lays out as it likes.
        self.assertIn(counts(rows["one_at_a_time"])[0], range(102, 107))
        self.assertEqual({f["name"] for f in rows["paused"]["exact"]["functions"] if "tl_" in f["name"]}, set())
        self.assertEqual(rows["nops"]["per_step"]["exact-instructions"]["quality"], "repeatable")

    def test_they_come_by_default_with_functions_and_lines(self):
        run(self.known, "--filter", "nops", "--reps", 1, "--out", "run.json")
        [row] = load("run.json")["benchmarks"]
        self.assertEqual([(f["name"], f["instructions"]) for f in row["exact"]["functions"]],
                         [("tally_body_nops", 102)])
        line = row["exact"]["lines"][0]
        source = Path(line["file"]).read_text(encoding="utf-8").splitlines()
        self.assertEqual((source[line["line"] - 1].strip(), line["instructions"]), ("NOPS(100);", 100))
        self.assertIn(f"known_steps.c:{line['line']}", run(TALLY, "report", "run.json").stdout)

    def test_string_instructions_and_system_calls_do_not_look_free(self):
        rows, _ = measure(self.varied, "--filter", "fills|calls_kernel")
        self.assertEqual(counts(rows["fills"])[2], 3000)
        self.assertEqual(counts(rows["calls_kernel"])[3], 2)

    def test_our_malloc_hooks_are_not_counted(self):
        rows, _ = measure(self.varied, "--filter", "allocates")
        modules = {f["module"].split("/")[-1] for f in rows["allocates"]["exact"]["functions"]}
        self.assertEqual(modules, {"libc.so.6", "varied_steps"})

    def test_the_count_does_not_depend_on_the_environment_or_the_flags(self):
        first, _ = measure(self.varied, "--filter", "allocates")
        again, _ = measure(self.varied, "--label", "x" * 333, "--filter", "allocates|fills",
                           env={"PADDING": "y" * 1237})
        self.assertEqual(counts(first["allocates"]), counts(again["allocates"]))

    def test_a_count_that_varies_has_its_range_and_cause(self):
        rows, text = measure(self.varied, "--filter", "random")
        figure = rows["random"]["per_step"]["exact-instructions"]
        self.assertEqual(figure["quality"], "unsteady")
        self.assertLess(figure["low"], figure["high"])
        self.assertIn("random", figure["why"])
        self.assertIn("exact-instructions is unsteady", text)

    def test_counting_a_program_that_counts_is_explained(self):
        done = run(TALLY, "stat", "--exact", self.known, "--exact", "--time", "0.002", "--filter", "nops")
        self.assertIn("counts for itself; run that directly", flat(done.stderr))

    def test_a_meter_counts_inside_a_translated_program(self):
        program = build("tests/runtime/bench/programs/inner_meter.c")
        self.assertEqual(run(TALLY, "stat", "--exact", "--", program).stdout, "2000 1000\n")
        self.assertIn("tally stat --exact", run(program).stdout)

    def test_stat_counts_a_whole_command_and_passes_its_status_on(self):
        def count(turns):
            script = f"i=0; while [ $i -lt {turns} ]; do i=$((i+1)); done; echo done; exit 3"
            done = run(TALLY, "stat", "--exact", "--out", "run.json", "--", "sh", "-c", script, status=3)
            self.assertEqual(done.stdout, "done\n")
            self.assertIn("Counted from", done.stderr)
            saved = load("run.json")
            total = saved["totals"]["exact-instructions"]
            self.assertEqual(sum(f["instructions"] for f in saved["exact"]["functions"]), total)
            return total

        self.assertEqual(count(100), count(100))
        self.assertGreater(count(200), count(100))


class Uncounted(unittest.TestCase):
    def test_what_cannot_be_counted_costs_no_other_figure(self):
        static = build("tests/runtime/bench/programs/known_steps.c", "tally-bench", static=True)
        dynamic = build("tests/runtime/bench/programs/known_steps.c", "tally-bench")
        for program, flags, env in ((dynamic, ["--no-fork"], {}), (static, ["--no-fork"], {}),
                                    (dynamic, [], {"TALLY_TRANSLATOR": str(SCRATCH / "absent")})):
            text = run(program, "--filter", "nops", "--reps", 1, "--out", "run.json", *flags, env=env).stdout
            saved = load("run.json")
            per_step = saved["benchmarks"][0]["per_step"]
            self.assertIsNone(per_step["exact-instructions"]["value"])
            self.assertIn(saved["metrics"]["exact-instructions"]["missing"], flat(text))
            self.assertEqual(per_step["allocs"]["value"], 0)
            self.assertGreater(per_step["time"]["value"], 0)


main()
