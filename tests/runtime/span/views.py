"""What `tally report` and TALLY_REPORT show of a profile."""

import functools
import json
import re

from harness import SCRATCH, TALLY, build, flat, main, run
from spans import MOCK_CLOCK, Profile, SpanTest, program


@functools.cache
def profile(case):
    return Profile(program("mocked.c"), case, **MOCK_CLOCK)


def report(case, *flags):
    return run(TALLY, "report", profile(case).path, *flags).stdout


def rows(text):
    """The first table's rows, as lists of cells."""
    table = re.search(r"calls +(?:total|time) .*\n((?:.+\n)+)", text)[1]
    return [re.split(r"(?<=\S)  +", line) for line in table.splitlines()]


def names(case, *flags):
    return [row[0] for row in rows(report(case, *flags))]


class Views(SpanTest):
    def test_the_tree_is_sorted_by_total_with_shares_of_the_parent(self):
        self.assertEqual(
            [row[:5] for row in rows(report("tree"))],
            [
                ["request", "3", "31.8 µs", "99.9%", "300 ns"],
                ["  render", "3", "25.5 µs", "80.2%", "0 ns"],
                ["    draw", "3", "24.0 µs", "94.1%", "24.0 µs"],
                ["    parse", "3", "1.50 µs", "5.9%", "1.50 µs"],
                ["  parse", "3", "6.00 µs", "18.9%", "6.00 µs"],
                ["idle", "1", "40.0 ns", "0.1%", "40.0 ns"],
            ],
        )

    def test_the_flat_view_adds_up_each_name(self):
        table = rows(report("tree", "--flat"))
        self.assertEqual([row[0] for row in table], ["draw", "parse", "request", "idle", "render"])
        self.assertEqual(table[1][1:3], ["6", "7.50 µs"])

    def test_rows_can_be_sorted_by_any_column(self):
        firsts = {"calls": "parse", "name": "draw", "p99": "request", "mean": "request"}
        for key, first in firsts.items():
            self.assertEqual(names("tree", "--flat", "--sort", key)[0], first)

    def test_a_limit_keeps_the_top_rows_with_their_ancestors(self):
        shown = names("tree", "--limit", "3", "--sort", "self")
        self.assertEqual(shown, ["request", "  render", "    draw", "3 more; --limit shows them."])

    def test_focus_keeps_matching_spans_and_what_they_call(self):
        self.assertEqual(names("tree", "--focus", "ren*"), ["render", "  draw", "  parse"])
        self.assertEqual(names("tree", "--focus", "ren*,-draw"), ["render", "  parse"])
        self.assertIn("No span matches 'nothing'", report("tree", "--focus", "nothing"))

    def test_any_percentile_can_be_shown(self):
        calls = sorted(profile("spread").told)
        text = report("spread", "--percentiles", "25,99.9")
        self.assertRegex(text, r"p25 +p99\.9 +max")
        for cell, rank in zip(rows(text)[0][6:8], (1250, 4995)):
            number, unit = cell.split()
            shown = float(number) * 1000 ** ["ns", "µs", "ms", "s"].index(unit)
            self.assertWithin(shown, calls[rank - 1], 0.013)
        self.assertRegex(report("tree", "--spread"), r"draw .* 8\.00 µs +816 ns +7\.00 µs")

    def test_calls_show_their_note_and_time_by_child(self):
        self.assertRegex(
            flat(report("stall", "--calls")),
            r'slowest 5\.00 ms "id 942" on mocked \(\d+\), ended at [\d.]+ ms '
            r"disk 5\.00 ms, parse 1\.00 µs, self 7\.00 ns",
        )

    def test_threads_are_shown_apart_on_request(self):
        self.assertIn("101 threads are added together", report("threads"))
        text = report("threads", "--threads")
        self.assertEqual(len(re.findall(r"Thread \d+, worker, ended", text)), 64)
        self.assertRegex(text, r"36 more threads, ended\n\n.*\njob +36 ")

    def test_names_and_notes_stay_text(self):
        name = 'quote" back\\ pipe| new\nline \033[31m %s \\xff'
        p = profile("odd_names")
        self.assertEqual([*p.spans], [name, f"{name}/{'x' * 1023}", f"{name}/(null)", f"{name}/"])
        self.assertEqual(p.spans[name]["slowest"][0]["note"], "\033[2J" + "€" * 14)
        self.assertNotIn("\033", report("odd_names", "--calls"))

    def test_the_table_at_exit_takes_the_same_flags(self):
        env = {"TALLY_REPORT": "--flat --limit 2", **MOCK_CLOCK}
        done = run(program("mocked.c"), "tree", env=env)
        self.assertEqual(rows(done.stderr), rows(report("tree", "--flat", "--limit", "2")))

    def test_a_benchmark_shows_its_spans_per_step(self):
        metrics = {"time": {"total": 80, "self": 80}, "allocs": {"total": 1.5, "self": 1.5}}
        spans = [{"name": "lex", "parent": None, "calls": 2, "metrics": metrics}]
        baseline = {"serial": {"count": 3, "mean": 70000, "stddev": 700}}
        benchmark = {"name": "parse", "per_step": {}, "spans": spans, "cpu_baseline": baseline}
        saved = {"format": "tally-run", "version": 1, "benchmarks": [benchmark]}
        (SCRATCH / "bench.json").write_text(json.dumps(saved))
        text = run(TALLY, "report", "bench.json").stdout
        self.assertEqual(rows(text), [["lex", "2", "80.0 ns", "100%", "80.0 ns", "1.50"]])
        self.assertNotIn("CPU baseline", text)  # which a run of benchmarks mentions only if it moved

    def test_the_example_finds_its_slow_queries(self):
        p = Profile(build("examples/profile/search.c", "tally-heap"), TALLY_METRICS="allocs")
        self.assertEqual((p.calls()["query"], p.calls()["query/merge"]), (4000, 8000))
        self.assertRegex(p.spans["query"]["slowest"][0]["note"], r"^w\d+ w\d+$")


main()
