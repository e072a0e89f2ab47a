"""Reading run files as they come back from editors, and the schema that describes them."""

import functools
import json
import random
import re
import unittest

import samples
from harness import ROOT, SCRATCH, TALLY, build, flat, load, main, run
from samples import DEBIAN_PYTHON, report, save

VALIDATE = """
import json, sys, jsonschema
schema = json.load(open(sys.argv[1]))
jsonschema.Draft202012Validator.check_schema(schema)
for definition in schema["$defs"].values():  # so that a field it lacks is noticed
    if "properties" in definition:
        definition["additionalProperties"] = False
for path in sys.argv[2:]:
    jsonschema.Draft202012Validator(schema).validate(json.load(open(path)))
"""


def refusal(content):
    (SCRATCH / "bad.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    return flat(run(TALLY, "report", "bad.json", status=2).stderr)


@functools.cache
def real_runs():
    service = build("tests/command/export/programs/service.c")
    run(TALLY, "stat", "--out", "stat.json", "--", "true")
    run(service, 10, 20, env={"TALLY_OUT": "spans.json", "TALLY_TIMELINE": "50"})
    run(TALLY, "record", "--heap", "--cpu", "--out", "record.json", "--", service, 10, 20)
    run(build("examples/first/first.c", "tally-bench"), "--reps", 2, "--time", 0.02, "--filter", "copy",
        "--latency", "--sites", "--out", "bench.json")
    run(build("tests/command/export/programs/jobs.c"), env={"TALLY_OUT": "jobs.json", "TALLY_TIMELINE": "50"})
    return ["jobs.json", "stat.json", "spans.json", "record.json", "bench.json"]


class Variants(unittest.TestCase):
    def test_a_run_reads_the_same_after_an_editor_or_jq(self):
        document = {**samples.spans(), "label": "naïve 🙂"}
        text = json.dumps(document, indent=2, ensure_ascii=False)
        integers = r"(?<=[ \[])(\d+)(?=[,\n\]])"
        variants = {
            "a byte-order mark": text.encode("utf-8-sig"),
            "CRLF and tabs": text.replace("\n", "\r\n").replace("\n  ", "\n\t").encode(),
            "UTF-16 from PowerShell": text.replace("\n", "\r\n").encode("utf-16"),
            "big-endian UTF-16": ("\ufeff" + text).encode("utf-16-be"),
            "escapes and no spaces": json.dumps(document, separators=(",", ":")).encode(),
            "1000.0": re.sub(integers, r"\1.0", text).encode(),
            "1e3": re.sub(integers, lambda m: f"{int(m[1]):.15E}", text).encode(),
            "fields from the future": text.replace('"calls"', '"x": [{"}": "]"}, -1e9], "calls"').encode(),
        }
        forms = ("text", "csv", "folded", "html")
        expected = [report(document, form) for form in forms]
        self.assertIn("naïve 🙂", expected[0])
        for name, content in variants.items():
            with self.subTest(name):
                self.assertNotEqual(content, text.encode())
                (SCRATCH / "variant.json").write_bytes(content)
                self.assertEqual([report("variant.json", form) for form in forms], expected)

    def test_sorting_the_keys_changes_no_figure_and_time_still_leads(self):
        for path in real_runs():
            with self.subTest(path):
                (SCRATCH / "sorted.json").write_text(json.dumps(load(path), sort_keys=True))
                self.assertCountEqual(*([row for row in samples.rows(each) if row["kind"] != "slowest-call"]
                                        for each in ("sorted.json", path)))
        (SCRATCH / "sorted.json").write_text(json.dumps(samples.spans(), sort_keys=True))
        for form in ("text", "markdown", "folded"):
            self.assertEqual(*(report(each, form).split("allocs")[0] for each in ("sorted.json", samples.spans())))

    def test_strings_and_numbers_mean_what_they_do_to_another_parser(self):
        chance = random.Random(1)
        points = [*range(1, 0x100), 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF]
        totals = {
            f"{i}" + "".join(chr(chance.choice(points)) for _ in range(8)): chance.choice(
                [chance.getrandbits(chance.randrange(1, 54)), chance.uniform(-1, 1) * 10 ** chance.randint(-30, 30)])
            for i in range(2000)}
        for escaped in (True, False):
            (SCRATCH / "many.json").write_text(json.dumps(samples.run_of(totals=totals), ensure_ascii=escaped))
            run(TALLY, "merge", "many.json", "--out", "again.json")
            again = load("again.json")["totals"]
            self.assertEqual({name: float(value) for name, value in again.items()}, totals)

    def test_buckets_out_of_order_mean_the_same(self):
        document = samples.spans()
        expected = report(document, "prometheus")
        document["spans"][1]["metrics"]["time"]["histogram"].reverse()
        self.assertEqual(report(document, "prometheus"), expected)


class Refusals(unittest.TestCase):
    def test_a_file_cut_short_anywhere_is_called_truncated(self):
        text = json.dumps(samples.run_of(metrics={}, label="\t🙂", totals={"a": -1.5e-9, "b": None}, spans=[
            {"name": "é", "estimated": True, "metrics": {"t": {"histogram": [[1, 2]]}}}]), separators=",:")
        for content in (text.encode(), '{"format": "tally-run", "version": 1, "label": "🙂"}'.encode()):
            for length in range(1, len(content)):
                self.assertIn("is truncated", refusal(content[:length]), content[:length])

    def test_each_fault_is_named(self):
        head = '{"format": "tally-run", "version": 1, '
        for content, cause in [
            (" \n", "is empty"),
            ("name,time\n", "not a tally run"),
            (b"\x1f\x8b\x08", "compressed"),
            ("{}".encode("utf-16-le"), "if it is UTF-16, save it as UTF-8"),
            ("{}".encode("utf-16")[:-1], "starts like UTF-16"),
            ('{"results": []}', "JSON, but not a tally run"),
            ('{"version": 2, "spans": 7, "format": "tally-run"}', "upgrade tally"),
            ('{"format": "tally-run"}', "version should be a whole number"),
            (head + '\n"label": "a",}', "line 2, column 14"),
            (head + '"label": "a" "totals": {}}', "',' or '}'"),
            (head.encode() + b'"label": "caf\xe9"}', "not UTF-8"),
            (head + '"label": "a", "label": "b"}', "label should be given once"),
            (head + '"totals": {"a": 1, "a": 2}}', "totals.a should be given once"),
            (head + '"totals": {"time": "5"}}', "totals.time should be a number"),
            (head + '"spans": [{"name": "a", "parent": 0}]}', "spans[0].parent should be null, or"),
            (head + '"spans": [{"calls": 1}]}', "spans[0].name should be present"),
            (head + '"spans": [{"name": "a", "metrics": {"t": {"histogram": [[9999, 1]]}}}]}', "bucket"),
            (head + '"x": ' + "[" * 100000 + "]" * 100000 + "}", "nested too deeply"),
            (head + '"label": "a"}\n' + head + '"label": "b"}', "tally merge"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, refusal(content))

    def test_a_file_past_the_limit_is_refused_without_being_read(self):
        with open(SCRATCH / "huge.json", "wb") as huge:
            huge.truncate((512 << 20) + 1)
        done = run("sh", "-c", 'ulimit -d 100000 2>/dev/null; exec "$0" report huge.json', TALLY, status=2)
        self.assertIn("larger than the limit of 512 MiB", flat(done.stderr))

    def test_no_format_is_upset_by_odd_values_in_any_field(self):
        chance = random.Random(2)
        whole = {**samples.benchmarks(), **samples.stacks(), **samples.flow(), **samples.spans(),
                 "timeline": {"events": [{"name": "a", "thread": 1, "start": 5, "duration": 2}]}}

        def spoil(value):
            if isinstance(value, dict):
                return {key: inner if key in ("format", "version", "name", "function", "parent", "histogram")
                        else spoil(inner) for key, inner in value.items()
                        if key not in ("unit", "time", "self", "p50") or chance.random() > 0.1}
            if isinstance(value, list):
                return [spoil(item) for item in value] if chance.random() > 0.1 else []
            if isinstance(value, (int, float)) and chance.random() < 0.2:
                return chance.choice([0, 1, 1.7e19] + [-1e300, 1e300, None] * isinstance(value, float))
            return value

        for _ in range(8):
            save("odd.json", spoil(whole))
            run(TALLY, "merge", "odd.json", "odd.json", "--out", "twice.json")
            for form in "markdown csv html pprof folded callgrind trace prometheus gbench".split():
                for path in ("odd.json", "twice.json"):
                    done = run(TALLY, "report", path, "--format", form, "--out", "out", status=None)
                    self.assertIn(done.returncode, (0, 2), (form, done.stderr))
                    self.assertNotIn("damaged", done.stderr)


class Schema(unittest.TestCase):
    def test_the_published_schema_is_current(self):
        self.assertTrue(run(TALLY, "report", "--schema").stdout == (ROOT / "docs/run.schema.json").read_text(),
                        "run: tally report --schema --out docs/run.schema.json")

    def test_everything_that_we_write_fits_it(self):
        samples.need_python_module("jsonschema")
        paths = real_runs()
        run(TALLY, "compare", "bench.json", "bench.json", "--out", "comparison.json", status=None)
        run(TALLY, "merge", "spans.json", "record.json", "bench.json", save("flow.json", samples.flow()),
            save("stacks.json", samples.stacks()), "--out", "merged.json")
        run(TALLY, "report", "--schema", "--out", "schema.json")
        validate = (DEBIAN_PYTHON, "-c", VALIDATE, "schema.json")
        run(*validate, *paths, "comparison.json", "merged.json")
        run(*validate, save("wrong.json", samples.run_of(spans=[{"name": 5}])), status=1)


if __name__ == "__main__":
    main()
