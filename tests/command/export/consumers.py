"""Each export, read by the tool that it is for."""

import html
import json
import re
import unittest
from pathlib import Path

import samples
from harness import ROOT, SCRATCH, TALLY, build, flat, load, main, need, run
from samples import NAMES, report, rows, save, visible

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
COMPARE = Path("/usr/share/benchmark/compare.py")
# Each name's own time and its time with its callees, in samples.spans().
SPAN_TIMES = {"main": (1e6, 10e6), "parse": (4e6, 6e6), "lex": (2.5e6, 2.5e6), "emit": (2.5e6, 3e6)}


def need_file(path):
    if not path.exists():
        raise unittest.SkipTest(f"{path} is not installed")


class Pprof(unittest.TestCase):
    def top(self, document, *flags, export=()):
        need("go")
        report(document, "pprof", "--out", "p.pb.gz", *export)
        done = run("go", "tool", "pprof", "-top", "-nodefraction=0", *flags, "p.pb.gz")
        self.assertEqual(done.stderr, "")
        found = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", done.stdout, re.M)
        return {name: (int(own), int(total)) for own, total, name in found}

    def test_spans_have_their_own_and_total_costs(self):
        self.assertEqual(self.top(samples.spans(), "-unit=ns"), SPAN_TIMES)
        self.assertEqual(self.top(samples.spans(), "-sample_index=allocs")["parse"], (10, 50))
        done = run("go", "tool", "pprof", "-top", "-sample_index=cycles", "p.pb.gz", status=None)
        self.assertIn("[time allocs calls]", done.stderr)

    def test_sites_samples_and_instructions_keep_their_lines(self):
        heap = self.top(samples.stacks(), "-lines", "-unit=B", export=["--metric", "alloc-bytes"])
        self.assertEqual((heap["grow grow.c:7"], heap["main main.c:4"]), ((4096, 4096), (0, 1000)))
        self.assertEqual(self.top(samples.stacks(), "-unit=ms"), {"walk": (7, 7), "main": (2, 9)})
        self.assertEqual(self.top(samples.stacks(), export=["--of", "exact"]), {"hash": (900, 900), "main": (100, 100)})

    def test_a_recorded_heap_shows_what_the_program_allocated(self):
        service = build("tests/command/export/programs/service.c")
        run(TALLY, "record", "--heap", "--one-in", 1, "--out", "heap.json", "--", service, 1, 40)
        self.assertEqual(self.top("heap.json")["make_reply"], (40, 40))

    def test_fractions_of_a_step_survive(self):
        self.assertEqual(self.top(samples.benchmarks(), "-unit=ns")["sort/1"], (1800, 1800))

    def test_names_stay_text(self):
        self.assertEqual(set(self.top(samples.awkward(), "-unit=ns")), set(map(visible, NAMES)))


class Folded(unittest.TestCase):
    def frames(self, document, *flags):
        need_file(FLAMEGRAPH)
        done = run("perl", FLAMEGRAPH, input=report(document, "folded", *flags))
        self.assertEqual(done.stderr, "")
        found = re.findall(r"<title>(.*) \(([\d,]+) samples", done.stdout)
        return sorted((html.unescape(name), int(count.replace(",", ""))) for name, count in found)

    def test_flamegraph_draws_each_total(self):
        self.assertEqual(self.frames(samples.spans()), [
            ("all", 10e6), ("emit", 3e6), ("lex", 0.5e6), ("lex", 2e6), ("main", 10e6), ("parse", 6e6)])
        self.assertEqual(self.frames(samples.stacks(), "--of", "heap"),
                         [("all", 15), ("grow", 3), ("grow", 12), ("load", 12), ("main", 15)])

    def test_no_name_splits_a_frame_or_passes_for_a_count(self):
        counts = sorted(count for _, count in self.frames(samples.awkward()))
        self.assertEqual(counts[:-1], [1000 * (i + 1) for i in range(len(NAMES))])

    def test_asking_for_what_was_not_measured_lists_what_was(self):
        done = run(TALLY, "report", save("s.json", samples.spans()), "--format", "folded", "--metric", "cycles", status=2)
        self.assertIn("spans by time, allocs, calls", flat(done.stderr))


class Callgrind(unittest.TestCase):
    def annotate(self, document, *flags, export=()):
        need("callgrind_annotate")
        report(document, "callgrind", "--out", "c.out", *export)
        done = run("callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no", *flags, "c.out")
        self.assertEqual(done.stderr, "")
        found = re.findall(r"^ *([\d,]+) +(?:[\d,.]+ +)*\S+?:(.*) \[\?\?\?\]$", done.stdout, re.M)
        return [(name, int(cost.replace(",", ""))) for cost, name in found]

    def test_own_and_inclusive_costs_agree(self):
        own, total = dict(self.annotate(samples.spans())), dict(self.annotate(samples.spans(), "--inclusive=yes"))
        self.assertEqual({name: (own[name], total[name]) for name in own}, SPAN_TIMES)
        self.assertIn("lex (2,000x)", run("callgrind_annotate", "--tree=calling", "c.out").stdout)

    def test_a_function_keeps_what_its_lines_leave_over(self):
        self.assertEqual(self.annotate(samples.stacks(), export=["--of", "exact"]), [("hash", 900), ("main", 100)])

    def test_names_stay_text(self):
        self.assertEqual(dict(self.annotate(samples.awkward())),
                         {visible(name): 1000 * (i + 1) for i, name in enumerate(NAMES)})


class GoogleBenchmark(unittest.TestCase):
    def test_compare_py_finds_the_change_and_its_significance(self):
        need_file(COMPARE)
        samples.need_python_module("scipy")
        report(samples.benchmarks(), "gbench", "--out", "old.json")
        report(samples.benchmarks(2.2 / 1.8), "gbench", "--out", "new.json")
        run(samples.DEBIAN_PYTHON, "-B", COMPARE, "--no-color", "-d", "diff.json", "benchmarks", "old.json", "new.json")
        found = {row["name"]: row for row in json.loads((SCRATCH / "diff.json").read_text())}
        self.assertAlmostEqual(found["sort/1_median"]["measurements"][0]["time"], 0.2222, places=4)
        self.assertAlmostEqual(found["sort/10_mean"]["measurements"][0]["real_time"], 18)
        self.assertLess(found["sort/100"]["utest"]["time_pvalue"], 0.001)
        self.assertEqual(load("new.json")["benchmarks"][-1]["error_message"], "killed by SIGSEGV")

    def test_spans_become_costs_per_call(self):
        found = {row["name"]: row for row in json.loads(report(samples.spans(), "gbench"))["benchmarks"]}
        self.assertEqual((found["lex"]["iterations"], found["lex"]["real_time"]), (2500, 1000))
        self.assertNotIn("cycles", found["lex"])


class Prometheus(unittest.TestCase):
    def series(self, document, *flags):
        text = report(document, "prometheus", *flags)
        run(samples.prometheus_tool("promtool"), "check", "metrics", input=text)
        pairs = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
        self.assertEqual(len(dict(pairs)), len(pairs), "a series is repeated")
        return {name: float(value) for name, value in pairs}

    def test_each_bucket_counts_the_calls_within_its_bound(self):
        times = [int(1.13**i) for i in range(200)]
        found = self.series(samples.run_of(spans=[samples.span("s", None, times)]))
        buckets = {float(name.split('"')[3]): count for name, count in found.items() if "_bucket" in name}
        self.assertGreater(len(buckets), 60)
        for bound, count in buckets.items():
            self.assertEqual(count, sum(time / 1e9 <= bound for time in times), bound)
        self.assertAlmostEqual(found['tally_span_time_seconds_sum{span="s"}'], sum(times) / 1e9)

    def test_spans_of_one_name_are_added_and_missing_metrics_are_absent(self):
        found = self.series(samples.spans(), "--limit", 1)
        self.assertEqual(found['tally_span_calls_total{span="lex"}'], 2500)
        self.assertEqual(found['tally_span_self_time_seconds_total{span="parse"}'], 0.004)
        self.assertEqual([name for name in found if "cycles" in name or "_count" in name],
                         ['tally_span_time_seconds_count{span="main"}'])

    def test_every_other_part_of_a_run_has_series(self):
        document = {**samples.stacks(), **samples.flow(), **samples.benchmarks(), "totals": {"time": 2e9}}
        document["locks"] *= 2
        found = self.series(document)
        for name, value in {
            "tally_program_time_seconds_total": 2, "tally_heap_peak_bytes": 4096,
            'tally_benchmark_time_seconds{benchmark="sort/1"}': 1.8e-9, 'tally_queue_depth{queue="jobs"}': 2,
            'tally_lock_wait_seconds_total{lock="table"}': 81e-6, 'tally_task_open{task="fetch"}': 1,
            'tally_lock_each_wait_seconds_count{lock="table",row="1"}': 2,
            'tally_reading_value{gauge="entries"}': -1.5,
        }.items():
            self.assertEqual(found[name], value, name)

    def test_the_flow_of_two_real_processes_adds_up(self):
        jobs = build("tests/command/export/programs/jobs.c")
        for path in ("one.json", "two.json"):
            run(jobs, env={"TALLY_OUT": path})
        run(TALLY, "merge", "one.json", "two.json", "--out", "both.json")
        found = self.series("both.json")
        self.assertEqual([found[name] for name in (
            'tally_task_done_total{task="job"}', 'tally_task_each_latency_seconds_count{task="job"}',
            'tally_queue_sent_total{queue="inbox"}', 'tally_queue_max_depth{queue="inbox"}',
            'tally_lock_acquired_total{lock="ledger"}')], [60, 60, 60, 10, 120])

    def test_names_stay_text(self):
        document = {**samples.awkward(), "totals": {"rows-in": 1, "rows in": 2, '"\n': 3}}
        found = self.series(document)
        labels = [name.partition("=")[2][:-1] for name in found if name.startswith("tally_span_calls")]
        self.assertEqual(list(map(json.loads, labels)), list(map(visible, NAMES)))
        self.assertEqual(sorted(value for name, value in found.items() if "program" in name), [1, 2, 3])


class Tables(unittest.TestCase):
    def test_csv_has_every_figure_and_leaves_missing_ones_empty(self):
        found = {(row["id"], row["metric"]): row for row in rows(samples.spans())}
        self.assertEqual([found["1", "time"][key] for key in ("name", "parent", "unit", "value", "self", "p99")],
                         ["parse", "0", "ns", "6000000", "4000000", "420000"])
        self.assertEqual((found["4", "allocs"]["value"], found["4", "cycles"]["value"]), ("0", ""))
        walk = [row for row in rows(samples.stacks()) if row["name"] == "walk"]
        self.assertEqual([(row["value"], row["self"]) for row in walk], [("7000000", "7000000")])

    def test_no_csv_cell_is_a_formula(self):
        names = [row["name"] for row in rows(samples.awkward()) if row["metric"] == "time"]
        self.assertEqual(names, ["'" * (name[0] in "=-") + visible(name) for name in NAMES])

    def cells(self, markdown):
        need("cmark-gfm")
        page = run("cmark-gfm", "--unsafe", "-e", "table", "-e", "strikethrough", input=markdown).stdout
        self.assertNotRegex(page, r"<(img|script|em|a|b|!--)[ >]|\x1b")
        return [[html.unescape(cell) for cell in re.findall(r"<t[dh][^>]*>(.*)</t[dh]>", row)]
                for row in page.split("<tr>")[1:]]

    def test_markdown_keeps_its_columns_and_its_names(self):
        heading, *lines = self.cells(report(samples.awkward(), "markdown"))
        self.assertEqual([(line[0], line[heading.index("time")]) for line in reversed(lines)],
                         [(visible(name), f"{i + 1:.{2 - (i > 8)}f} µs") for i, name in enumerate(NAMES)])

    def test_markdown_keeps_the_costliest_spans_under_their_parents(self):
        markdown = report(samples.spans(), "markdown", "--limit", 4)
        self.assertEqual([line[0].replace("\u2003", ".") for line in self.cells(markdown)[1:]],
                         ["main", ".parse", "..lex", ".emit"])
        self.assertIn("And 1 more", markdown)
        self.assertIn("no PMU here", markdown)

    def test_no_format_sends_an_escape_code_to_the_terminal(self):
        for form in "text markdown csv html folded callgrind prometheus gbench".split():
            self.assertNotIn("\x1b", report(samples.awkward(), form), form)

    def test_a_saved_comparison_is_shown_again(self):
        paths = save("old.json", samples.benchmarks()), save("new.json", samples.benchmarks(2.2 / 1.8))
        for form in ("text", "markdown"):
            shown = run(TALLY, "compare", *paths, "--format", form, status=None).stdout
            run(TALLY, "compare", *paths, "--out", "saved.json", status=None)
            self.assertIn("+22.2%", shown)
            self.assertEqual(report("saved.json", form), shown)
        found = {(row["name"], row["metric"]): row for row in rows("saved.json")}
        self.assertAlmostEqual(float(found["sort/1", "time"]["change"]), 2 / 9)
        self.assertEqual(found["crash", ""]["verdict"], "failed")
        self.assertIn("no pprof form", run(TALLY, "report", "saved.json", "--format", "pprof", status=2).stderr)

    def test_the_file_name_chooses_the_format_and_idle_flags_are_refused(self):
        run(TALLY, "report", save("s.json", samples.spans()), "--out", "s.csv")
        self.assertTrue((SCRATCH / "s.csv").read_text().startswith("kind,within,id"))
        for flags, cause in [(["--format", "htlm"], "did you mean 'html'"), (["--sort", "x"], "--sort takes"),
                             (["--format", "csv", "--flat"], "only to text"), (["--format", "trace"], "TALLY_TIMELINE")]:
            self.assertIn(cause, flat(run(TALLY, "report", "s.json", *flags, status=2).stderr))


class Trace(unittest.TestCase):
    def read(self, document):
        samples.need_node_module("@paulirish/trace_engine")
        report(document, "trace", "--out", "trace.json")
        return json.loads(run("node", ROOT / "tests/command/export/trace_reader.mjs", "trace.json").stdout)

    def test_chrome_nests_the_calls_and_follows_a_task_across_threads(self):
        events = [("inner", None, 1, 1000, 250), (NAMES[5], "lock", 1, 2000, 500), ("outer", None, 1, 1000, 4001),
                  ("job", "slice", 2, 7000, 1000), ("job", "task", 2, 1500, 6500)]
        document = {**samples.flow(), "threads": [{"id": 1, "name": "main"}, {"id": 2, "name": "pool"}],
                    "timeline": {"events": [
                        {**dict(zip(("name", "kind", "thread", "start", "duration"), event)), "task": int(event[2] == 2)}
                        for event in events]}}
        self.assertEqual(self.read(document), {
            "threads": {"main": [["outer", 4001, [["inner", 250, []], [NAMES[5], 500, []]]]],
                        "pool": [["job", 1000, []]]},
            "tasks": [["job", 6500]]})
        depths = [event["args"] for event in load("trace.json")["traceEvents"] if event["name"] == "jobs"]
        self.assertEqual(depths, [{"depth": depth} for depth in (0, 4, 8, 2)])

    def test_a_real_timeline_has_every_call_and_task_or_says_how_many_it_lost(self):
        jobs = build("tests/command/export/programs/jobs.c")
        run(jobs, env={"TALLY_OUT": "jobs.json", "TALLY_TIMELINE": "1000"})
        trace = self.read("jobs.json")
        [batches] = trace["threads"].values()
        shape = [(name, [(job, [step[0] for step in steps]) for job, _, steps in slices if steps])
                 for name, _, slices in batches]
        self.assertEqual(shape, [("batch", [("job", ["step"])] * 20)] * 3)
        self.assertEqual([name for name, _ in trace["tasks"]], ["job"] * 30)
        events = len(load("jobs.json")["timeline"]["events"])
        run(jobs, env={"TALLY_OUT": "jobs.json", "TALLY_TIMELINE": "50"})
        self.assertEqual(json.loads(report("jobs.json", "trace"))["metadata"]["dropped_events"], events - 50)


if __name__ == "__main__":
    main()
