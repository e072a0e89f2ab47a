"""Makes the pages that page.test.mjs then uses in Chromium."""

import unittest

import samples
from harness import ROOT, SCRATCH, TALLY, main, need, run
from samples import report, save
from servers import serve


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
        for name, document in {
            "spans": samples.spans(), "awkward": samples.awkward(), "stacks": {**samples.stacks(), **samples.flow()},
            "benchmarks": samples.benchmarks(), "empty": samples.run_of(), "large": samples.run_of(spans=large),
            "merged": "merged.json", "comparison": "comparison.json",
        }.items():
            report(document, "html", "--out", f"{name}.html")
        save("names.json", samples.NAMES)
        self.browse("page.test.mjs")

    def test_a_served_page_follows_its_run(self):
        save("next.json", samples.spans([50000] * 250))
        _, port = serve(self, save("live.json", samples.spans()))
        self.browse("live.test.mjs", PORT=str(port))


if __name__ == "__main__":
    main()
