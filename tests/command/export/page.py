"""Makes the pages that page.test.mjs then uses in Chromium."""

import json
import re
import unittest

import samples
from agreement import mixed
from harness import BUILD, COUNTS_EXACTLY, ROOT, SCRATCH, TALLY, build, main, need, run
from samples import report, save
from servers import serve, start


FIGURE = r"[~±+-]?\d[\d,.]*(%|[kMG]| [nµm]?s| [KMG]?i?B)?(/s)?"
RENAMED = {"bytes": "alloc-bytes", "allocations": "allocs", "peak": "peak-bytes", "never freed": "leaked-bytes", "brief": "short-lived"}
TEXT_ONLY = {("site", "size"), ("site", "brief"), ("thread", "id"), ("thread", "mean")}  # ratios of other columns, and the id


def figures_by_row(text):
    """A figure ends where its heading does. A row of a comparison with no name belongs to the one above."""
    for table in text.split("\n\n"):
        headings, name = {}, None
        for line in table.splitlines():
            cells = [(cell[0], cell.end()) for cell in re.finditer(r"\S+( \S+)*", line)]
            figures = [(text, end) for text, end in cells[1:] if re.fullmatch(FIGURE, text)]
            if not figures or "95%" in line and not headings:
                headings = headings or {end: (cells[0][0], text) for text, end in cells[1:]}
                continue
            is_continued = line[0] == " " and any(heading[1] == "verdict" for heading in headings.values())
            name = name if is_continued else cells[0][0]
            yield name, [text for text, end in figures if headings.get(end) not in TEXT_ONLY]


def counted(**instructions):
    return samples.run_of(benchmarks=[
        {**samples.benchmark(name, [1, 1]), "exact": {"functions": [{"name": "work", "instructions": count}]}}
        for name, count in instructions.items()])


def sliced():
    """Over four seconds, `reader` parses for the first two, and `writer` sends for the last three."""
    def stack(function, thread, buckets):
        return {"frames": samples.frames((function, 1), ("main", 2)), "time": 5e8 * len(buckets),
                "slices": [number for bucket in buckets for number in (thread, bucket, 5e8)]}

    threads = [{"name": name, "process": "server", "tid": 7 + i, "pid": 7} for i, name in enumerate(("reader", "writer"))]
    return samples.run_of(cpu={"samples": 2500, "time": 2.5e9, "slicing": {"interval": 1e9, "duration": 4e9, "threads": threads},
                               "stacks": [stack("send", 1, [1, 2, 3]), stack("parse", 0, [0, 1])]})


def snapshot(pid, parse):
    """`parse` comes first among the spans if it is the slower."""
    calls = [samples.span("parse", None, parse), samples.span("emit", None, [1500000] * 6)]
    spans = sorted(calls, key=lambda span: -span["metrics"]["time"]["total"])
    spans += [samples.span("lex", i, [1000] * 9) for i in (0, 1)]
    return samples.run_of(spans=spans, process={"pid": pid, "running": True})


class Page(unittest.TestCase):
    maxDiff = None

    def browse(self, script, *arguments, **env):
        samples.need_node_module("playwright-core")
        need("chromium")
        return run("node", ROOT / "tests/command/export" / script, *arguments, env={"PAGES": str(SCRATCH), **env},
                   timeout=380).stdout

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
            "idle": samples.idle(), "sliced": sliced(), "deep": samples.run_of(spans=deep),
        }.items():
            report(document, "html", "--out", f"{name}.html")
        save("names.json", samples.NAMES)
        self.browse("page.test.mjs")

    def test_the_page_has_every_row_and_figure_of_the_text_for_each_kind_of_run(self):
        service = build("tests/command/export/programs/service.c")
        run(BUILD / "examples/pipeline/pipeline", 100, env={"TALLY_OUT": "flow.json"})
        run(BUILD / "examples/first/example_first", "--time", 0.01, "--latency", "--out", "bench.json")
        run(TALLY, "record", "--heap=all", "--locks", "--cpu", "--out", "recorded.json", "--", service, 1, 40)
        run(TALLY, "stat", "--exact", "--out", "stat.json", "--", "true")
        run(TALLY, "compare", save("old.json", samples.benchmarks()), save("new.json", samples.benchmarks(1.5)),
            "--out", "compared.json", status=None)
        files = ["flow.json", "bench.json", "recorded.json", "stat.json", "compared.json", save("mixed.json", mixed())]
        if COUNTS_EXACTLY:
            run(TALLY, "record", "--simulate", "--out", "simulated.json", "--", "true")
            files.append("simulated.json")
        for file in files:
            report(file, "html", "--out", f"{file}.html")
        pages = json.loads(self.browse("page_rows.mjs", *(SCRATCH / f"{file}.html" for file in files)))
        for file, page in zip(files, pages):
            rows = list(figures_by_row(report(file, "text", env={"COLUMNS": "250"})))
            self.assertGreater(len(rows), 2, file)
            lacking = []
            for name, figures in rows:
                shown = {word for row in page if row[0] in (name, RENAMED.get(name), f"up to {name}") or row[0].startswith(name + " ")
                         for word in row}
                lacking += [(name, figure) for figure in figures if not {figure, f"~{figure}"} & shown]
            with self.subTest(file):
                self.assertEqual(lacking, [])

    def test_a_served_page_follows_its_run(self):
        program = start(self, "sleep", 600)
        save("first.json", snapshot(program.pid, [60000] * 100))
        save("next.json", snapshot(program.pid, [50000] * 250))
        server, port = serve(self, "live.json")
        self.browse("live.test.mjs", PORT=str(port), SERVER=str(server.pid), PROGRAM=str(program.pid))


if __name__ == "__main__":
    main()
