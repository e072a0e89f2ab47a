"""tally history on figures that are already stored: what it finds, the store itself, and the page."""

import json
import random
import shutil
import subprocess
import unittest

from harness import ROOT, SCRATCH, TALLY, flat, main, need, run
from repositories import git, history, noted, places, record, repository

INSTRUCTIONS = "exact-instructions"


def saved_run(name, commit, value=100, **program):
    path = SCRATCH / f"{name}.json"
    figure = {"value": value, "low": value, "high": value, "quality": "repeatable"}
    path.write_text(json.dumps({"format": "tally-run", "version": 1, "program": {"name": "bench", "commit": commit, **program},
                                "benchmarks": [{"name": name, "per_step": {INSTRUCTIONS: figure}}]}))
    return path


def names(found):
    return sorted(series["name"] for series in found["series"])


class Changes(unittest.TestCase):
    def test_every_planted_step_is_found_at_its_commit_and_no_other(self):
        chance = random.Random(19)
        levels, notes, planted = {f"b{i}": 10.0 ** (3 + i % 5) for i in range(10)}, [], {}
        for i in range(200):
            for name in levels:
                if i and chance.random() < 0.02:
                    planted[i, name, INSTRUCTIONS] = chance.choice([0.01, -0.01, 0.02, 0.3, -0.5, 4])
                    levels[name] *= 1 + planted[i, name, INSTRUCTIONS]
            notes.append(record({name: [level * chance.uniform(1, 1.0005), level * chance.uniform(1, 2)]
                                 for name, level in levels.items()}, [INSTRUCTIONS, "time"]))
        where, ids = noted(notes)
        found = history(where)
        self.assertEqual(places(ids, found["steps"]), list(planted))
        for step, size in zip(found["steps"], planted.values()):
            self.assertAlmostEqual(step["change"], size, delta=0.0006 * (1 + size))
            self.assertEqual(step["verdict"], "worse" if size > 0 else "better")
        self.assertEqual((found["drifts"], found["breaks"]), ([], []))
        self.assertEqual([commit["commit"] for commit in found["commits"]], ids)

    def test_small_changes_that_add_up_are_a_drift_and_those_that_cancel_are_not(self):
        def creeping(i):
            return 1000 * 1.004 ** min(max(i - 5, 0), 20) * (2 if i >= 28 else 1)

        where, ids = noted([record({"creeps": creeping(i), "returns": 1000 - 4 * abs(i - 15)}) for i in range(31)])
        found = history(where)
        self.assertEqual(places(ids, found["steps"]), [(28, "creeps", INSTRUCTIONS)])
        [drift] = found["drifts"]
        self.assertEqual((drift["name"], drift["base"], drift["commit"]), ("creeps", ids[5], ids[25]))
        self.assertAlmostEqual(drift["change"], 1.004 ** 20 - 1)

    def test_a_change_of_conditions_is_a_break_in_the_figures_that_it_reaches(self):
        conditions, notes = {"compiler": "gcc 12", "libc": "glibc 2.36", "model": "one", "cpu": "Zen 3"}, []
        for i, changed in enumerate([None, "compiler", "libc", "model", "cpu"]):
            conditions.update({changed: "another"} if changed else {})
            notes.append(record({"b": [100 << i, 100 << i]}, [INSTRUCTIONS, "sim-cycles"], **conditions))
        where, ids = noted(notes)
        found = history(where)
        self.assertEqual(places(ids, found["steps"]), [(3, "b", INSTRUCTIONS), (4, "b", INSTRUCTIONS), (4, "b", "sim-cycles")])
        self.assertEqual([found["commit"] for found in found["breaks"]], ids[1:])
        self.assertEqual(found["breaks"][0]["why"], "the compiler changed from gcc 12 to another")

    def test_two_jobs_with_different_compilers_make_no_breaks(self):
        lines = [[record({"b": 100 + 10 * (i > 2)}, compiler="gcc", label="gcc"), record({"b": 500}, compiler="clang")]
                 for i in range(6)]
        where, ids = noted(["".join(pair[::-1] if i % 2 else pair) for i, pair in enumerate(lines)])
        self.assertEqual(history(where)["breaks"], [])
        self.assertEqual(places(ids, history(where, "--label", "gcc")["steps"]), [(3, "b", INSTRUCTIONS)])

    def test_a_jump_in_time_alone_is_counted_and_not_reported(self):
        where, _ = noted([record({"b": [100, time]}, [INSTRUCTIONS, "time"]) for time in (50, 51, 99, 50, 50, 51, 90, 91, 90)])
        found = history(where)
        self.assertEqual((found["steps"], found["unconfirmed"]), ([], 1))

    def test_a_benchmark_whose_figures_stop_is_pointed_out(self):
        where, ids = noted([record({"a": 1, "b": 2}), record({"a": 1, "b": 2}), record({"a": 1})])
        text = flat(run(TALLY, "history", cwd=where).stdout)
        self.assertEqual(text.count("no figures after"), 1)
        self.assertIn(f"no figures after {ids[1][:9]}", text)

    def test_margins_and_directions_are_those_of_a_comparison(self):
        defined = {"hits": {"better": "higher", "repeats": "exactly", "gates": True}}
        where, ids = noted([record({"b": values}, [INSTRUCTIONS, "allocs", "hits"], defined=defined)
                            for values in ([1000, 0, 90], [1040, 1, 80])])
        steps = history(where)["steps"]
        self.assertEqual([(step["change"] is None, step["verdict"]) for step in steps], [(False, "worse"), (True, "worse"), (False, "worse")])
        steps = history(where, "--margin", f"{INSTRUCTIONS}=5", "--ignore", "allocs")["steps"]
        self.assertEqual(places(ids, steps), [(1, "b", "hits")])

    def test_a_range_starts_at_its_base_and_follows_first_parents(self):
        where, ids = noted([record({"b": 100})] * 3)
        git(where, "checkout", "-b", "side", ids[0])
        git(where, "commit", "--allow-empty", "-m", "aside")
        git(where, "notes", "--ref", "tally", "add", "-m", record({"b": 900}))
        git(where, "checkout", "main")
        git(where, "merge", "--no-edit", "side")
        git(where, "notes", "--ref", "tally", "add", "-m", record({"b": 200}))
        found = history(where, f"{ids[1]}..HEAD")
        self.assertEqual([commit["commit"] for commit in found["commits"]], [*ids[1:], git(where, "rev-parse", "HEAD")])
        self.assertEqual([step["change"] for step in found["steps"]], [1])


class Store(unittest.TestCase):
    def test_a_damaged_note_spoils_only_its_commit(self):
        good = record({"b": 100})
        damaged = [good[:60], b"\0\xff\0 \0\0\0\0\n", "[" * 5000, record({"b": [1, 2]}), good.replace("tally-note", "other")]
        where, ids = noted([good, *damaged, record({"b": 1}, version=2), "rubbish\n" + record({"b": 150}), record({"b": 150})])
        found = history(where)
        self.assertEqual([commit["commit"] for commit in found["commits"]], [ids[0], *ids[-2:]])
        self.assertEqual([commit["why"] for commit in found["skipped"]],
                         ["its note is damaged"] * len(damaged) + ["its note is from a later tally; upgrade to read it"])
        self.assertEqual([(step["commit"], step["unmeasured"]) for step in found["steps"]], [(ids[-2], 6)])
        self.assertEqual([commit["commit"] for commit in found["damaged"]], [ids[-2]])

    def test_a_run_records_its_commit_and_is_stored_there_unless_it_was_dirty(self):
        where, ids = repository([{"file": "one"}, {"file": "two"}])
        for name in "clean.json", "dirty.json":
            run(TALLY, "stat", "--out", name, "--", "true", cwd=where)
            (where / "file").write_text("edited")
        programs = [json.loads((where / name).read_text())["program"] for name in ("clean.json", "dirty.json")]
        self.assertEqual([(program["commit"], "dirty" in program) for program in programs], [(ids[1], False), (ids[1], True)])
        git(where, "checkout", "--force", ids[0])
        run(TALLY, "history", "--add", "clean.json", cwd=where)
        self.assertIn("uncommitted", run(TALLY, "history", "--add", "dirty.json", cwd=where, status=2).stderr)
        self.assertIn("--commit", run(TALLY, "history", "--add", saved_run("b", None), cwd=where, status=2).stderr)
        self.assertEqual([commit["commit"] for commit in history(where, "..main")["commits"]], ids[1:])
        self.assertEqual(len(history(where, "..main", "--add", "dirty.json", "--commit", "HEAD")["commits"]), 2)

    def test_writers_at_once_lose_nothing(self):
        where, ids = repository([{}, {}])
        jobs = [subprocess.Popen([TALLY, "history", "--add", saved_run(f"b{i}", ids[i % 2])], cwd=where, stderr=subprocess.DEVNULL)
                for i in range(8)]
        self.assertEqual([job.wait() for job in jobs], [0] * 8)
        self.assertEqual(names(history(where)), [f"b{i}" for i in range(8)])
        self.assertEqual(git(where, "for-each-ref", "--format=%(refname)", "refs/notes"), "refs/notes/tally")

    def test_clones_push_at_once_and_fetch_each_others_figures(self):
        origin, ids = repository([{}])
        clones = [origin.with_suffix(f".{i}") for i in range(4)]
        for clone in clones:
            git(SCRATCH, "clone", origin, clone)
        self.assertEqual(history(clones[3], "--fetch")["commits"], [])
        jobs = [subprocess.Popen([TALLY, "history", "--add", saved_run(f"b{i}", ids[0]), "--push"], cwd=clone, stderr=subprocess.DEVNULL)
                for i, clone in enumerate(clones[:3])]
        self.assertEqual([job.wait() for job in jobs], [0] * 3)
        self.assertEqual(names(history(clones[3], "--fetch")), ["b0", "b1", "b2"])
        self.assertIn("'absent'", run(TALLY, "history", "--push=absent", cwd=clones[0], status=2).stderr)

    def test_the_note_of_the_first_version_keeps_its_figures_and_causes(self):
        first, second, failed = (ROOT / "tests/compatibility/1-notes").read_text(encoding="utf-8").split("\n\n")
        _, ids = noted([None] * 3)  # these have the same ids each time
        where, _ = noted([first, second.replace("BASE", ids[0]), failed])
        shown = flat(run(TALLY, "history", cwd=where).stdout)
        for part in "allocs 1 3 +200% worse", "work (scripted.c:14) allocates more", "it does not build":
            self.assertIn(part, shown)


class Reports(unittest.TestCase):
    SUBJECT = "</script><img src=x onerror=alert(1)> | *now* \x1b[2J"

    def setUp(self):
        _, ids = noted([None] * 150, subjects={70: self.SUBJECT})
        notes = [record({"<i>parse": [1000 + 200 * (i >= 70), 5 + i % 3], "emit": [2000 + 3 * i, None]}, [INSTRUCTIONS, "time"],
                        compiler="gcc 13" if i >= 120 else "gcc 12") for i in range(150)]
        change = {"name": "<i>parse", "metric": INSTRUCTIONS, "old": 1000, "new": 1200, "causes": [{"name": "f", "text": "+200 in <b>f"}]}
        notes[70] += record({}, base=ids[69], compared=["<i>parse"], changes=[change])
        self.where, self.ids = noted(notes, subjects={70: self.SUBJECT})

    def test_subjects_and_names_stay_text(self):
        text, markdown = (run(TALLY, "history", "--format", kind, cwd=self.where).stdout for kind in ("text", "markdown"))
        self.assertIn(r"*now* \x1b[2J", text)
        self.assertIn("+200 in <b>f", text)
        self.assertIn(r"onerror=alert(1)&gt; \| \*now\*", markdown)
        self.assertIn("| &lt;i&gt;parse | exact-instructions | 1,000 | 1,200 | +20.0% | worse | +200 in &lt;b&gt;f |", markdown)

    def test_the_page_works_in_chromium(self):
        need("node", "chromium")
        if not (ROOT / "node_modules/playwright-core").exists():
            self.skipTest("playwright-core is not installed; scripts/test-tools fetches it")
        run(TALLY, "history", "--out", SCRATCH / "history.html", cwd=self.where)
        run("node", ROOT / "tests/command/history/page.mjs", SCRATCH / "history.html", self.ids[70], self.SUBJECT)

    def test_what_goes_wrong_is_named(self):
        for words, part in (([], "git checkout"), (["--format", "csv"], "markdown, json or html"), (["--build", "make"], "BINARY"),
                            (["--keep", "bench"], "--build"), (["--commit", "HEAD"], "--add")):
            self.assertIn(part, run(TALLY, "history", *words, status=2).stderr)
        self.assertIn("'nowhere' is not a commit", run(TALLY, "history", "nowhere..HEAD", cwd=self.where, status=2).stderr)
        shutil.rmtree(self.where / ".git/refs/notes")
        self.assertIn("No figures are stored", run(TALLY, "history", cwd=self.where).stdout)


main()
