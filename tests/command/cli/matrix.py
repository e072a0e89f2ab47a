"""Every flag of `tally report`, and every argument of its MCP tool, acts on every profile or is refused."""

import functools
import json
import re
import unittest

from harness import SCRATCH, TALLY, main, run

SOURCE = SCRATCH / "matrix.c"
SOURCE.write_text("".join(f"line {n};\n" for n in range(1, 40)))
NAMES = ["middle", "zebra", "apple"]  # neither the costliest first nor the cheapest is their order by name


def frames(name):
    line = 10 + 5 * NAMES.index(name)
    return [{"function": function, "file": str(SOURCE), "line": at, "start_line": at - 1, "module": "m"}
            for function, at in ((name, line), ("main", 3))]


def each(make):
    """A row for each name, with a cost that falls and a second figure that rises."""
    return [make(name, 1e6 * (3 - i), 10 * (i + 1)) for i, name in enumerate(NAMES)]


def times(total, count):
    return {"total": total, "count": count, "min": 1, "mean": total / count, "max": 1e3 * count, "stddev": 1,
            "p50": count, "p90": 2 * count, "p99": 3 * count}


def sampled(sliced, **state):
    def stack(name, cost, other):
        slices = {"slices": [other // 10 % 2, 0, cost / 4, other // 10 % 2, 1, cost * 3 / 4]} if sliced else {}
        return {"frames": frames(name), "samples": other, "time": cost, **slices, **state}
    threads = [{"name": name, "process": name + "d", "tid": 7 + i, "pid": 7 + i} for i, name in enumerate(("a", "b"))]
    slicing = {"slicing": {"interval": 1e9, "duration": 2e9, "threads": threads}} if sliced else {}
    return {"samples": 60, "threads": 2, "processes": 2, "time": 6e6, "period": 1e6, "stacks": each(stack), **slicing}


SPANS = [{"name": "main", "calls": 1, "metrics": {"time": {**times(7e6, 1), "self": 1e6},
                                                  "allocs": {"total": 60, "self": 0}}},
         *each(lambda name, cost, other: {
             "name": name, "parent": 0, "calls": other, "slowest": [{"metrics": {"time": 9}, "self": 9, "ended": 1}],
             "metrics": {"time": {**times(cost, other), "self": cost}, "allocs": {"total": other, "self": other}}})]
PROFILES = {
    "spans": {"spans": SPANS, "threads": [{"name": "only", "id": 7}]},
    "cpu": {"cpu": sampled(True)},
    "inside": {"cpu": sampled(False)},
    "wall": {"wall": sampled(True, state="blocked", call="read")},
    "heap": {"heap": {"allocs": 6e6, "bytes": 60, "one_in": 1, "growth_bytes": 60, "sites": each(
        lambda name, cost, other: {"frames": frames(name), "allocs": cost, "bytes": other, "growth_bytes": other,
                                   "leaked_bytes": other})}},
    "locks": {"locks": each(lambda name, cost, other: {
        "name": name, "kind": "mutex", "acquired": other, "contended": other, "wait": times(cost, other)})},
    "exact": {"exact": {kind: each(lambda name, cost, _: {"name": name, "module": "m", "file": str(SOURCE),
                                                          "line": frames(name)[0]["line"], "instructions": cost})
                        for kind in ("functions", "lines")}},
    "benchmarks": {"benchmarks": each(lambda name, cost, other: {"name": name, "per_step": {
        "time": {"value": cost, "quality": "measured"}, "allocs": {"value": other, "quality": "repeatable"}}})},
}
STACKS = {"cpu", "inside", "wall", "heap"}
TREES = set(PROFILES) - {"locks"}
SLICED = {"cpu", "wall"}

# Each flag, and the profiles whose text it changes. It is refused for the others.
TEXT = {
    ("limit", 1): set(PROFILES),
    ("focus", "zebra"): set(PROFILES),
    ("focus", "-middle"): set(PROFILES),
    ("sort", "name"): set(PROFILES),
    ("sort", "calls"): {"spans", "heap", "locks"},
    ("sort", "max"): {"spans", "locks"},
    ("sort", "p99"): {"spans", "locks"},
    ("metric", "allocs"): {"spans", "heap", "benchmarks"},
    ("metric", "growth-bytes"): {"heap"},
    ("metric", "nonsense"): set(),
    ("flat", True): {"spans"},
    ("percentiles", "90"): {"spans"},
    ("spread", True): {"spans"},
    ("calls", True): {"spans"},
    ("threads", True): {"spans", *SLICED},
    ("from", "1"): SLICED,
    ("to", "1"): SLICED,
    ("thread", "a"): SLICED,
    ("process", "bd"): SLICED,
    ("tree", True): TREES,
    ("bottom-up", True): TREES,
    ("callers", "zebra"): TREES,
    ("source", "zebra"): {*STACKS, "exact"},
}
# The same for a view of a tree, as against that view alone.
IN_TREES = {flag: TEXT[flag] & TREES for flag in TEXT if flag[0] in ("focus", "metric", "from", "to", "thread")}
IN_TREES.update({("threads", True): SLICED, ("sort", "name"): set(), ("flat", True): set()})


@functools.cache
def saved(*profiles):
    path = SCRATCH / ("-".join(profiles) + ".json")
    parts = {key: value for profile in profiles for key, value in PROFILES[profile].items()}
    metrics = {"time": {"unit": "ns"}, "allocs": {"unit": "count"}} if {"spans", "benchmarks"} & set(profiles) else {}
    path.write_text(json.dumps({"format": "tally-run", "version": 1, "metrics": metrics, **parts}))
    return path


def words(flags):
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in flags]


@functools.cache
def report(path, *flags):
    """What it prints, or None if it is refused."""
    done = run(TALLY, "report", path, *words(flags), status=None)
    assert (done.returncode, bool(done.stdout), bool(done.stderr)) in ((0, True, False), (2, False, True)), done
    return done.stdout or None


def ask(calls):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [("initialize", hello), ("tools/list", {}),
                *(("tools/call", {"name": tool, "arguments": arguments}) for tool, arguments in calls)]
    lines = "".join(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}) + "\n"
                    for method, params in requests)
    return [json.loads(line)["result"] for line in run(TALLY, "mcp", input=lines).stdout.splitlines()[1:]]


class Matrix(unittest.TestCase):
    def check(self, table, profiles, *view):
        for profile in sorted(profiles):
            for flag, acts_on in table.items():
                with self.subTest(profile=profile, flags=words([*view, flag])):
                    shown = report(saved(profile), *view, flag)
                    self.assertEqual(shown is not None, profile in acts_on, shown)
                    if profile != "heap" or flag not in (("metric", "allocs"), ("sort", "calls")):  # its usual order
                        self.assertNotEqual(shown, report(saved(profile), *view))

    def test_the_matrix_has_every_flag_and_mcp_has_them_too(self):
        offered = set(re.findall(r"^ +--([\w-]+)", run(TALLY, "report", "--help").stdout, re.M))
        offered -= {"format", "out", "schema", "help"}
        self.assertEqual(offered, {"of", *(name for name, _ in TEXT)})
        tool = next(tool for tool in ask([])[0]["tools"] if tool["name"] == "report")
        self.assertEqual(set(tool["inputSchema"]["properties"]), {"run", *(name.replace("-", "_") for name in offered)})

    def test_the_text(self):
        self.check(TEXT, PROFILES)

    def test_a_call_tree(self):
        self.check(IN_TREES, TREES, ("tree", True))

    def test_folded_stacks(self):
        self.check(IN_TREES, TREES, ("format", "folded"))

    def test_a_table_for_a_script_takes_only_slices(self):
        self.check({flag: SLICED if TEXT[flag] == SLICED else set() for flag in TEXT}, ["cpu"], ("format", "csv"))

    def test_of_leaves_one_profile_or_says_that_it_is_not_there(self):
        every = [profile for profile in PROFILES if profile != "inside"]
        for profile in every:
            self.assertEqual(report(saved(*every), ("of", profile), ("format", "csv")),
                             report(saved(profile), ("format", "csv")))
            self.assertIsNone(report(saved(*(other for other in every if other != profile)), ("of", profile)))

    def test_the_orders_and_the_focus_are_the_right_ones(self):
        def rows(profile, *flags):
            return list(dict.fromkeys(re.findall(r"^ *(middle|zebra|apple)\b", report(saved(profile), *flags), re.M)))
        for profile in set(PROFILES) - {"heap", "exact"}:
            self.assertEqual(rows(profile, ("sort", "name")), sorted(NAMES), profile)
            self.assertEqual(rows(profile, ("sort", "total")), NAMES, profile)
        for profile in PROFILES:
            self.assertEqual(rows(profile, ("focus", "zebra")), ["zebra"], profile)
        self.assertEqual(rows("locks", ("sort", "p99")), NAMES[::-1])
        self.assertRegex(report(saved("heap"), ("metric", "growth-bytes"), ("limit", 1)), r"\nsite .*\napple ")

    def test_a_comparison_and_the_schema_take_no_flag_that_they_would_ignore(self):
        compared = SCRATCH / "compared.json"
        run(TALLY, "compare", saved("benchmarks"), saved("benchmarks"), "--out", compared, status=None)
        self.assertIsNotNone(report(compared))
        for flag in TEXT:
            if flag[0] not in ("tree", "bottom-up", "callers"):
                self.assertIsNone(report(compared, flag), flag)
            run(TALLY, "report", "--schema", *words([flag]), status=2)

    def test_mcp_answers_as_the_command_does(self):
        cases = [(saved(profile), flag) for profile in PROFILES for flag in TEXT]
        answers = ask(("report", {"run": str(path), name.replace("-", "_"): value}) for path, (name, value) in cases)
        for (path, flag), answer in zip(cases, answers[1:], strict=True):
            self.assertEqual(None if answer["isError"] else answer["content"][0]["text"], report(path, flag), flag)

    def test_a_query_is_cut_by_name_and_limit_in_every_section(self):
        lists = {"cpu": "stacks", "wall": "stacks", "heap": "sites", "exact": "functions"}
        for section in "spans", "locks", "benchmarks", "metrics", *lists:
            path = str(saved("spans" if section == "metrics" else section))
            name = "allocs" if section == "metrics" else "zebra"
            answers = ask(("query", {"run": path, "section": section, **extra})
                          for extra in ({"name": name}, {"limit": 1}))
            named, limited = (answer["structuredContent"][section] for answer in answers[1:])
            for found in named, limited:
                self.assertEqual(len(found[lists[section]] if section in lists else found), 1, section)
            self.assertIn(name, json.dumps(named))
            if section in ("cpu", "wall", "heap"):
                self.assertEqual(len(limited[lists[section]][0]["frames"]), 2)
                self.assertEqual(limited[lists[section] + "_left_out"], 2)


if __name__ == "__main__":
    main()
