"""The runner's figures, against costs that are known from the benchmarks' source."""

import csv
import functools
import io
import json
import re
import statistics
import unittest

from harness import TALLY, build, flat, load, main, run


@functools.cache
def program(**options):
    return build("tests/runtime/bench/programs/costs.c", "tally-bench", **options)


def measure(pattern, *flags, binary=None, **options):
    done = run(binary or program(), "--filter", pattern, "--time", "0.01", "--out", "run.json",
               *flags, **options)
    saved = load("run.json")
    return {row["name"]: row for row in saved["benchmarks"]}, saved, done.stdout


def value(row, metric):
    return row["per_step"][metric]["value"]


class Allocations(unittest.TestCase):
    def test_set_up_is_not_charged_to_a_step_in_either_form(self):
        rows, _, _ = measure("^set_up", "--metrics", "allocs,alloc-bytes,frees,freed-bytes", "--reps", 1)
        for row in rows.values():
            self.assertEqual([value(row, m) for m in ("allocs", "alloc-bytes", "frees", "freed-bytes")],
                             [3, 30, 3, 30])
            self.assertEqual(row["per_step"]["allocs"]["quality"], "repeatable")
            self.assertLess(row["per_step"]["time"]["best"], 2000)
        self.assertEqual([row["form"] for row in rows.values()], ["loop", "steps"])

    def test_steps_with_state_have_repeatable_figures(self):
        for flags in [], ["--no-fork"], ["--exact"], ["--latency"]:
            rows, _, _ = measure("^(lazy|batched|sized_to_fit|odd.*)$", *flags)
            self.assertEqual([value(row, "allocs") for row in rows.values()], [0, 7 / 64, 2, 7])
            self.assertEqual([row["per_step"]["allocs"]["steps"] for row in rows.values()],
                             [100, 64, 100, 100])
            self.assertEqual("time" in rows["lazy"]["per_step"], flags != ["--exact"])

    def test_the_peak_is_the_steps_own(self):
        rows, _, _ = measure("^peak$", "--metrics", "peak-bytes,each=alloc-bytes/allocs")
        self.assertEqual(value(rows["peak"], "peak-bytes"), 5000)
        self.assertEqual(value(rows["peak"], "each"), 5000)
        self.assertEqual(list(rows["peak"]["per_step"]), ["time", "peak-bytes", "each"])

    def test_sites_have_exact_counts_per_step(self):
        rows, _, text = measure("^(set_up_loop|set_up_steps|paused|pool)$", "--sites", "--exact", "--metrics", "allocs")
        for row in rows.values():
            self.assertEqual([(s["allocs"], s["frames"][0]["function"]) for s in row["sites"]],
                             [(value(row, "allocs"), "allocate")])
        self.assertIn("costs.c", text)

    def test_a_count_that_varies_is_marked(self):
        rows, _, text = measure("^varies$", "--exact", "--metrics", "allocs")
        figure = rows["varies"]["per_step"]["allocs"]
        self.assertEqual(figure["quality"], "unsteady")
        self.assertLess(figure["low"], figure["high"])
        self.assertIn("allocs is unsteady", text)

    def test_they_are_counted_however_the_program_is_linked(self):
        jemalloc_first = program(before=("-Wl,--no-as-needed", "-ljemalloc"))
        for binary in program(static=True), jemalloc_first, program(cc="clang"):
            rows, _, _ = measure("^sized_to_fit$", binary=binary)
            self.assertEqual(value(rows["sized_to_fit"], "allocs"), 2)

    def test_under_a_sanitizer_they_are_missing_and_time_is_not(self):
        rows, saved, text = measure("^sized_to_fit$", binary=program(flags=("-fsanitize=address",)))
        self.assertIsNone(value(rows["sized_to_fit"], "allocs"))
        self.assertIn("sanitizer", saved["metrics"]["allocs"]["missing"])
        self.assertIn("sanitizer", text)
        self.assertGreater(value(rows["sized_to_fit"], "time"), 0)


class EveryMetric(unittest.TestCase):
    def test_a_pause_leaves_work_out_of_every_metric(self):
        rows, _, _ = measure("^paused$", "--metrics", "page-faults,allocs,rows")
        self.assertAlmostEqual(value(rows["paused"], "page-faults"), 10, delta=0.3)
        self.assertEqual(value(rows["paused"], "allocs"), 10)
        self.assertEqual(value(rows["paused"], "rows"), 10)

    def test_a_pool_started_in_main_is_counted(self):
        rows, saved, _ = measure("^pool$", "--metrics", "page-faults,allocs")
        self.assertAlmostEqual(value(rows["pool"], "page-faults"), 20, delta=0.5)
        self.assertEqual(value(rows["pool"], "allocs"), 5)
        self.assertIn("all threads", saved["metrics"]["page-faults"]["scope"])

    def test_spans_give_a_breakdown_per_step(self):
        for flags in [], ["--no-fork"]:
            rows, saved, text = measure("^(spans|lazy)", *flags)
            self.assertNotIn("spans", rows.pop("lazy"))
            for row in rows.values():
                found = [(s["name"], s["calls"], s["metrics"]["allocs"]["total"], s["metrics"]["allocs"]["self"])
                         for s in row["spans"]]
                self.assertEqual(found, [("step", 1, 7, 1), ("inner", 2, 6, 6)])
            self.assertIn("inner", text)
            self.assertTrue(saved["cpu_baseline"])

    def test_a_missing_metric_is_null_with_a_reason(self):
        rows, saved, text = measure("^lazy$", "--metrics", "gone/event=1/,allocs")
        self.assertIsNone(value(rows["lazy"], "gone/event=1/"))
        self.assertIn("no PMU called", saved["metrics"]["gone/event=1/"]["missing"])
        self.assertIn("Missing: gone/event=1/ (this machine has no PMU called", flat(text))


class Time(unittest.TestCase):
    """The steps watch the system's clock, so their length does not depend on the machine's speed.
    Load can only lengthen them, which the best time and the latency's median are proof against."""

    def test_a_step_of_known_length_reads_that_in_either_form(self):
        rows, _, _ = measure("^spin", "--metrics", "cpu-time", "--reps", 9, "--steps", 10)
        for row in rows.values():
            time = row["per_step"]["time"]
            self.assertAlmostEqual(time["best"], 20000, delta=1000)
            samples = sorted(time["samples"])
            self.assertEqual((row["workers"], row["steps"], len(samples)), (9, 10, 9))
            # With nine samples, the sign test leaves out one at each end.
            self.assertEqual([time["low"], time["value"], time["high"]],
                             [samples[1], statistics.median(samples), samples[7]])
        loop = rows["spin_loop"]
        self.assertAlmostEqual(loop["bytes_per_second"] * value(loop, "time"), 4000e9, delta=1)
        self.assertAlmostEqual(loop["items_per_second"] * value(loop, "time"), 2e9, delta=1)

    def test_a_set_up_for_each_batch_does_not_keep_the_batches_short(self):
        row = measure("^slow_to_size$", "--reps", 1, "--metrics", "time")[0]["slow_to_size"]
        self.assertGreater(row["steps"], 10)

    def test_five_workers_give_no_interval_and_a_budget_gives_at_least_six(self):
        time = measure("^spin_loop$", "--reps", 5, "--metrics", "time")[0]["spin_loop"]["per_step"]["time"]
        self.assertEqual((time["low"], time["high"]), (None, None))
        self.assertEqual(measure("^spin_loop$", "--time", "1e-6")[0]["spin_loop"]["workers"], 6)

    def test_latency_shows_the_rare_slow_step(self):
        rows, _, text = measure("^(stalls|spin_steps)$", "--latency", "--metrics", "time")
        latency = rows["stalls"]["latency"]
        self.assertAlmostEqual(latency["p50"], 5000, delta=600)
        self.assertGreater(latency["p99"], 99000)
        self.assertTrue(latency["p50"] <= latency["p90"] <= latency["p99"] <= latency["max"])
        self.assertAlmostEqual(rows["spin_steps"]["latency"]["p50"], 70000, delta=3000)
        self.assertIn("p99", text)

    def test_growth_is_fitted_across_arguments(self):
        rows, saved, text = measure("^square/", "--metrics", "time")
        self.assertEqual([row["arg"] for row in rows.values()], [16, 64, 256, 1024])
        self.assertEqual(saved["growth"][0]["order"], "O(n^2)")
        self.assertIn("O(n^2)", text)

    def test_doubtful_figures_come_with_a_warning(self):
        rows, _, _ = measure("^(empty|hoisted|ignores_steps|tiny_paused|lazy|forks)$")
        said = {name: [text for text in row.get("warnings", []) if "too busy" not in text] for name, row in rows.items()}
        self.assertIn("starts processes", said["forks"][0])
        for name in "empty", "hoisted", "ignores_steps":
            self.assertIn("optimised away", said[name][0])
        self.assertIn("overhead", said["tiny_paused"][0])
        self.assertEqual(said["lazy"], [])

    def test_a_search_for_rare_costs_that_flags_cut_short_is_admitted(self):
        def searched(*flags):
            text = flat(run(program(), "--filter", "^lazy$", "--metrics", "allocs", *flags).stdout)
            return re.findall(r"only (.*?) of steps were searched", text)

        self.assertEqual(searched("--time", 0.004, "--reps", 1), ["14.0 ms"])
        self.assertEqual(searched("--reps", 3), ["35.0 ms"])
        self.assertEqual(searched("--time", 0.11, "--exact"), [])
        self.assertEqual(searched("--time", 0.004, "--steps", 10), [])
        compared = run(TALLY, "ab", program(), program(), "--filter", "^lazy$", "--metrics", "allocs", "--exact", "--time", 0.01)
        self.assertEqual(flat(compared.stdout).count("only 7.00 ms of steps were searched"), 1)

    def test_few_repetitions_cut_nothing_short_where_steps_are_too_slow_for_any_search(self):
        slow = build("tests/runtime/bench/programs/slow.c", "tally-bench")
        self.assertNotIn("were searched", flat(run(slow, "--metrics", "time", "--reps", 1).stdout))


class Table(unittest.TestCase):
    def test_a_name_that_is_not_utf8_survives_csv_markdown_and_compare(self):
        name, = measure("^odd", "--metrics", "allocs")[0]
        rows = list(csv.DictReader(io.StringIO(run(TALLY, "report", "run.json", "--format", "csv").stdout)))
        self.assertEqual({row["name"][-4:] for row in rows}, {r"\xff"})
        markdown = run(TALLY, "report", "run.json", "--format", "markdown").stdout.splitlines()
        bars = [len(re.findall(r"(?<!\\)\|", line)) for line in markdown if line.startswith("|")]
        self.assertEqual(bars, bars[:1] * 3)
        compared = json.loads(run(TALLY, "compare", "run.json", "run.json", "--format", "json").stdout)
        self.assertEqual({row["name"] for row in compared["rows"]}, {name})

    def test_a_ratio_with_nothing_to_divide_by_is_null(self):
        rows, _, text = measure("^lazy$", "--metrics", "each=time/allocs")
        self.assertIsNone(value(rows["lazy"], "each"))
        self.assertNotRegex(text, r"(?i)\b(nan|inf)\b")

    def test_it_fits_the_page_keeps_names_as_text_and_comes_back_from_the_file(self):
        metrics = "+cpu-time,page-faults,context-switches,user-time,max-rss,frees,peak-bytes,task-clock"
        rows, saved, text = measure("^(odd|spin_loop)", "--metrics", metrics, "--label", "a\tb")
        self.assertLessEqual(max(map(len, text.splitlines())), 100)
        self.assertIn('odd "name", |\\\n\033[31m\\xff', rows)
        self.assertIn(r'odd "name", |\\x0a\x1b[31m\xff', text)
        self.assertNotIn("\033", text)
        self.assertEqual(saved["label"], "a\tb")
        self.assertIn("gcc", saved["program"]["compiler"])
        rows, saved, text = measure("^spin_loop", "--metrics", "allocs,cpu-time")
        self.assertEqual(run(TALLY, "report", "run.json").stdout, text)


class Barriers(unittest.TestCase):
    def test_values_come_through_unchanged(self):
        for cc, language in (("gcc", "-std=c99"), ("clang", "-std=c11"), ("g++", "-std=c++11"),
                             ("clang++", "-std=c++20")):
            for level in "0123":
                with self.subTest(cc=cc, level=level):
                    flags = [language, f"-O{level}", "-pedantic", "-Wconversion", "-Wcast-qual",
                             "-Wshadow", "-x", "c++" if "+" in cc else "c"]
                    run(build("tests/runtime/bench/programs/barriers.c", flags=flags, cc=cc))


main()
