"""The text, the page's data, Markdown and CSV give the same rows, in the same order, with the same marks."""

import html
import json
import random
import re
import unittest

import samples
from harness import ROOT, TALLY, build, main, need, run
from samples import frames, report, rows, run_of, save, span, spread


def site(stack, allocs, size=64, **more):
    return {"frames": frames(*stack), "allocs": allocs, "bytes": allocs * size, "peak_bytes": 128,
            "leaked_bytes": 0, "short_lived": 0, **more}


def mixed():
    """`push` allocates most, but through eight stacks, each of which is smaller than `log`'s one."""
    inner = [("push", 1), ("add", 2), ("field", 3), ("record", 4)]
    sites = [site([("log", 9), ("main", 5)], 500, allocs_error=100, bytes_error=6400),
             *(site([*inner, ("main", line)], 300) for line in range(1, 9)),
             site([("std::vector<int>::_M_grow(int)", 7), ("Table<int>::fill(int)", 8)], 40),
             site([("load", 6)], 1, 1 << 20)]
    sites[-2]["frames"][1]["file"] = "t.cc"
    document = {**samples.benchmarks(), **samples.stacks(), **samples.flow(), **samples.spans()}
    document["heap"] = {"allocs": 2941, "bytes": 1 << 21, "one_in": 8, "peak_bytes": 4096, "sites": sites}
    document["locks"].append({"name": "worst", "acquired": 3, "contended": 1, "wait": spread([10**6]),
                              "hold": {**spread([700]), "estimated": True}})
    return document


def page_data(document):
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', report(document, "html"), re.S)[1])


def page_sections(document):
    return {section["kind"]: section for section in page_data(document)["run"]["sections"]}


def markdown_rows(document, kind, *flags):
    table = report(document, "markdown", *flags).split(f"\n| {kind} |")[1].split("\n\n")[0]
    return [[html.unescape(re.sub(r"<br>.*|&emsp;|\\", "", cell)) for cell in line[2:-2].split(" | ")]
            for line in table.splitlines()[2:]]


def text_rows(document, heading, *flags):
    table = re.search(rf"^{heading}.*\n((?:.+\n)+)", report(document, "text", *flags), re.M)[1]
    lines = [line for line in table.splitlines() if re.match(r"\S.*?\S  +\S", line.strip())]
    return [re.split(r"  +", line.strip()) for line in lines]


def csv_names(document, kind):
    return list({row["id"]: row["name"] for row in rows(document) if row["kind"] == kind}.values())


class Agreement(unittest.TestCase):
    def names(self, document, kind, heading):
        names = [row[0] for row in text_rows(document, heading, "--limit", 1000)]
        self.assertEqual([row[0] for row in markdown_rows(document, kind, "--limit", 1000)], names, kind)
        self.assertEqual(csv_names(document, kind), names, kind)
        self.assertEqual(page_sections(document)[kind]["names"], names, kind)
        return names

    def test_every_kind_of_row_has_one_name_and_one_place(self):
        for kind, heading, names in [
            ("site", "site  ", ["push (push.c:1)", "log (log.c:9)", "Table::fill (t.cc:8)", "load (load.c:6)"]),
            ("benchmark", "per step  ", ["sort/1", "sort/10", "sort/100", "crash"]),
            ("span", "time +calls", ["main", "parse", "lex", "emit", "lex"]),
            ("lock", "lock  ", ["worst", "table"]),
            ("task", "task  ", ["fetch"]),
            ("queue", "queue or stream  ", ["jobs"]),
            ("gauge", "gauge  ", ["entries"]),
            ("sampled-function", "function +self", ["walk", "main"]),
            ("function", "function +instructions", ["hash", "main"]),
            ("line", "line  ", ["hash.c:4"]),
        ]:
            self.assertEqual(self.names(mixed(), kind, heading), names)

    def test_a_recorded_heap_has_the_same_sites_everywhere(self):
        service = build("tests/command/export/programs/service.c")
        run(TALLY, "record", "--heap=all", "--out", "heap.json", "--", service, 1, 40)
        self.assertIn("make_reply", self.names("heap.json", "site", "site  ")[0])

    def test_two_functions_of_one_name_are_two_rows(self):
        def sample(file, line, time):
            return {"frames": [{"function": "init", "file": file, "line": line, "start_line": 3}], "time": time}

        document = run_of(cpu={"samples": 9, "time": 9, "stacks": [sample("a.c", 4, 2), sample("b.c", 4, 3), sample("a.c", 5, 4)]})
        self.assertEqual(self.names(document, "sampled-function", "function +self"), ["init (a.c:3)", "init (b.c:3)"])

    def test_sampled_and_exact_functions_are_named_by_one_rule(self):
        long = "void std::sort<std::vector<int, std::allocator<int> >::iterator, by_%s>(int*, int*)"
        full = ["Table<int>::fill(int)", "work(int)", "work(double)", long % "age", long % "name", "hash", "tally_body_hash"]
        shown = ["Table::fill", "work(int)", "work(double)", "std::sort", "std::sort", "hash", "hash (benchmark)"]
        document = run_of(cpu={"samples": 9, "time": 42, "stacks": [{"frames": [{"function": name}], "time": 9 - i} for i, name in enumerate(full)]},
                          exact={"functions": [{"name": name, "instructions": 9 - i} for i, name in enumerate(full)]})
        for heading in "function +self", "function +instructions":
            self.assertEqual([row[0] for row in text_rows(document, heading)], shown)

    def test_a_limit_keeps_the_leader_by_each_figure(self):
        kept = ["push (push.c:1)", "load (load.c:6)"]
        self.assertEqual([row[0] for row in text_rows(mixed(), "site  ", "--limit", 2)], kept)
        self.assertEqual([row[0] for row in markdown_rows(mixed(), "site", "--limit", 2)], kept)

    def test_a_sampled_sites_figures_are_all_marked_and_an_exact_ones_are_not(self):
        exact, sampled = text_rows(mixed(), "site  ")[:2]
        self.assertEqual((exact[1:], sampled[1:]), (["2,400", "150 KiB", "1.00 KiB"], ["~500", "±20%", "~31.2 KiB", "~128 B"]))
        exact, sampled = markdown_rows(mixed(), "site")[:2]
        self.assertEqual([[cell[0] == "~" for cell in row[1:]] for row in (exact, sampled)], [[False] * 5, [True] * 5])
        self.assertEqual({(row["id"], row["estimated"]) for row in rows(mixed()) if row["kind"] == "site"},
                         {("0", "false"), ("1", "true"), ("2", "false"), ("3", "false")})
        self.assertEqual([column["estimated"] for column in page_sections(mixed())["site"]["columns"]], [{"1": 1}] * 5)
        self.assertIn("peak-bytes (bytes, estimated)", report(mixed(), "callgrind", "--of", "heap"))

    def test_other_estimates_are_marked_too(self):
        self.assertEqual(text_rows(mixed(), "lock  ")[0][-3:], ["~700 ns"] * 3)
        self.assertIn("~700 ns", markdown_rows(mixed(), "lock")[0])
        self.assertEqual(text_rows(mixed(), "function +self")[0], ["walk", "~7.00 ms", "77.8%", "~77.8%"])
        self.assertEqual(markdown_rows(mixed(), "sampled-function")[0], ["walk", "~7.00 ms", "~7.00 ms"])
        parent = run_of(spans=[span("all", None, [900], 400), {**span("part", 0, [500]), "estimated": True}])
        self.assertEqual(text_rows(parent, "time +calls")[0][2:5], ["900 ns", "100%", "~400 ns"])
        self.assertEqual(markdown_rows(parent, "span")[0][2:4], ["900 ns", "~400 ns"])

    def test_a_users_metric_does_not_overwrite_a_column_of_ours(self):
        document = run_of(spans=[span("s", None, [5, 5])], tasks=[{"name": "t", "done": 1, "metrics": {"done": 8}}])
        document["metrics"]["calls"] = {"unit": "count"}
        document["spans"][0]["metrics"]["calls"] = {"total": 9, "self": 9}
        found = {row["metric"]: row["value"] for row in rows(save("clash.json", document))}
        self.assertEqual([found[name] for name in ("span-calls", "calls", "done", "user-done")], ["2", "9", "1", "8"])

    def test_idle_threads_come_last_in_a_tree_and_crowd_out_no_work(self):
        busy_first = ["main", "serve", "(idle threads)"]
        for flags, names in ((), [*busy_first, "pool", "park", "(blocked)"]), (("--limit", 3), busy_first):
            tree = report(samples.idle(), "text", "--tree", *flags)
            self.assertEqual(re.findall(r"  ([a-z]+|\(.*\))$", tree, re.M), ["function", *names])

    def test_a_tree_with_no_cost_says_so(self):
        level = save("level.json", run_of(heap={"allocs": 1, "growth_bytes": 0, "sites": [site([("f", 1)], 1, growth_bytes=0)]}))
        said = "growth-bytes was measured, and is 0 everywhere"
        for view in ("--tree", "--bottom-up"):
            self.assertEqual(report(level, "text", view, "--metric", "growth-bytes").splitlines()[1:], [said + "."])
        self.assertIn(said, run(TALLY, "report", level, "--format", "folded", "--metric", "growth-bytes").stderr)
        self.assertEqual(run(TALLY, "report", level, "--format", "folded").stderr, "")

    def test_both_tables_of_queues_take_the_order_that_is_asked_for(self):
        document = run_of(queues=[{"name": name, "sent": n, "rate": n, "depth": n} for name, n in (("slow", 1), ("busy", 9))])
        for flags in ("--sort", "calls"), ("--metric", "rate"):
            for heading in ("queue or stream  ", "queue  "):
                self.assertEqual([row[0] for row in text_rows(document, heading, *flags)], ["busy", "slow"], flags)

    def test_the_page_and_the_text_give_the_same_causes_in_the_same_words(self):
        changed = [{"kind": "benchmark", "name": "b", "metric": metric, "unit": "count", "old": 1, "new": 2, "change": 1, "verdict": "worse",
                    "causes": [{"kind": "span", "name": metric, "unit": "count", "old": 10, "new": 30}]}
                   for metric in ("sim-cycles", "sim-l2-misses")]
        document = {"format": "tally-comparison", "version": 1, "summary": "", "old_name": "a", "new_name": "b", "rows": changed}
        causes = [cause["text"] for row in page_data(document)["comparison"]["rows"] for cause in row.get("causes", [])]
        self.assertEqual(causes, ["+20 in span sim-cycles (10 to 30)"])
        self.assertEqual(re.findall(r"\S+ in span .*", report(document, "text")), causes)

    def test_the_page_and_the_text_both_fold_what_a_library_inlined_into_itself(self):
        need("node")

        def sample(time, *inner):
            stack = [{"function": name, "inlined": True, "file": "/usr/include/c++/12/algorithm" if "::" in name else "a.cc"}
                     for name in inner]
            return {"frames": [*stack, {"function": "std::sort"}, {"function": "main", "file": "a.cc"}], "time": time}

        document = run_of(cpu={"samples": 15, "time": 15, "stacks": [
            sample(5, "std::swap", "std::partition"), sample(4, "std::move"), sample(4, "less", "std::partition"), sample(2, "less")]})
        script = f"""import {{ CallProfile }} from '{(ROOT / "src/command/html/page/call_profile.js").as_uri()}';
            const profile = new CallProfile({json.dumps(page_data(document)["run"]["trees"][0])}, 'cpu-time');
            console.log(JSON.stringify([profile.topDown(), profile.bottomUp()].map((rows) =>
              rows.map((row) => [String(row.total), profile.flame.names[row.node]]))));"""
        down, up = json.loads(run("node", "--input-type=module", input=script).stdout)
        self.assertEqual(down, [["15", "main"], ["15", "std::sort"], ["6", "less"]])
        for flag, drawn in ("--tree", down), ("--bottom-up", up):
            written = re.findall(r"^ +~(\d+)\S* ns .*? ([a-z:]{4,})", report(document, "text", flag), re.M)
            self.assertEqual(sorted(map(list, written)), sorted(drawn), flag)

    def test_the_page_writes_a_number_as_the_text_does(self):
        need("node")
        chance = random.Random(5)
        values = [0, 0.125, 9.995, 99.95, 999.5, 1000, 1023.9, 9999, 10000, 1e-5, 1e30,
                  *(round(10 ** chance.uniform(-6, 20), chance.choice([0, 1, 9])) * chance.choice([1, -1]) for _ in range(300))]
        units = ["ns", "bytes", "count", "ratio", "share", "bytes/s", "count/s", "frames/s"]
        document = run_of(benchmarks=[{"name": f"b{i}", "per_step": {unit: {"value": value, "quality": "measured"} for unit in units}}
                                      for i, value in enumerate(values)])
        document["metrics"] = {unit: {"unit": unit} for unit in units}
        script = (ROOT / "src/command/html/page/units.js").read_text() + \
            f"console.log(JSON.stringify({values}.map((value) => {units}.map((unit) => show(value, unit)))));"
        shown = json.loads(run("node", "--input-type=module", input=script).stdout)
        written = [row[1:] for row in markdown_rows(document, "benchmark")]
        self.assertEqual([pair for rows in zip(shown, written, strict=True) for pair in zip(*rows) if pair[0] != pair[1]], [])


if __name__ == "__main__":
    main()
