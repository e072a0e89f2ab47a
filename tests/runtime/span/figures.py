"""The figures of spans, against a mock clock or what the program measured for itself."""

import statistics

from harness import TALLY, load, main, run
from spans import MOCK_CLOCK, Profile, SpanTest, by_path, program


def mocked(case, **variables):
    return Profile(program("mocked.c"), case, **MOCK_CLOCK, **variables)


def metered(case, metrics="time", **variables):
    return Profile(program("metrics.c", "tally-heap"), case, TALLY_METRICS=metrics, **variables)


def total_and_self(figures):
    return figures["total"], figures["self"]


def bounds(bucket):
    shift = max(bucket // 64 - 1, 0)
    return (bucket - 64 * shift) << shift, (bucket - 64 * shift + 1 << shift) - 1


class OnAMockClock(SpanTest):
    def test_a_tree_has_exact_calls_totals_and_selves(self):
        p = mocked("tree")
        self.assertEqual(
            {path: (span["calls"], *total_and_self(p(path))) for path, span in p.spans.items()},
            {
                "request": (3, 31800, 300),
                "request/parse": (3, 6000, 6000),
                "request/render": (3, 25500, 0),
                "request/render/parse": (3, 1500, 1500),
                "request/render/draw": (3, 24000, 24000),
                "idle": (1, 40, 40),
            },
        )

    def test_the_spread_of_calls_is_right_to_one_percent(self):
        p = mocked("spread")
        calls, figures = sorted(p.told), p("varied")
        self.assertEqual((figures["min"], figures["max"]), (calls[0], calls[-1]))
        self.assertEqual(figures["total"], sum(calls))
        self.assertWithin(figures["mean"], statistics.mean(calls), 1e-9)
        self.assertWithin(figures["stddev"], statistics.pstdev(calls), 1e-6)
        for rank in (50, 90, 99):
            self.assertWithin(figures[f"p{rank}"], calls[len(calls) * rank // 100 - 1], 0.01)

    def test_seconds_and_days_do_not_wrap(self):
        p = mocked("long_spans")
        for name, seconds in ("3 s", 3), ("6 s", 6), ("3 days", 259200):
            self.assertEqual((p(name)["total"], p(name)["p99"]), (seconds * 10**9,) * 2)

    def test_a_backward_step_of_the_clock_gives_no_huge_duration(self):
        p = mocked("backward")
        totals = {path: p(path)["total"] for path in p.spans}
        expected = {"outer": 1000, "outer/before": 300, "outer/stepped": 0, "outer/after": 700}
        self.assertEqual(totals, expected)
        self.assertEqual(p.run["metrics"]["time"]["source"], "monotonic")

    def test_recursion_counts_no_time_twice(self):
        p = mocked("recursion")
        self.assertEqual(p.calls(), {"descend": 11, "ping": 6, "ping/pong": 5, "ping/pong/leaf": 1})
        self.assertEqual(total_and_self(p("descend")), (10**8, 10**8))
        self.assertEqual(total_and_self(p("ping")), (10**8 + 50, 0))
        self.assertEqual(total_and_self(p("ping/pong")), (10**8 + 50, 50))

    def test_a_stall_in_one_call_in_a_hundred_is_explained(self):
        p = mocked("stall")
        slowest, latest = (p.spans["request"][key] for key in ("slowest", "latest"))
        self.assertEqual([call["note"] for call in slowest], ["id 942", "id 842", "id 742"])
        self.assertEqual(slowest[0]["children"], {"disk": 5000942, "parse": 1000})
        self.assertEqual((slowest[0]["self"], slowest[0]["metrics"]), (7, {"time": 5001949}))
        self.assertEqual(slowest[0]["thread"], p.run["program"]["pid"])
        self.assertEqual([call["note"] for call in latest], ["id 999", "id 998", "id 997"])
        self.assertEqual([call["children"].get("log") for call in latest], [30, None, 30])

    def test_longjmp_leaves_spans_flagged_and_later_nesting_right(self):
        p = mocked("jump")
        left = {"all/outer": 4, "all/outer/inner": 4}
        later = {"all/later": 1, "all/later/child": 1, "all/named": 1}
        self.assertEqual(p.calls(), {"all": 1, "all/outer/inner/finished": 4, **left, **later})
        self.assertEqual(p.unfinished(), left)

    def test_pthread_exit_leaves_spans_flagged_and_finished_ones_kept(self):
        p = mocked("thread_exit")
        self.assertEqual(p.unfinished(), {"outer": 1, "outer/inner": 1})
        self.assertEqual(p("outer/inner/finished")["total"], 10)
        self.assertIn("later/child", p.spans)

    def test_unbalanced_ends_harm_no_other_span(self):
        p = mocked("unbalanced")
        totals = {path: p(path)["total"] for path in p.spans}
        self.assertEqual(totals, {"a": 10, "a/b": 10, "c": 20, "c/d": 20, "never ended": 30})
        self.assertEqual(p.unfinished(), {"a/b": 1, "never ended": 1})
        self.assertIn("not open", p.warnings)
        self.assertNotIn("not open", mocked("tree").warnings)

    def test_a_host_can_reset_stop_start_and_take_snapshots(self):
        p = mocked("control")
        self.assertEqual(p.calls(), {"host": 1, "host/kept": 3})
        self.assertEqual(total_and_self(p("host")), (3230, 200))
        host = by_path(load("middle.json")["spans"])["host"]
        self.assertEqual(host["unfinished"], 1)
        self.assertEqual(total_and_self(host["metrics"]["time"]), (230, 200))

    def test_spans_can_be_off_until_they_are_started(self):
        self.assertEqual(mocked("started_late", TALLY_SPANS="off").calls(), {"kept": 1})

    def test_a_new_choice_of_metrics_drops_those_that_only_spans_have_too(self):
        self.assertEqual(list(mocked("fewer_metrics").spans["kept"]["metrics"]), ["time", "cpu-time"])

    def test_too_many_names_are_pooled_with_a_warning(self):
        p = mocked("many_names")
        self.assertEqual(sum(p.calls().values()), 20000)
        self.assertEqual(len(p.spans), 16384 + 1)
        self.assertEqual(p("(other names)")["total"], 20000 - 16384)
        self.assertIn("16,384 span names", p.warnings)

    def test_too_many_paths_are_pooled_with_a_warning(self):
        done = run(program("mocked.c"), "many_paths", env={"TALLY_REPORT": "--flat", **MOCK_CLOCK})
        self.assertRegex(done.stderr, r"\n\(other paths\) .* 24\.7 µs")
        self.assertIn("65,536 paths", done.stderr)

    def test_too_deep_spans_are_pooled_with_a_warning(self):
        p = mocked("too_deep")
        self.assertEqual(p.calls(), {"descend": 1024, "descend/(deeper spans)": 1976, "later": 1})
        self.assertEqual(p("descend")["total"], 10**8)
        self.assertIn("1,024 deep", p.warnings)

    def test_sampling_keeps_calls_exact_and_self_times_adding_up(self):
        p = mocked("sampled", TALLY_SAMPLE="32", TALLY_METRICS="ticks")
        many = dict.fromkeys(["main/request", "main/request/parse", "main/request/reply"], 320000)
        self.assertEqual(p.calls(), {"main": 1, "main/once": 1, **many})
        self.assertEqual({path for path, span in p.spans.items() if span.get("estimated")}, {*many})
        self.assertWithin(p.spans["main/request"]["measured"], 320000 / 32, 0.03)
        self.assertWithin(p.told, 6 * 320000 / 32, 0.06)
        for metric in "time", "ticks":
            self.assertEqual(p("main", metric)["total"], 320000 * 400 + 777)
            self.assertEqual(p("main/once", metric)["total"], 777)
            self.assertWithin(p("main/request/parse", metric)["total"], 320000 * 110, 0.04)
            self.assertWithin(p("main", metric)["self"], 320000 * 50, 0.08)
            selves = sum(p(path, metric)["self"] for path in p.spans)
            self.assertWithin(selves, p("main", metric)["total"], 1e-9)
        self.assertRegex(run(TALLY, "report", p.path).stdout, r"request +320,000 +~1\d\d ms")

    def test_threads_are_merged_and_ended_ones_keep_their_data(self):
        p = mocked("threads")
        self.assertEqual((p.calls(), p("job")["total"], p("job")["p50"]), ({"job": 101}, 6050, 51))
        self.assertWithin(p("job")["stddev"], statistics.pstdev([*range(1, 101), 1000]), 1e-9)
        each = [
            (t.get("name"), t.get("pooled"), t["spans"][0]["metrics"]["time"]["total"])
            for t in p.run["threads"]
        ]
        apart = [("worker", None, ns) for ns in range(1, 65)]
        self.assertEqual(each, [("mocked", None, 1000), *apart, (None, 36, sum(range(65, 101)))])


class WithRealMetrics(SpanTest):
    def test_times_lie_between_the_programs_own_readings_across_cpu_migrations(self):
        for metrics in "time", "time,cpu-time":
            p = metered("clocks", metrics)
            for metric in metrics.split(","):
                inside, outside = p.told[metric]
                self.assertGreater(p("all/work", metric)["total"], inside * 0.95)
                self.assertLess(p("all/work", metric)["total"], outside * 1.05)
                self.assertEqual(p("all/work", metric)["count"], 20)

    def test_the_quick_paths_spread_agrees_with_its_own_histogram(self):
        p = Profile(program("brief.c"))
        for path in "main/few", "main/request/parse":
            time, calls = p(path), p.spans[path]["calls"]
            buckets = [(*bounds(bucket), count) for bucket, count in time["histogram"]]
            self.assertEqual((time["count"], sum(count for _, _, count in buckets)), (calls, calls))
            squares = (time["stddev"] ** 2 + time["mean"] ** 2) * calls
            self.assertGreaterEqual(squares * 1.0001, sum(low**2 * count for low, _, count in buckets))
            self.assertLessEqual(squares * 0.9999, sum(high**2 * count for _, high, count in buckets))

    def test_calls_that_are_sampled_on_the_real_timer_stand_for_all(self):
        p = Profile(program("brief.c"), TALLY_SAMPLE="32")
        request, parse = p.spans["main/request"], p.spans["main/request/parse"]
        self.assertEqual((request["calls"], parse["calls"]), (320000, 320000))
        self.assertEqual(request["measured"], parse["measured"])
        self.assertTrue(320000 / 32 <= request["measured"] < 320000 / 8)
        self.assertAlmostEqual(p("main/request/parse")["count"], 320000, delta=32)
        self.assertWithin(sum(p(path)["self"] for path in p.spans), p("main")["total"], 1e-9)

    def test_the_quick_path_keeps_its_histogram_in_step_with_its_total(self):
        figures = metered("overhead")("parent/empty")
        low, high = (sum(bounds(b)[end] * n for b, n in figures["histogram"]) for end in (0, 1))
        self.assertEqual(sum(n for _, n in figures["histogram"]), 400000)
        self.assertTrue(low <= figures["total"] <= high)

    def test_our_own_cost_is_stated_and_kept_out_of_the_parent(self):
        # The machine may change speed after the cost is measured, so the best run counts.
        shares = []
        while len(shares) < 10 and min(shares, default=1) > 0.3:
            p = metered("overhead")
            shares.append(p("parent")["p50"] / statistics.median(p.told))
            self.assertGreater(p.run["span_overhead"]["time"], 0)
        self.assertLess(min(shares), 0.3)

    def test_nested_allocations_add_up_to_what_the_program_allocated(self):
        p = metered("allocations", "allocs,alloc-bytes,peak-bytes")
        self.assertEqual(total_and_self(p("outer", "alloc-bytes")), (7500, 5000))
        self.assertEqual(total_and_self(p("outer/inner", "alloc-bytes")), (2500, 2500))
        self.assertEqual(p.run["totals"]["alloc-bytes"], 7500)
        self.assertEqual(total_and_self(p("outer", "peak-bytes")), (1500, 1000))
        self.assertEqual(total_and_self(p("outer/inner", "peak-bytes")), (500, 500))
        self.assertEqual(total_and_self(p("outer/quiet", "peak-bytes")), (0, 0))
        call = p.spans["outer"]["slowest"][0]["metrics"]
        self.assertEqual((call["allocs"], call["alloc-bytes"], call["peak-bytes"]), (2, 1500, 1500))

    def test_the_users_own_metrics_and_ratios_are_measured(self):
        p = metered("own_metrics", "rows,each=sent/rows")
        self.assertEqual([*p.spans], ["table", "table/page", "table/undo"])
        self.assertEqual(total_and_self(p("table", "rows")), (60, 5))
        self.assertEqual(p("table/page", "rows")["p90"], 9)
        self.assertEqual(p("table/page", "each")["total"], 100)
        self.assertIsNone(p("table/undo", "sent")["total"])
        self.assertIn("went down", p("table/undo", "sent")["missing"])

    def test_growing_the_tree_charges_no_page_fault_to_the_user(self):
        p = metered("faults", "page-faults")
        self.assertAlmostEqual(p("outer", "page-faults")["total"], 100, delta=12)
        self.assertEqual(p("outer/new 500", "page-faults")["total"], 1)
        self.assertEqual(p("outer/new 501", "page-faults")["total"], 0)

    def test_exact_instructions_leave_out_our_own(self):
        path = "exact-spans.json"
        command = TALLY, "stat", "--exact", "--", program("metrics.c", "tally-heap"), "instructions"
        env = {"TALLY_METRICS": "exact-instructions", "TALLY_OUT": path}
        done = run(*command, status=None, env=env)
        if run(TALLY, "stat", "--exact", "--", "true", status=None).returncode:
            self.skipTest(f"no translator: {done.stderr}")
        self.assertEqual(done.returncode, 0, done.stderr)
        spans = by_path(load(path)["spans"])
        inner = spans["outer/thousand"]["metrics"]["exact-instructions"]
        outer = spans["outer"]["metrics"]["exact-instructions"]
        self.assertEqual(inner["min"], inner["max"])
        self.assertAlmostEqual(inner["mean"], 1000, delta=5)
        self.assertLess(outer["self"], 100 * 12)

    def test_a_metric_that_is_missing_is_never_zero(self):
        p = Profile(program("mocked.c"), "tree", TALLY_METRICS="allocs")
        self.assertIsNone(p("request", "allocs")["total"])
        self.assertIn("tally-heap", p.run["metrics"]["allocs"]["missing"])

    def test_memory_does_not_grow_with_calls(self):
        two_whole_histograms_kib = 60
        self.assertLessEqual(metered("steady_memory").told, two_whole_histograms_kib)

    def test_the_hot_path_makes_no_system_call_and_no_allocation(self):
        done = run(program("metrics.c", "tally-heap"), "no_system_calls", status=None)
        if done.returncode == 77:
            self.skipTest("seccomp is not available")
        self.assertEqual(done.returncode, 0)

    def test_ended_threads_give_back_memory_and_descriptors(self):
        p = metered("thread_churn", "task-clock")
        self.assertEqual(p.calls(), {"job": 1800})
        self.assertLess(p.told[0], 1024)
        self.assertEqual(p.told[1], 0)

    def test_errno_is_kept(self):
        self.assertEqual(metered("keeps_errno").calls(), {"outer": 10, "outer/inner": 10})


main()
