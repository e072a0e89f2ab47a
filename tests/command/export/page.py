"""Makes the pages that page.test.mjs then uses in Chromium."""

import unittest

import samples
from harness import ROOT, SCRATCH, TALLY, main, need, run
from samples import report, save
from servers import serve, start


def counted(**instructions):
    return samples.run_of(benchmarks=[
        {**samples.benchmark(name, [1, 1]), "exact": {"functions": [{"name": "work", "instructions": count}]}}
        for name, count in instructions.items()])


def snapshot(pid, parse):
    """`parse` comes first among the spans if it is the slower."""
    calls = [samples.span("parse", None, parse), samples.span("emit", None, [1500000] * 6)]
    spans = sorted(calls, key=lambda span: -span["metrics"]["time"]["total"])
    spans += [samples.span("lex", i, [1000] * 9) for i in (0, 1)]
    return samples.run_of(spans=spans, process={"pid": pid, "running": True})


class Page(unittest.TestCase):
    def browse(self, script, **env):
        samples.need_node_module("playwright-core")
        need("chromium")
        run("node", ROOT / "tests/command/export" / script, env={"PAGES": str(SCRATCH), **env}, timeout=380)

    def test_saved_pages_work_in_chromium(self):
        slower = samples.spans([30000] * 90 + [530000] * 10)
        slower["spans"][3]["name"] = "write"
        large = [{"name": f"n{i}", "parent": (i - 1) // 10 if i else None, "calls": 1,
                  "metrics": {"time": {"total": 1, "self": 1}}} for i in range(100000)]
        run(TALLY, "merge", save("fast.json", samples.spans()), save("slow.json", slower), "--out", "merged.json")
        run(TALLY, "compare", save("old.json", {**samples.benchmarks(), **samples.spans()}),
            save("new.json", {**samples.benchmarks(2.2 / 1.8), **slower}), "--out", "comparison.json", status=None)
        run(TALLY, "compare", "fast.json", save("fewer.json", samples.spans([100000] * 40)), "--out", "dearer.json", status=None)
        run(TALLY, "compare", save("three.json", counted(large=1000, small=100, gone=5000)),
            save("two.json", counted(large=2000, small=110)), "--out", "removed.json", status=None)
        deep = [samples.span(f"d{i}", i - 1 if i else None, [1000], 0 if i < 59 else None) for i in range(60)]
        for name, document in {
            "spans": samples.spans(), "awkward": samples.awkward(), "stacks": {**samples.stacks(), **samples.flow()},
            "benchmarks": samples.benchmarks(), "empty": samples.run_of(), "large": samples.run_of(spans=large),
            "merged": "merged.json", "comparison": "comparison.json", "dearer": "dearer.json", "removed": "removed.json",
            "deep": samples.run_of(spans=deep),
        }.items():
            report(document, "html", "--out", f"{name}.html")
        save("names.json", samples.NAMES)
        self.browse("page.test.mjs")

    def test_a_served_page_follows_its_run(self):
        program = start(self, "sleep", 600)
        save("first.json", snapshot(program.pid, [60000] * 100))
        save("next.json", snapshot(program.pid, [50000] * 250))
        server, port = serve(self, "live.json")
        self.browse("live.test.mjs", PORT=str(port), SERVER=str(server.pid), PROGRAM=str(program.pid))


if __name__ == "__main__":
    main()
