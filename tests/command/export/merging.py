"""tally merge."""

import itertools
import random
import statistics
import unittest

import samples
from harness import SCRATCH, TALLY, build, flat, load, main, run
from samples import benchmark, rows, run_of, save, span


def merge(*documents):
    paths = [d if isinstance(d, str) else save(f"part{i}.json", d) for i, d in enumerate(documents)]
    run(TALLY, "merge", *paths, "--out", "merged.json")
    return load("merged.json")


def ranks(count):
    chance = random.Random(3)
    times = [[int(chance.lognormvariate(10 + rank, 1)) for _ in range(200)] for rank in range(count)]
    documents = [
        run_of(totals={"time": 2**48 + rank, "energy": chance.random()}, machine={"host": f"node{rank}", "os": "Linux"},
               benchmarks=[benchmark("b", [chance.random() for _ in range(3)])],
               spans=[span(f"only{rank}", None, [5]), span("solve", None, each)])
        for rank, each in enumerate(times)]
    return times, [save(f"rank{rank}.json", document) for rank, document in enumerate(documents)]


class Merge(unittest.TestCase):
    def test_totals_are_exact_and_histograms_are_those_of_all_the_calls(self):
        times, paths = ranks(4)
        merged, every = merge(*paths), sum(times, [])
        [solve] = [each["metrics"]["time"] for each in merged["spans"] if each["name"] == "solve"]
        self.assertEqual(merged["totals"]["time"], 4 * 2**48 + 6)
        self.assertEqual((solve["total"], solve["max"]), (sum(every), max(every)))
        self.assertEqual(solve["histogram"], samples.histogram(every))
        self.assertAlmostEqual(solve["p99"] / samples.percentile(every, 0.99), 1, delta=0.008)
        self.assertAlmostEqual(solve["stddev"] / statistics.pstdev(every), 1)
        self.assertEqual(merged["machine"], {"os": "Linux"})

    def test_any_order_gives_the_same_bytes(self):
        results = set()
        for order in itertools.permutations(ranks(4)[1]):
            merge(*order)
            results.add((SCRATCH / "merged.json").read_bytes())
        self.assertEqual(len(results), 1)

    def test_merging_in_stages_keeps_the_totals_and_every_part(self):
        _, paths = ranks(4)
        whole = merge(*paths)
        staged = merge(save("left.json", merge(*paths[:2])), save("right.json", merge(*paths[2:])))
        for key in ("total", "histogram", "p99"):
            self.assertEqual(*({s["name"]: s["metrics"]["time"][key] for s in m["spans"]} for m in (whole, staged)))
        self.assertEqual(staged["benchmarks"], whole["benchmarks"])
        self.assertEqual([part["host"] for part in staged["parts"]], [f"node{rank}" for rank in range(4)])

    def test_the_imbalance_names_the_slow_part(self):
        merge(*(run_of(spans=[span("solve", None, [ms * 10**6])] if ms else [span("idle", None, [1])])
                for ms in (10, 60, 10, 0)))
        self.assertIn("span solve 0 ns 20.0 ms 60.0 ms 200% most in part1.json", flat(samples.report("merged.json", "text")))
        [figure] = [row for row in rows("merged.json") if (row["name"], row["metric"]) == ("span solve", "imbalance")]
        self.assertEqual(figure["value"], "2")

    def test_a_benchmarks_workers_are_pooled_rather_than_added(self):
        def part(times, allocs):
            latency = {"count": len(times), "max": max(times), "histogram": samples.histogram([1000 * t for t in times])}
            return run_of(benchmarks=[benchmark("same", times, latency=latency), benchmark("varied", times, allocs)])

        same, varied = merge(part([1, 2, 3], 2), part([4, 5, 6, 70], 3))["benchmarks"]
        self.assertEqual([same["per_step"]["time"][key] for key in ("value", "low", "high")], [4, 1, 70])
        self.assertEqual((same["workers"], same["latency"]["count"]), (7, 7))
        self.assertAlmostEqual(same["latency"]["p50"], 4, delta=0.04)
        self.assertEqual([(b["per_step"]["allocs"]["quality"], b["per_step"]["allocs"]["high"]) for b in (same, varied)],
                         [("repeatable", 2), ("unsteady", 3)])

    def test_a_failure_in_any_part_is_a_failure(self):
        merged = merge(run_of(benchmarks=[benchmark("crash", [1])]), samples.benchmarks())
        self.assertEqual(merged["benchmarks"][0]["error"], "killed by SIGSEGV")

    def test_sites_samples_and_instructions_add_up(self):
        merged = merge(samples.stacks(), samples.stacks())
        self.assertEqual([site["allocs"] for site in merged["heap"]["sites"]], [24, 6])
        self.assertEqual((merged["heap"]["peak_bytes"], merged["cpu"]["time"]), (4096, 18e6))
        self.assertEqual([cost["instructions"] for cost in merged["exact"]["functions"]], [1800, 200])

    def test_real_processes_add_up(self):
        service = build("tests/command/export/programs/service.c")
        for requests in (3, 40):
            run(service, 1, requests, env={"TALLY_OUT": f"worker{requests}.json"})
        self.assertEqual([each["calls"] for each in merge("worker3.json", "worker40.json")["spans"]], [43] * 3)

    def test_a_part_whose_heap_is_missing_is_left_out_with_a_warning(self):
        merged = merge(samples.stacks(), run_of(heap={"missing": "it was static"}))
        self.assertEqual(merged["heap"]["allocs"], 15)
        self.assertIn("the heap was measured in only 1 of the 2 runs", " ".join(merged["warnings"]))

    def over_budget(self, rule):
        (SCRATCH / "budgets").write_text(rule + "\n")
        status = run(TALLY, "check", "merged.json", "--budgets", "budgets", status=None).returncode
        self.assertIn(status, (0, 1), rule)
        return status == 1

    def test_a_cost_per_call_is_divided_by_the_calls_that_measured_it(self):
        measured = run_of(spans=[span("work", None, [7] * 10, allocs=(50, 50))])
        without = run_of(spans=[span("work", None, [7] * 990)])
        failed = run_of(spans=[span("work", None, [7] * 300, allocs=(None, None))])
        elsewhere = run_of(spans=[span("main", None, [900]), span("work", 0, [7] * 100)])
        parts, chance = [measured, without, failed, measured, elsewhere], random.Random(5)
        for _ in range(10):
            chance.shuffle(parts)
            merge(save("left.json", merge(*parts[:2])), save("right.json", merge(*parts[2:])))
            self.assertEqual([self.over_budget(f"work allocs <= {most}") for most in (4.9, 5)], [True, False])
        self.assertIn("measured in only 20 of the 1,310 calls", [row["note"] for row in rows("merged.json")])

    def test_a_mean_time_is_divided_by_the_things_that_were_timed(self):
        times = samples.spread([1000] * 10)
        timed = run_of(locks=[{"name": "l", "acquired": 10, "hold": times}],
                       queues=[{"name": "q", "sent": 10, "received": 10, "max_depth": 1, "wait": times}],
                       tasks=[{"name": "t", "done": 10, "running": times}])
        untimed = run_of(locks=[{"name": "l", "acquired": 990}], tasks=[{"name": "t", "done": 990}],
                         queues=[{"name": "q", "sent": 990, "received": 990, "max_depth": 1}])
        for first, second in itertools.permutations([timed, untimed]):
            merge(save("pair.json", merge(first, second)), {**first, "label": "again"})
            for rule in ("l hold", "q wait", "t running"):
                self.assertEqual([self.over_budget(f"{rule} <= {most}ns") for most in (999, 1000)], [True, False], rule)

    def test_a_benchmark_keeps_the_figures_that_only_some_runs_have(self):
        full, bare = benchmark("b", [4, 4], 9, bytes_per_second=100), benchmark("b", [2] * 5)
        del bare["per_step"]["allocs"]
        [merged] = merge(run_of(benchmarks=[bare]), run_of(benchmarks=[full]))["benchmarks"]
        self.assertEqual((merged["per_step"]["allocs"]["value"], merged["bytes_per_second"]), (9, 200))

    def test_a_ratio_is_missing_if_a_run_measured_only_half_of_it(self):
        def part(**totals):
            ratio = {"numerator": "hits", "denominator": "tries"}
            document = run_of(totals=totals, spans=[span("s", None, [1])])
            document["metrics"]["rate"] = {"unit": "ratio", **ratio}
            document["spans"][0]["metrics"].update(
                {name: {"total": value, "self": value, **(ratio if name == "rate" else {})} for name, value in totals.items()})
            return document

        whole = part(hits=1, tries=4, rate=0.25)
        for other, rate in ((part(hits=3, tries=4, rate=0.75), 0.5), (part(), 0.25), (part(hits=3), None)):
            merged = merge(whole, other)
            self.assertEqual((merged["totals"]["rate"], merged["spans"][0]["metrics"]["rate"]["total"]), (rate, rate))

    def test_a_tasks_peak_is_the_greatest_and_not_the_sum(self):
        parts = [run_of(tasks=[{"name": "t", "metrics": {"peak-bytes": n, "allocs": n}}]) for n in (3, 5)]
        self.assertEqual(merge(*parts)["tasks"][0]["metrics"], {"peak-bytes": 5, "allocs": 8})

    def test_unlike_runs_are_refused_or_flagged(self):
        one, other = run_of(totals={"allocs": 1}), run_of()
        other["metrics"] = {"time": {"unit": "ns", "scope": "other"}}
        warnings = " ".join(merge(one, other)["warnings"])
        self.assertIn("allocs was measured in only 1 of the 2 runs", warnings)
        self.assertIn("time covers 'wall clock' in some parts", warnings)
        other["metrics"]["time"]["unit"] = "count"
        for words, cause in [(["part0.json", save("other.json", other), "--out", "no.json"], "but in ns in 'part0.json'"),
                             (["part0.json"], "--out FILE"), (["part0.json", "gone.json", "--out", "no.json"], "gone.json")]:
            self.assertIn(cause, flat(run(TALLY, "merge", *words, status=2).stderr))
        self.assertFalse((SCRATCH / "no.json").exists())


if __name__ == "__main__":
    main()
