"""Commands that `ab --commands` and `stat` run many times: their input, output, parameters and ranking."""

import json
import os
import random
import statistics
import subprocess
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path

from harness import COUNTS_EXACTLY, SCRATCH, TALLY, build, flat, load, main, needs_translator, run

TIMES_ONLY = ("--metrics", "cpu-time")
ONCE = ("--warmup", 0, "--reps", 1, *TIMES_ONLY)
# It notes what kind of file its output is, and whether that is empty.
DESCRIBE_OUTPUT = 'exec 3>&1; echo "$(stat -L -c "%F" /dev/fd/3)" >> seen; echo text'


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=SCRATCH))
        (self.folder / "tmp").mkdir()
        self.addCleanup(lambda: self.assertEqual(os.listdir(self.folder / "tmp"), []))

    def tally(self, *words, **options):
        return run(TALLY, *words, cwd=self.folder, env={"TMPDIR": str(self.folder / "tmp")}, **options)

    def ab(self, *words, **options):
        return json.loads(self.tally("ab", "--commands", *words, "--format", "json", **options).stdout)

    def lines(self, name="seen"):
        """Takes the file away, so that it can be used again."""
        lines = (self.folder / name).read_text().splitlines()
        (self.folder / name).unlink()
        return lines


class Input(InFolder):
    TEXT = "".join(f"{n * n}\n" for n in range(40000))  # several times what a pipe holds

    def setUp(self):
        super().setUp()
        (self.folder / "data").write_text(self.TEXT)
        self.sum = run("cksum", input=self.TEXT).stdout.strip()

    def test_every_pass_of_ab_reads_all_of_it(self):
        three = (*["cksum >> seen"] * 3, "--reps", 1)
        with open(self.folder / "data") as file:
            for words, options in ((["--input", "data"], {}), ([], {"stdin": file}),
                                   (["--input", "-"], {"input": self.TEXT}),
                                   (["--input", "/dev/stdin"], {"input": self.TEXT})):
                self.ab(*three, *words, **options)
                self.assertEqual(self.lines(), [self.sum] * (15 if COUNTS_EXACTLY else 6), words)

    def test_ab_says_when_it_leaves_a_pipe_alone(self):
        result = self.ab("wc -c >> seen", "wc -c >> seen", *ONCE, input="unused")
        self.assertEqual(self.lines(), ["0", "0"])
        self.assertIn("--input -", " ".join(result["warnings"]))

    def test_every_run_of_stat_reads_all_of_it(self):
        with open(self.folder / "data") as file:
            for words, options in ((["--input", "data"], {}), ([], {"stdin": file}), ([], {"input": self.TEXT}),
                                   (["--exact"], {"input": self.TEXT})):
                done = self.tally("stat", "--reps", 2, "--warmup", 1, *words, "--", "cksum", **options)
                self.assertEqual(done.stdout.splitlines(), [self.sum] * 3, words)

    def test_a_file_is_read_from_where_it_stood(self):
        with open(self.folder / "data", "rb", buffering=0) as file:
            file.seek(6)
            self.assertEqual(self.tally("stat", "--reps", 2, "--", "head", "-n2", stdin=file).stdout, "9\n16\n" * 2)

    def test_a_later_run_may_read_further_into_a_pipe(self):
        script = "if [ -e again ]; then cksum; else touch again; head -c 2; fi"
        done = self.tally("stat", "--reps", 2, "--", "sh", "-c", script, input=self.TEXT)
        self.assertEqual(done.stdout, f"0\n{self.sum}\n")

    def test_a_pipe_that_stays_open_is_not_waited_for_nor_emptied(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        self.tally("stat", "--reps", 2, "--", "true", stdin=reading)
        os.write(writing, b"for the caller")
        self.tally("stat", "--reps", 2, "--", "sleep", 0.01, stdin=reading)
        os.set_blocking(reading, False)
        self.assertEqual(os.read(reading, 100), b"for the caller")

    def test_an_endless_pipe_is_recorded_only_as_far_as_it_is_read(self):
        with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as source:
            done = self.tally("stat", "--reps", 3, "--", "head", "-n1", stdin=source.stdout)
            source.kill()
        self.assertEqual(done.stdout, "y\n" * 3)

    def test_prepare_may_replace_the_input(self):
        done = self.tally("stat", "--reps", 2, "--prepare", "echo x >> all; cp all new; mv new in; echo hidden",
                          "--input", "in", "--", "wc", "-l")
        self.assertEqual(done.stdout, "1\n2\n")


class Output(InFolder):
    def test_it_is_a_fresh_file_in_every_pass_unless_another_place_is_named(self):
        self.ab(*[DESCRIBE_OUTPUT] * 3, "--reps", 1)
        self.assertEqual(set(self.lines()), {"regular empty file"})
        for where, kind in (("pipe", "fifo"), ("null", "character special file"), ("kept", "regular empty file")):
            self.ab(DESCRIBE_OUTPUT, DESCRIBE_OUTPUT, *ONCE, "--output", where)
            self.tally("stat", "--reps", 2, "--output", where, "--", "sh", "-c", DESCRIBE_OUTPUT)
            self.assertEqual(self.lines(), [kind] * 4)
        self.assertEqual(self.lines("kept"), ["text"])

    def test_a_pipe_is_drained_and_inherit_shows_both_streams(self):
        self.ab("seq 100000", "seq 100000", *ONCE, "--output", "pipe")
        done = self.tally("ab", "--commands", "expr 6000 + 1", "expr 7000 + 1 >&2", *ONCE, "--output", "inherit")
        self.assertIn("6001", done.stdout)
        self.assertIn("7001", done.stderr)

    @needs_translator
    def test_grep_does_the_work_that_it_does_for_a_user(self):
        (self.folder / "words").write_text("needle\n" * 30000)
        self.tally("stat", "--exact", "--out", "alone.json", "--", "grep", "needle", "words")
        alone = load(self.folder / "alone.json")["totals"]["exact-instructions"]
        rows = self.ab("grep -q needle words", "grep needle words", "--exact", status=1)["rows"]
        row = next(row for row in rows if row["metric"] == "exact-instructions")
        self.assertAlmostEqual(row["new"] / alone, 1, delta=0.02)
        self.assertGreater(row["new"], 5 * row["old"])


class Around(InFolder):
    def test_each_run_is_prepared_between_one_setup_and_one_cleanup(self):
        self.ab("echo a >> seen", "echo b >> seen", "--prepare", "echo A >> seen", "--prepare", "echo B >> seen",
                "--setup", "echo '(' >> seen", "--cleanup", "echo ')' >> seen",
                "--warmup", 3, "--reps", 2, *TIMES_ONLY)
        self.assertRegex("".join(self.lines()), r"^\((AaBb|BbAa){5}\)$")

    @needs_translator
    def test_counted_runs_are_prepared_too_and_preparing_is_not_counted(self):
        result = self.ab("mkdir made", "--prepare", "rm -rf made; seq {n}", "--parameter-list", "n", "1,30000",
                         "--exact")
        counts = [each["per_step"]["exact-instructions"]["value"] for each in result["benchmarks"]]
        self.assertAlmostEqual(counts[1] / counts[0], 1, delta=0.01)

    @needs_translator
    def test_a_run_that_fails_while_it_is_counted_gives_no_count(self):
        result = self.ab("true", "mkdir a", "true", "--exact", status=1)
        self.assertIn("File exists", result["benchmarks"][1]["error"])
        result = self.ab("mkdir c", "mkdir d", "true", "--warmup", 0, "--reps", 1)
        figures = [benchmark["per_step"]["exact-instructions"] for benchmark in result["benchmarks"]]
        self.assertEqual([figure["value"] is None for figure in figures], [True, True, False])
        self.assertIn("File exists", figures[0]["why"])
        self.assertFalse(result["metrics"]["exact-instructions"].get("missing"))

    def test_a_failure_quotes_the_command_and_the_others_go_on(self):
        result = self.ab("true", "echo first >&2; echo no such thing >&2; exit 4", ":", "--reps", 2, *TIMES_ONLY,
                         "--cleanup", "touch cleaned", status=1)
        self.assertIn('status 4, and said "no such thing"', result["benchmarks"][1]["error"])
        self.assertEqual([("rank" in each, each.get("workers", 0)) for each in result["benchmarks"]],
                         [(True, 2), (False, 0), (True, 2)])
        self.assertTrue((self.folder / "cleaned").exists())

    def test_an_exit_status_can_be_ignored_but_not_a_crash(self):
        result = self.ab("true", "false", "kill -KILL $$", *ONCE, "--ignore-failure", status=1)
        self.assertEqual([bool(each["error"]) for each in result["benchmarks"]], [False, False, True])
        self.assertIn("status 1", result["benchmarks"][1]["warnings"][0])

    def test_a_shell_can_be_chosen(self):
        self.ab("echo $0 >> seen", "[[ a ]]", *ONCE, "--shell", "bash", "--prepare", "[[ a ]]")
        self.assertEqual(self.lines(), ["bash"])

    def test_mistakes_are_named_and_nothing_is_overwritten(self):
        (self.folder / "data").write_text("precious")
        two, scan = ("ab", "--commands", "true", "true"), ("ab", "--commands", "echo {n}", "--parameter-scan", "n")
        for words, cause in (
                (two[:3], "too few commands"), ((*two, "--warmup", "-1"), "whole number"),
                ((*two, "--input", "absent"), "cannot read --input"), ((*two, "--input", "."), "directory"),
                ((*two, "--output", "absent/x"), "cannot write --output"),
                ((*two, "--input", "data", "--output", "./data"), "would overwrite"),
                ((*two, "--input", "data", "--out", "data"), "would overwrite"),
                ((*two, "--prepare", "echo oops; false"), '"oops"'), ((*two, "--setup", "false"), "--setup 'false'"),
                ((*two, *["--prepare", ":"] * 3), "once for each"), ((*two, "--command-name", "a"), "once for each"),
                ((*two, "true", "--margin", "time=1"), "no verdict"),
                ((*two, "--parameter-list", "n", "1,2"), "write {n}"),
                ((*two, "--parameter-step-size", 2), "--parameter-scan"),
                ((*two[:3], "--setup", "echo {n}", "--parameter-list", "n", "1,2"), "only the last"),
                ((*scan, 1), "more values"), ((*scan, 2, 1), "upwards"), ((*scan, 1, "1e3"), "'1e3'"),
                ((*scan, 1, 2, "--parameter-step-size", 0), "above 0"), ((*scan, 1, 1001), "over 1000"),
                ((*scan, 1, 2, "--parameter-list", "n", "a"), "two parameters"),
                (("ab", "old", "new", "--input", "data"), "add --commands"), (("ab", "a", "b", "c"), "too many"),
                (("stat", "--prepare", ":", "--prepare", ":", "--", "true"), "one --prepare")):
            self.assertIn(cause, flat(self.tally(*words, status=2).stderr), words)
        self.assertIn("warm-up", self.tally("stat", "--warmup", 1, "--", "false", status=1).stderr)
        self.assertEqual(self.lines("data"), ["precious"])


class Parameters(InFolder):
    def names(self, *words):
        return [benchmark["name"] for benchmark in self.ab(*words, *ONCE)["benchmarks"]]

    def test_a_scan_takes_the_steps_that_decimal_arithmetic_does(self):
        chance = random.Random(16)
        for _ in range(12):
            places = chance.randrange(4)
            least, step = (Decimal(chance.randrange(*bounds)).scaleb(-places) for bounds in ((-30, 30), (1, 20)))
            values = [least + i * step for i in range(chance.randrange(1, 6))]
            most = values[-1] + chance.choice((0, step / 2))
            names = self.names("true {x}", "--parameter-scan", "x", least, most, "--parameter-step-size", step)
            self.assertEqual(names, [f"true {value}" for value in values])

    def test_lists_multiply_and_only_their_names_are_replaced(self):
        names = self.names("echo '{a}|{b}|{c}' >> seen", "--parameter-list", "a", r"1\,5,{b}",
                           "--parameter-list", "b", "x,", "--command-name", "with {a}")
        self.assertEqual(sorted(self.lines()), sorted(["1,5|x|{c}", "1,5||{c}", "{b}|x|{c}", "{b}||{c}"]))
        self.assertEqual(names, ["with 1,5, b=x", "with 1,5, b=", "with {b}, b=x", "with {b}, b="])
        self.assertEqual(self.names("true", "true", "true"), ["true", "true #2", "true #3"])

    @needs_translator
    def test_two_commands_are_judged_at_each_value(self):
        result = self.ab("wc -l", "sort", "--parameter-list", "n", "1,3000", "--setup", "seq {n} > in{n}",
                         "--input", "in{n}", "--exact", "--margin", "exact-instructions=200", status=1)
        verdicts = {row["name"]: row["fails"] for row in result["rows"] if row["metric"] == "exact-instructions"}
        self.assertEqual(verdicts, {"command/n=1": False, "command/n=3000": True})


class Ranking(InFolder):
    def test_each_ratio_is_the_median_over_the_rounds(self):
        result = self.ab("seq 3000", "true", "seq 30000", "--reps", 7, *TIMES_ONLY)
        ranked = sorted(result["benchmarks"], key=lambda each: each["rank"]["ratio"])
        first = next(each for each in ranked if each["rank"]["low"] == each["rank"]["high"])
        for each in ranked:
            ratios = [a / b for a, b in zip(*(side["per_step"]["time"]["samples"] for side in (each, first)))]
            self.assertEqual(len(ratios), 7)
            for key, expected in (("ratio", statistics.median(ratios)), ("low", min(ratios)), ("high", max(ratios))):
                self.assertAlmostEqual(each["rank"][key] / expected, 1, places=4)

    @needs_translator
    def test_equals_share_a_place_and_the_saved_run_shows_the_same(self):
        shown = self.tally("ab", "--commands", "seq 9000", "seq 1", "seq 2000", "seq 1", "--exact",
                           "--out", "ranked.json").stdout
        saved = load(self.folder / "ranked.json")["benchmarks"]
        self.assertEqual([each["rank"]["place"] for each in saved], [4, 1, 3, 1])
        table = shown[shown.index("ranked "):shown.index("told apart")]
        self.assertRegex(table, r"seq 1 +1 .*\nseq 1 #2 +1 .*\nseq 2000 +3 .*\nseq 9000 +4 ")
        self.assertIn(table, self.tally("report", "ranked.json").stdout)
        self.tally("compare", "ranked.json", "ranked.json")
        self.tally("merge", "ranked.json", "ranked.json", "--out", "merged.json")
        self.assertNotIn("ranked ", self.tally("report", "merged.json").stdout)

    @needs_translator
    def test_two_commands_are_ranked_above_their_verdict(self):
        shown = self.tally("ab", "--commands", "seq 9000", "seq 1", "--exact", "--command-name", "long",
                           "--command-name", "short\x1b[2J").stdout
        self.assertRegex(shown, r"(?s)short\\x1b\[2J +1 .*long +2 .*long → short.*Passed")

    def test_a_ranking_is_saved_in_the_format_that_its_name_gives(self):
        for name, start in (("ranks.md", "### "), ("ranks.csv", "kind,"), ("ranks.html", "<!doctype"), ("ranks", "{")):
            self.tally("ab", "--commands", "seq 1", "seq 2", "seq 3", *ONCE, "--out", name)
            self.assertEqual((self.folder / name).read_text().lower()[:len(start)], start)


class Verdict(InFolder):
    def test_an_unsure_verdict_gets_six_times_the_rounds(self):
        """The new side takes less memory and more by turns, so no number of rounds settles it."""
        zeros = "exec dd if=/dev/zero count=1 of=/dev/null bs="
        old = f"echo >> seen; {zeros}2M"
        new = f"if [ -s flag ]; then : > flag; n=1; else echo > flag; n=4M; fi; {zeros}$n"
        result = self.ab(old, new, "--warmup", 0, "--time", "1ms", "--metrics", "ru_minflt", "--ignore", "time",
                         "--margin", "ru_minflt=5", "--out", "saved.json")
        rounds = load(self.folder / "saved.json")["old_run"]["benchmarks"][0]["workers"]
        self.assertEqual((result["outcome"], rounds, len(self.lines())), ("undecided", 6 * 10, 6 * 10))

    @needs_translator
    def test_a_margin_has_its_metric_measured(self):
        result = self.ab("seq 100", "seq 90000", "--exact", "--margin", "sim-cycles=5", status=1)
        self.assertTrue(next(row for row in result["rows"] if row["metric"] == "sim-cycles")["fails"])

    @needs_translator
    def test_samples_name_the_function_when_only_time_moved(self):
        program = build("tests/measure/commands/programs/stall.c")
        rows = self.ab(program, program, "--prepare", "printf fast > in", "--prepare", "printf slow > in",
                       "--input", "in", "--reps", 12, status=1)["rows"]
        rows = {row["metric"]: row for row in rows}
        self.assertEqual(rows["exact-instructions"]["verdict"], "same")
        self.assertIn("not just a matter of where the code lies", rows["time"]["note"])
        cause = rows["time"]["causes"][0]
        self.assertEqual((cause["name"], Path(cause["file"]).name), ("stall", "stall.c"))


main()
