"""Causes, and the ways to look at call paths, on a program whose lines and calls are known."""

import functools
import json
import re
import unittest

from harness import COUNTS_EXACTLY, ROOT, SCRATCH, TALLY, build, flat, load, main, need, run

SOURCE = "tests/command/compare/programs/ledger.c"
needs_counts = unittest.skipUnless(COUNTS_EXACTLY, "the translator needs x86-64")


def line_of(mark):
    return (ROOT / SOURCE).read_text().split(f"/* {mark} */")[0].count("\n") + 1


@functools.cache
def program(*macros):
    return build(SOURCE, "tally-bench", [f"-D{macro}" for macro in macros])


@functools.cache
def compared(old, new):
    path = SCRATCH / f"{old}-{new}.json".replace(" ", "-")
    run(TALLY, "ab", program(*old.split()), program(*new.split()), "--exact", "--simulate=off", "--time", 0.005,
        "--out", path,
        status=None)
    return path


def row_of(path, metric="exact-instructions"):
    return next(row for row in load(path)["rows"] if row["metric"] == metric)


@functools.cache
def recorded():
    run(TALLY, "record", "--exact", "--out", "whole.json", "--", program("WHOLE", "COPIES"))
    return SCRATCH / "whole.json"


@functools.cache
def kitchen(*macros):
    """A simulated run of kitchen.c, linked with a copy of itself that is called pantry.c."""
    source, name = ROOT / "tests/translator/programs/kitchen.c", "-".join(("kitchen", *macros))
    (SCRATCH / "pantry.c").write_text("#define PANTRY\n" + source.read_text())
    run("gcc", "-O2", "-g", *(f"-D{macro}" for macro in macros), source, SCRATCH / "pantry.c",
        "-o", SCRATCH / name)
    run(TALLY, "record", "--exact", "--simulate", "--out", SCRATCH / f"{name}.json", "--", SCRATCH / name)
    return SCRATCH / f"{name}.json"


@functools.cache
def survey(*macros):
    """A run of survey.c, with counts and call paths."""
    path = SCRATCH / f"{'-'.join(('survey', *macros))}.json"
    run(build("tests/command/compare/programs/survey.c", "tally-bench", [f"-D{macro}" for macro in macros]),
        "--exact", "--steps", 8, "--out", path)
    return path


def report(*flags, status=0):
    return run(TALLY, "report", *flags, status=status)


def folded(path, *flags):
    lines = report(path, "--format", "folded", *flags).stdout.splitlines()
    return {stack: int(cost) for stack, cost in (line.rsplit(" ", 1) for line in lines)}


@needs_counts
class Causes(unittest.TestCase):
    def test_a_librarys_cost_goes_to_its_caller_and_renamed_or_inlined_code_cancels(self):
        row = row_of(compared("", "COPIES RENAMED"))
        [cause] = row["causes"]
        self.assertEqual((cause["name"], cause["file"], cause["cost"]), ("post", str(ROOT / SOURCE), "work"))
        self.assertIn((cause["line"], cause["callee"]), [(line_of("copying"), "strdup"), (line_of("freeing"), "free")])
        self.assertEqual((cause["old_calls"], cause["new_calls"]), (0, 7))
        self.assertAlmostEqual((cause["new"] - cause["old"]) / (row["new"] - row["old"]), 1, delta=0.05)
        [site] = row_of(compared("", "COPIES RENAMED"), "allocs")["causes"]
        self.assertEqual((site["name"], site["line"], site["new"]), ("post", line_of("copying"), 7))

    def test_more_calls_are_blamed_on_the_caller_and_fewer_are_credited_to_it(self):
        for sides, words in (("", "REPEATS"), "now calls checksum"), (("REPEATS", ""), "no longer calls checksum"):
            [cause] = row_of(compared(*sides))["causes"]
            self.assertEqual((cause["name"], cause["line"]), ("balance", line_of("repeating")))
            self.assertIn(words, cause["text"])
            self.assertIn(cause["text"], flat(report(compared(*sides)).stdout))

    def test_page_faults_and_system_calls_are_told_apart(self):
        for macro, kind in ("FAULTS", ("page faults", None)), ("ASKS", ("system calls", "getppid")):
            run(TALLY, "compare", kitchen(), kitchen(macro), "--out", "kernel.json", status=1)
            cause = row_of(SCRATCH / "kernel.json", "sim-cycles")["causes"][0]
            self.assertEqual((cause["name"], cause["cost"], cause.get("system_call")), ("wash_up", *kind))
        [cause] = row_of(SCRATCH / "kernel.json", "syscalls")["causes"]
        self.assertEqual((cause["name"], cause["new"] - cause["old"]), ("wash_up", 500))
        self.assertEqual(cause["system_call"], "getppid")

    def test_the_edited_function_comes_before_one_that_its_data_slowed(self):
        run(TALLY, "compare", survey(), survey("DIVIDED"), "--out", "divided.json", status=1)
        edited, slowed = row_of(SCRATCH / "divided.json", "sim-cycles")["causes"][:2]
        self.assertEqual((edited["name"], slowed["name"], slowed["cost"]), ("ask", "count", "branches"))
        self.assertIn("runs as many instructions, more slowly", slowed["text"])

    def test_a_time_that_rose_in_waiting_is_put_down_to_the_new_system_call(self):
        for side, macros, time, cpu in ("old", (), 1e4, 1e4), ("new", ("WAITS",), 1e6, 3e4):
            saved = load(survey(*macros))
            benchmark = saved["benchmarks"][0]
            benchmark["per_step"]["time"] = {"value": time, "low": time, "high": time}
            benchmark["waits"] = bool(macros)
            benchmark["samples"] = [{"frames": [{"function": "count"}], "samples": int(cpu), "time": cpu}]
            (SCRATCH / f"{side}-wait.json").write_text(json.dumps(saved))
        run(TALLY, "compare", "old-wait.json", "new-wait.json", "--out", "wait.json", status=1)
        cause = row_of(SCRATCH / "wait.json", "time")["causes"][0]
        self.assertEqual((cause["name"], cause["system_call"]), ("publish", "poll"))

    def test_a_run_without_paths_is_explained_by_own_costs_even_against_one_with(self):
        saved = load(compared("", "COPIES RENAMED"))
        del saved["old_run"]["benchmarks"][0]["exact"]["paths"]
        for side in "old", "new":
            (SCRATCH / f"{side}.json").write_text(json.dumps(saved[f"{side}_run"]))
        run(TALLY, "compare", "old.json", "new.json", "--out", "flat.json", status=1)
        names = [cause["name"] for cause in row_of(SCRATCH / "flat.json")["causes"]]
        self.assertEqual(names[0], "post")
        self.assertFalse({"checksum", "ledger_checksum", "audit", "close_books"} & set(names))

    def test_a_comparison_shows_old_and_new_costs_by_line(self):
        shown = report(compared("", "REPEATS"), "--source", "balance").stdout
        self.assertRegex(shown, rf"\n +([\d,]+) +\+\1 +{line_of('repeating')} +checksum\(\);")


class Samples(unittest.TestCase):
    def test_samples_name_what_moved_by_more_than_their_noise(self):
        for side, counts in ("old", (1000, 400)), ("new", (1040, 1600)):
            stacks = [{"frames": [{"function": "__memcpy_avx_unaligned", "module": "libc.so.6"},
                                  {"function": name, "file": "a.c", "line": 5, "module": "a"}],
                       "samples": count, "time": count * 1e6} for name, count in zip(("steady", "grown"), counts)]
            (SCRATCH / f"{side}-cpu.json").write_text(json.dumps({
                "format": "tally-run", "version": 1, "metrics": {"cpu-time": {"unit": "ns"}},
                "totals": {"cpu-time": 1e9 if side == "old" else 9e9}, "cpu": {"stacks": stacks}}))
        run(TALLY, "compare", "old-cpu.json", "new-cpu.json", "--out", "cpu.json", status=None)
        [cause] = row_of(SCRATCH / "cpu.json", "cpu-time")["causes"]
        self.assertEqual((cause["name"], cause["line"], cause["callee"]), ("grown", 5, "memcpy"))


@needs_counts
class Paths(unittest.TestCase):
    def test_stacks_add_up_to_the_total_and_double_when_merged(self):
        stacks = folded(recorded())
        self.assertEqual(sum(stacks.values()), load(recorded())["totals"]["exact-instructions"])
        calls = folded(recorded(), "--metric", "calls")
        self.assertEqual([count for stack, count in calls.items() if stack.endswith(";post;strdup")], [7])
        run(TALLY, "merge", recorded(), recorded(), "--out", "twice.json")
        self.assertEqual(folded("twice.json"), {stack: 2 * cost for stack, cost in stacks.items()})

    def test_each_path_has_only_the_inlined_calls_that_it_ran(self):
        for metric in "exact-instructions", "sim-cycles":
            stacks = folded(kitchen(), "--metric", metric)
            cooked = {stack.split(";main;")[1] for stack in stacks if ";cook;" in stack}
            self.assertEqual(cooked, {"lunch;cook;boil", "dinner;cook;fry"})

    def test_functions_of_one_name_stay_apart(self):
        stacks = {stack.split(";main;")[1] for stack in folded(kitchen()) if ";prepare" in stack}
        self.assertEqual(stacks, {"prepare (kitchen.c)", "stock;prepare (pantry.c)"})

    def test_inclusive_costs_and_calls_are_callgrinds(self):
        need("valgrind", "callgrind_annotate")
        run("valgrind", "--tool=callgrind", "--callgrind-out-file=theirs", program("WHOLE", "COPIES"))
        report(recorded(), "--format", "callgrind", "--out", "ours")
        found = []
        for name in "theirs", "ours":
            shown = run("callgrind_annotate", "--tree=calling", "--threshold=100", "--show-percs=no", "--auto=no",
                        name).stdout
            found.append(set(re.findall(r"(?m)^ *([\d,]+) .*> .*:(checksum|audit|balance) \((\d+)x\)", shown)))
        self.assertEqual(len(found[0]), 3)
        self.assertEqual(found[0], found[1])

    def test_the_tree_the_callers_and_the_source_agree_with_the_stacks(self):
        cost = sum(cost for stack, cost in folded(recorded()).items() if stack.endswith(";checksum"))
        shown = report(recorded(), "--tree", "--bottom-up", "--callers", "checksum", "--source", "close*",
                       "--limit", 5000).stdout
        self.assertRegex(shown, rf"{cost:,} +\S+ +{cost:,} +4 +checksum")
        self.assertRegex(shown, rf"{cost:,} +\S+ +checksum .*\n +{cost:,} +\S+ +← close_books")
        self.assertRegex(shown, rf"{cost * 3 // 4:,} +75.0% +3 +close_books +ledger.c:{line_of('closing')}\n")
        total, own = re.search(rf"([\d,]+) +(\d+) +\S+ +{line_of('closing')} +checksum\(\);", shown).groups()
        self.assertEqual(int(total.replace(",", "")) - int(own), cost * 3 // 4)

    def test_lines_survive_link_time_optimisation_with_a_prefix_map(self):
        (SCRATCH / "mapped.c").write_text("int main(void)\n{\n    for (volatile int i = 0; i < 999; i++);\n}\n")
        run("gcc", "-O2", "-g", "-flto", f"-fdebug-prefix-map={SCRATCH}=/usr/src/mapped", "-c", "mapped.c")
        run("gcc", "-O2", "-g", "-flto", "mapped.o", "-o", "mapped")
        run(TALLY, "record", "--exact", "--out", "mapped.json", "--", SCRATCH / "mapped")
        self.assertRegex(report("mapped.json", "--source", "main").stdout, r"% +3 +for \(volatile")

    def test_source_goes_into_a_page_only_on_request(self):
        self.assertNotIn("/* summing */", report(recorded(), "--format", "html").stdout)
        self.assertIn("/* summing */", report(recorded(), "--format", "html", "--source", "*").stdout)

    def test_bad_requests_and_damaged_paths_are_handled(self):
        self.assertIn("did you mean 'checksum'", report(recorded(), "--callers", "checksun", status=2).stderr)
        self.assertIn("only to text", report(recorded(), "--tree", "--format", "csv", status=2).stderr)
        saved = load(recorded())
        for function in saved["exact"]["paths"]["functions"]:
            function["file"] = "/dev/zero"
        (SCRATCH / "moved.json").write_text(json.dumps(saved))
        self.assertIn("cannot be read", report("moved.json", "--source", "checksum").stdout)
        saved["exact"]["paths"]["nodes"][0]["function"] = 10**9
        (SCRATCH / "damaged.json").write_text(json.dumps(saved))
        self.assertIn("Callers are unknown", report("damaged.json", "--tree").stdout)


if __name__ == "__main__":
    main()
