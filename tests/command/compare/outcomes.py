"""The rules that turn verdicts into outcomes, on runs written by hand."""

import json
import unittest

from by_hand import compare
from harness import SCRATCH, TALLY, load, main, run

GUEST = {"machine": {"virtual_machine": True, "kernel": "6.1"}}
COUNTS = {"exact-instructions": 10000, "sim-cycles": 5000}


def outcome(old, new, *flags, status=0, facts=None):
    """Compares one benchmark on a guest, where a time may move twofold. Returns its rows and the comparison."""
    rows, saved, _ = compare({"a": old}, {"a": new}, *flags, status=status, facts=facts, old_extra=GUEST, new_extra=GUEST)
    return {metric: row for (_, metric), row in rows.items()}, saved


def histogram(counts):
    """Values under 128 have a bucket each, and each further power of two has 64."""
    def bucket(value):
        shift = max(value.bit_length() - 7, 0)
        return 64 * shift + (value >> shift)
    return [[bucket(value), count] for value, count in sorted(counts.items())]


def spread(counts):
    calls, total = sum(counts.values()), sum(value * count for value, count in counts.items())
    variance = sum(count * (value - total / calls) ** 2 for value, count in counts.items()) / calls
    return {"total": total, "self": total, "count": calls, "mean": total / calls, "stddev": variance ** 0.5,
            "min": min(counts), "max": max(counts), "p50": min(counts), "histogram": histogram(counts)}


def profile(counts, metric="time", about=None):
    return {"metrics": {metric: about or {"unit": "ns"}},
            "spans": [{"name": "s", "parent": None, "calls": sum(counts.values()), "metrics": {metric: spread(counts)}}]}


def spans(old, new, *flags, status=0):
    rows, saved, _ = compare({}, {}, *flags, old_extra=old, new_extra=new, status=status)
    return {metric: row for (_, metric), row in rows.items()}, saved


def google(path, times, **counters):
    rows = [{"name": "a", "run_type": "iteration", "iterations": 9, "real_time": time, "cpu_time": time,
             "time_unit": "ns", **counters} for time in times]
    (SCRATCH / path).write_text(json.dumps({"context": {"num_cpus": 4}, "benchmarks": rows}))
    return path


def imported(old, new, *flags, status=0):
    run(TALLY, "compare", old, new, "--out", "c.json", *flags, status=status)
    return {row["metric"]: row for row in load("c.json")["rows"]}, load("c.json")


class LettingOff(unittest.TestCase):
    def test_more_instructions_fail_unless_the_cycles_rose_by_under_one_percent(self):
        rows, saved = outcome(COUNTS, {"exact-instructions": 13000, "sim-cycles": 5049})
        self.assertEqual([rows["exact-instructions"][key] for key in ("verdict", "fails", "cleared_by")],
                         ["worse", False, "sim-cycles"])
        self.assertEqual(saved["outcome"], "passed")
        _, saved = outcome(COUNTS, {"exact-instructions": 13000, "sim-cycles": 5051}, status=1)
        self.assertEqual(saved["outcomes"], [{"name": "a", "kind": "benchmark", "outcome": "failed"}])
        outcome(COUNTS, {**COUNTS, "exact-instructions": 13000}, "--margin", "exact-instructions=1", status=1)

    def test_cycles_that_missed_a_rare_cost_let_nothing_off(self):
        facts = {"mean_steps": 1000, "exact": {"simulated_steps": 16}}
        outcome(COUNTS, {**COUNTS, "exact-instructions": 13000}, facts=facts, status=1)

    def test_nothing_lets_off_an_allocation_and_the_summary_counts_only_what_fails(self):
        _, saved = outcome({**COUNTS, "allocs": 1}, {"exact-instructions": 13000, "sim-cycles": 2000, "allocs": 2}, status=1)
        self.assertEqual(saved["summary"], "Failed: 1 worse, 1 let off, 1 better.")

    def test_a_new_system_call_fails_unless_it_saves_cycles(self):
        old = {**COUNTS, "syscalls": 0}
        outcome(old, {**COUNTS, "syscalls": 1}, status=1)
        outcome(old, {**COUNTS, "syscalls": 1, "sim-cycles": 4000})
        outcome(old, {**COUNTS, "syscalls": 0.01})
        outcome(old, {**COUNTS, "syscalls": 0.01}, facts={"waits": True}, status=1)
        outcome(old, {**COUNTS, "syscalls": 1}, facts={"threaded": True})
        for rate, status in (1e-3, 1), (1e-5, 0):
            outcome({"exact-instructions": 10000, "syscalls": 0}, {"exact-instructions": 10000, "syscalls": rate}, status=status)

    def test_without_the_model_a_larger_copy_fails_if_it_is_much_of_the_work(self):
        old = {"exact-instructions": 10000, "rep-iterations": 16}
        outcome(old, {**old, "rep-iterations": 64})
        outcome(old, {**old, "rep-iterations": 4096}, status=1)

    def test_a_saved_time_that_placement_could_explain_is_undecided(self):
        rows, saved = outcome({**COUNTS, "time": 100}, {**COUNTS, "time": 260})
        self.assertEqual((rows["time"]["verdict"], saved["outcome"]), ("worse", "undecided"))
        outcome({**COUNTS, "time": 100}, {**COUNTS, "time": 900}, status=1)
        outcome(*({**COUNTS, "time": {"value": ns, "low": ns, "high": ns, "best": 90}} for ns in (100, 900)))
        outcome({**COUNTS, "time": 100}, {**COUNTS, "time": 260}, facts={"waits": True}, status=1)


class Undecided(unittest.TestCase):
    OLD, NEW = {**COUNTS, "time": 100}, {**COUNTS, "time": 140}

    def test_steady_counts_stand_in_for_an_unsure_time(self):
        rows, saved = outcome(self.OLD, self.NEW, "--undecided", "fail")
        self.assertEqual((rows["time"]["verdict"], saved["outcome"]), ("unsure", "passed"))
        self.assertNotIn("40", saved["summary"])

    def test_they_cannot_for_threads_waiting_or_a_time_of_its_own(self):
        for fact, word in ("threaded", "threads"), ("waits", "waiting"), ("manual_time", "gives itself"):
            _, saved = outcome(self.OLD, self.NEW, facts={fact: True})
            self.assertEqual((saved["outcome"], saved["passed"]), ("undecided", True))
            self.assertIn(word, saved["outcomes"][0]["why"])
            self.assertNotIn("Passed", saved["summary"])

    def test_two_flags_make_it_exit_with_one(self):
        for flags in ["--undecided", "fail"], ["--strict"]:
            _, saved = outcome({"time": 100}, {"time": 140}, *flags, status=1)
            self.assertEqual((saved["outcome"], saved["passed"]), ("undecided", False))
        self.assertIn("pass or fail", compare({}, {}, "--undecided", "maybe", status=2))

    def test_a_time_that_cannot_be_worse_is_decided(self):
        self.assertEqual(outcome({"time": 100}, {"time": 50})[1]["outcome"], "passed")

    def test_a_default_gate_that_the_new_side_lost_leaves_it_undecided(self):
        for lost in {"allocs": 1}, {"allocs": 1, "sim-cycles": None}:
            self.assertEqual(outcome({"allocs": 1, "sim-cycles": 5}, lost)[1]["outcome"], "undecided")
        self.assertEqual(outcome({"allocs": 1}, {"allocs": 1, "sim-cycles": 5})[1]["outcome"], "passed")
        self.assertEqual(outcome({"allocs": 1, "sim-cycles": 5}, {"allocs": 1}, "--ignore", "sim-*")[1]["outcome"], "passed")

    def test_so_does_a_renamed_benchmark(self):
        one = {"allocs": 1}
        self.assertEqual(compare({"a": one, "b": one}, {"a": one, "c": one})[1]["outcome"], "undecided")
        self.assertEqual(compare({"b": one}, {"c": one}, "--allow-empty")[1]["outcome"], "undecided")
        compare({"b": one}, {"c": one}, "--allow-empty", "--undecided", "fail", status=1)

    def test_a_metric_with_the_users_margin_must_be_had_on_both_sides(self):
        has, lacks, absent = {"allocs": 1, "cycles": 5}, {"allocs": 1, "cycles": None}, {"allocs": 1}
        for old, new in (has, lacks), (lacks, has), (lacks, lacks), (has, absent), (absent, has), (absent, absent):
            _, saved = outcome(old, new, "--margin", "cycles=5", status=1)
            self.assertIn("1 could not be measured", saved["summary"])
        compare({"a": has, "b": absent}, {"a": has, "b": absent}, "--margin", "cycles=50")


class Steps(unittest.TestCase):
    def test_a_mean_over_many_steps_is_set_against_even_steps_that_were_checked_as_far(self):
        def counted(value, steps, metric="exact-instructions"):
            return {metric: {"value": value, "steps": steps, "quality": "repeatable"}}

        for covered, verdict, status in (5000, "worse", 1), (500, "unsure", 0):
            facts = {"covered_steps": covered, "mean_steps": 1000, "rare_share": 0.1}
            rows, _ = outcome(counted(100, 100), counted(110, 1000), facts=facts, status=status)
            self.assertEqual(rows["exact-instructions"]["verdict"], verdict)
            rows, _ = outcome(counted(0, 100, "syscalls"), counted(0.001, 1000, "syscalls"), facts=facts, status=status)
            self.assertEqual(rows["syscalls"]["verdict"], verdict)
            rows, _ = outcome(counted(0.01, 1000, "allocs"), counted(0.07, 100, "allocs"), facts=facts)
            self.assertEqual(rows["allocs"]["verdict"], "unsure")


class Tails(unittest.TestCase):
    def test_a_spans_percentiles_have_rows_and_a_margin_makes_one_gate(self):
        rows, saved = spans(profile({10000: 9000}), profile({10000: 8700, 100000: 300}))
        self.assertEqual((rows["p99"]["verdict"], rows["p99"]["percentile"], saved["outcome"]), ("worse", 99, "undecided"))
        for name in "p99", "time.p99", "p98":
            rows, _ = spans(profile({10000: 9000}), profile({10000: 8700, 100000: 300}), "--margin", f"{name}=10", status=1)
            self.assertEqual([metric for metric, row in rows.items() if row["fails"]], [name])

    def test_a_percentile_of_few_calls_is_unsure(self):
        rows, _ = spans(profile({10000: 100}), profile({10000: 98, 100000: 2}), "--margin", "p99=10")
        self.assertEqual(rows["p99"]["verdict"], "unsure")

    def test_a_tasks_latency_has_them_too(self):
        def task(counts):
            return {"tasks": [{"name": "t", "done": sum(counts.values()), "latency": spread(counts)}]}

        rows, _ = spans(task({10000: 9000}), task({10000: 8700, 100000: 300}), "--margin", "p99=10", status=1)
        self.assertTrue(rows["latency.p99"]["fails"])

    def test_a_tail_too_heavy_for_preemption_fails_the_mean(self):
        rows, _ = spans(profile({1000: 10000}), profile({1000: 9800, 5000000: 200}), status=1)
        self.assertTrue(rows["time"]["fails"])


class Directions(unittest.TestCase):
    def test_fewer_calls_are_neither_better_nor_worse_until_the_user_says(self):
        sides = profile({1000: 100}), profile({1000: 50})
        self.assertEqual(spans(*sides)[0]["calls"]["verdict"], "changed")
        self.assertEqual(spans(*sides, "--margin", "calls=0")[0]["calls"]["verdict"], "better")
        spans(*sides, "--margin", "calls=0", "--higher-is-better", "calls", status=1)

    def test_a_programs_own_count_in_a_span_does_not_drift_like_a_time(self):
        def counted(counts):
            return {**profile(counts, "rows", {"unit": "count", "source": "callback"}), **GUEST}

        self.assertEqual(spans(counted({10: 50, 12: 50}), counted({18: 50, 22: 50}))[0]["rows"]["verdict"], "worse")
        self.assertEqual(spans(counted({1: 5, 99: 5}), counted({1: 4, 99: 6}))[0]["rows"]["verdict"], "unsure")

    def test_a_flag_or_a_budget_gives_an_imported_counter_its_direction(self):
        high, low = google("high.json", [5] * 9, hits=0.9), google("low.json", [5] * 9, hits=0.5)
        (SCRATCH / "budgets").write_text("* hits margin 5%\n* hits higher is better\n")
        for flags in ["--margin", "hits=5", "--higher-is-better", "hits"], ["--budgets", "budgets"]:
            imported(high, low, *flags, status=1)
            imported(low, high, *flags)

    def test_a_speed_gates_under_either_spelling(self):
        high, low = (google(f"{rate}.json", [5] * 9, items_per_second=rate) for rate in (9000, 1000))
        for name in "items-per-second", "items_per_second":
            imported(high, low, "--margin", f"{name}=5", status=1)
            self.assertEqual(imported(low, high, "--margin", f"{name}=5")[0]["items-per-second"]["verdict"], "better")


class Imported(unittest.TestCase):
    def test_an_unknown_machine_may_be_a_busy_guest(self):
        _, saved = imported(google("old.json", range(100, 109)), google("new.json", range(160, 169)))
        self.assertEqual(saved["outcome"], "undecided")
        self.assertIn("within one process", " ".join(saved["warnings"]))

    def test_one_repetition_shows_only_a_vast_change(self):
        imported(google("old.json", [10]), google("new.json", [200]), status=1)
        self.assertEqual(imported("old.json", google("new.json", [40]))[1]["outcome"], "undecided")

    def test_an_interval_holds_its_change_when_a_time_is_zero(self):
        none, some = google("none.json", [0] * 9), google("some.json", [3] * 9)
        for old, new, status in (none, some, 1), (some, none, 0):
            time = imported(old, new, status=status)[0]["time"]
            self.assertTrue(time["low"] <= time["change"] <= time["high"], time)


class Output(unittest.TestCase):
    def test_the_runs_warnings_are_passed_on(self):
        one = {"a": {"allocs": 1}}
        _, saved, _ = compare(one, one, facts={"warnings": ["shared"]}, new_extra={"warnings": ["only here"]})
        self.assertEqual(saved["warnings"], ["the run (new): only here", "a: shared"])

    def test_a_files_ending_chooses_its_format(self):
        compare(*[{"a": {"time": 1}}] * 2)
        for name, start in ("c.html", "<!doctype html"), ("c.md", "### ⚠️ undecided"), ("c.out", "{"):
            run(TALLY, "compare", "old.json", "new.json", "--out", name)
            self.assertTrue((SCRATCH / name).read_text().lower().startswith(start), name)


main()
