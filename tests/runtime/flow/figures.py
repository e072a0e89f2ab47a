"""Tasks, queues, gauges and threads, against figures that are known exactly."""

import csv

from flows import MOCK_CLOCK, US, Profile, SpanTest, by_path, pick, program, rows
from harness import TALLY, flat, load, main, run


def mocked(case, **variables):
    return Profile(program("probes.c", "tally-heap"), case, TALLY_BASELINE="0", **MOCK_CLOCK, **variables)


def report(profile, *flags):
    return flat(run(TALLY, "report", profile.path, *flags).stdout)


class Tasks(SpanTest):
    def test_spans_and_allocations_follow_a_fibre_to_another_thread(self):
        p = mocked("moving_fibres", TALLY_METRICS="alloc-bytes,peak-bytes")
        self.assertEqual((set(p.calls().values()), p.unfinished(), p.warnings), ({2}, {}, ""))
        self.assertEqual(pick(p("fibre/outer/inner"), "total min max"), [600 * US, 300 * US, 300 * US])
        self.assertEqual(pick(p("fibre/outer"), "total self"), [623 * US, 20 * US])
        self.assertEqual(pick(p("fibre/outer/inner", "alloc-bytes"), "total max"), [2048, 1024])
        self.assertEqual(p("fibre", "peak-bytes")["total"], 1000)
        self.assertEqual(p("scheduler")["total"], 20000 * US)
        self.assertEqual(p("scheduler", "alloc-bytes")["total"], 28)
        task = rows(p.run, "tasks")["fibre"]
        self.assertEqual(pick(task, "started done open resumes migrations"), [2, 2, 0, 4, 2])
        self.assertEqual(pick(task["latency"], "min max"), [15423 * US, 20623 * US])
        self.assertEqual(task["running"]["total"], 623 * US)
        self.assertEqual(task["waiting"]["total"], (15423 + 20623 - 623) * US)
        self.assertEqual(task["metrics"], {"alloc-bytes": 2048})

    def test_interleaved_calls_keep_their_own_notes_and_children(self):
        calls = mocked("moving_fibres").spans["fibre/outer"]["slowest"]
        self.assertEqual(
            [(call["note"], call["children"]) for call in calls],
            [(f"fibre {i}", {"inner": 300 * US, "early": (1 + i) * US}) for i in (1, 0)],
        )

    def test_a_snapshot_shows_what_suspended_tasks_have_cost_so_far(self):
        mocked("moving_fibres")
        snapshot = load("suspended.json")
        outer = by_path(snapshot["spans"])["fibre/outer"]
        self.assertEqual((outer["unfinished"], outer["metrics"]["time"]["total"]), (2, 223 * US))
        self.assertEqual(rows(snapshot, "tasks")["fibre"]["open"], 2)

    def test_tasks_end_done_cancelled_or_open_and_only_once(self):
        p = mocked("endings")
        task = rows(p.run, "tasks")["job"]
        self.assertEqual(pick(task, "started done cancelled open oldest_open"), [3, 1, 1, 1, 100 * US])
        self.assertEqual(pick(task["running"], "min max"), [20 * US, 30 * US])
        self.assertEqual((p.unfinished(), p.warnings), ({"job/left open": 1}, ""))

    def test_a_stale_handle_leaves_the_next_task_alone_and_is_warned_of(self):
        p = mocked("stale_task")
        self.assertEqual(pick(rows(p.run, "tasks")["new"], "open resumes cancelled"), [1, 0, 0])
        self.assertIn("after its end", p.warnings)

    def test_after_a_reset_tasks_count_from_then(self):
        p = mocked("reset_in_tasks")
        totals = {path: p(path)["total"] for path in p.spans}
        self.assertEqual(totals, {"running": 7 * US, "parked": 3 * US, "parked/step": 3 * US})

    def test_the_timeline_keeps_the_latest_events(self):
        events = mocked("moving_fibres", TALLY_TIMELINE="100").run["timeline"]["events"]
        slices = [(e["task"], e["duration"] // US) for e in events if e["kind"] == "slice"]
        self.assertEqual(slices, [(1, 111), (2, 112), (1, 200), (2, 200)])
        self.assertEqual(len({event["thread"] for event in events}), 2)
        short = mocked("moving_fibres", TALLY_TIMELINE="3").run["timeline"]
        self.assertEqual(short["dropped"], len(events) - 3)
        self.assertEqual([e["name"] for e in short["events"]], [e["name"] for e in events[-3:]])


class Queues(SpanTest):
    def test_counts_depths_and_waits_are_exact(self):
        queues = rows(mocked("queues").run, "queues")
        jobs = queues["jobs"]
        self.assertEqual(pick(jobs, "sent received dropped bytes depth max_depth"), [100, 90, 2, 1000, 9, 100])
        self.assertEqual(jobs["wait"]["total"], sum(100 + 10 * i for i in range(90)) * US)
        self.assertWithin(jobs["wait"]["p50"], 540 * US, 0.01)
        self.assertWithin(jobs["rate"], 100 / 1506e-6, 1e-6)
        self.assertEqual([note["text"] for note in jobs["notes"]], [f"item {i}" for i in (99, 98, 97, 96)])
        self.assertEqual(pick(queues["stack"]["wait"], "min max"), [US, 6 * US])
        self.assertEqual([queue["closed"] for queue in queues.values()], [False, True, False])
        self.assertEqual(pick(queues["socket"], "stream sent bytes depth"), [True, 1, 4096, 0])

    def test_a_slow_call_shows_what_it_waited_for(self):
        p = mocked("queues")
        self.assertEqual(pick(p("produce/push", "queue-wait"), "total self count p50"), [400 * US, 400 * US, 10, 0])
        self.assertEqual(pick(p("produce", "queue-wait"), "total self max"), [400 * US, 0, 400 * US])
        self.assertIn("queue-wait 400 µs; waited longest for 'jobs'", report(p, "--calls"))

    def test_a_queue_that_keeps_growing_is_named_and_its_long_waits_are_kept(self):
        p = mocked("deep_queue")
        deep = rows(p.run, "queues")["deep"]
        self.assertWithin(deep["wait"]["total"], sum(range(1, 100001)) * US, 0.001)
        self.assertWithin(deep["wait"]["p99"], 99000 * US, 0.01)
        self.assertTrue(deep["wait"]["estimated"] and 40 < len(deep["history"]) <= 128)
        for point in deep["history"]:
            self.assertAlmostEqual(point["value"], point["time"] / US / 2, delta=2)
        self.assertIn("Bottleneck: queue 'deep' keeps growing, by 500k items a second", report(p))
        self.assertNotIn("'steady'", report(p))

    def test_a_history_has_the_level_that_each_burst_settled_at(self):
        saved = mocked("bursts").run
        for row in saved["queues"] + saved["gauges"]:
            steady = [point for point in row["history"] if point["time"] % 100e6]
            self.assertGreater(len(steady), 60)
            for point in steady:
                self.assertEqual(point["value"], 0 if point["time"] // 100e6 % 2 else 50, point)

    def test_receivers_waits_count_only_while_the_queue_is_open(self):
        self.assertEqual(pick(rows(mocked("blocked_receiver").run, "queues")["brief"], "receivers_blocked lifetime"),
                         [30 * US, 30 * US])

    def test_a_queue_between_processes_has_no_depth_that_either_could_know(self):
        done = run(TALLY, "record", "--out", "both.json", program("probes.c"), "between_processes", env=MOCK_CLOCK)
        self.assertEqual(pick(load("both.json")["queues"][0], "sent received stream"), [1000, 1000, True])
        self.assertNotIn("Bottleneck", done.stderr)

    def test_tables_have_slow_calls_notes_and_no_time_for_a_task_that_never_ended(self):
        text = report(mocked("queues"), "--format", "markdown")
        self.assertRegex(text, r"Slowest calls.* push<br><sub>on .*waited longest for .{0,6}jobs")
        self.assertIn("item 99", text)
        table = csv.DictReader(run(TALLY, "report", mocked("forks").path, "--format", "csv").stdout.splitlines())
        self.assertEqual([row["value"] for row in table if row["metric"] == "latency"], [""])


class Others(SpanTest):
    def test_gauges_keep_their_range_and_slots_their_last_text(self):
        p = mocked("gauges")
        self.assertEqual(pick(rows(p.run, "gauges")["level"], "value min max updates"), [-0.5, -1.5, 2.5, 3])
        self.assertIn('last \\x1b[2J"\\xff', report(p))

    def test_a_forked_child_reports_only_its_own(self):
        p = mocked("forks")
        (child,) = [load(path) for path in p.path.parent.glob(p.path.name + ".*")]
        self.assertEqual([key for key in ("tasks", "queues", "gauges") if key in child], ["gauges"])
        self.assertEqual([key for key in ("tasks", "queues", "gauges") if key in p.run], ["tasks", "queues"])

    def test_memory_stops_growing_with_threads_tasks_and_names(self):
        p = Profile(program("probes.c"), "churn", **MOCK_CLOCK)
        self.assertLess(p.told[1] - p.told[0], 1024)
        self.assertEqual(rows(p.run, "tasks")["brief"]["done"], 200600)
        self.assertEqual(sum(queue["instances"] for queue in p.run["queues"]), 10001)
        self.assertIn("(other names)", p.warnings)

    def test_a_thread_has_the_figures_that_it_saw_for_itself(self):
        p = Profile(program("locks.c", "tally-heap"), "threads", TALLY_METRICS="freed-bytes")
        usage = rows(p.run, "threads")["burner"]["usage"]
        cpu, switches = p.told
        self.assertTrue(cpu <= usage["cpu_time"] < 1.3 * cpu and 0 < usage["cpu_mean"] <= 1)
        self.assertAlmostEqual(usage["voluntary_switches"], switches, delta=5)
        self.assertEqual(pick(usage, "state alloc_bytes freed_bytes"), ["ended", 5000, 5000])
        self.assertTrue(15 << 20 < p.run["process"]["rss"] <= p.run["process"]["peak_rss"] < 40 << 20)

    def test_a_lock_taken_in_a_threads_destructor_counts_and_the_thread_is_listed_once(self):
        p = Profile(program("locks.c"), "threads")
        self.assertEqual(rows(p.run, "locks")["table_lock"]["acquired"], 1)
        self.assertEqual([thread["name"] for thread in p.run["threads"]], ["burner", "locks"])

    def test_bytes_that_are_not_counted_are_missing_with_the_reason(self):
        p = Profile(program("locks.c"), "threads")
        self.assertIsNone(rows(p.run, "threads")["burner"]["usage"]["alloc_bytes"])
        self.assertIn("link with tally-heap", report(p))


main()
