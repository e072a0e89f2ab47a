"""tally history --build and tally bisect, and the commands of the workflow that records main."""

import json
import re
import signal
import textwrap
import unittest

from harness import PREFIX, ROOT, SCRATCH, TALLY, build, flat, main, need, needs_translator, run
from repositories import git, history, places, repository

SCRIPTED = build("tests/command/history/scripted.c", "tally-bench")
LOG = SCRATCH / "builds"
# It notes each build, and whether an earlier one has been in this folder.
BUILD = f"echo $(cat number) $(ls leftover 2>/dev/null) >>{LOG} && touch leftover && [ -s costs ] && ln -s {SCRIPTED} bench"
QUICK = ["--exact", "--metrics", "allocs", "--time", "0.01"]


def scripted(*costs):
    """A commit for each count of blocks. None does not build."""
    LOG.write_text("")
    return repository([{"number": str(i), "costs": "" if cost is None else str(cost)} for i, cost in enumerate(costs)])


def builds():
    lines = LOG.read_text().splitlines()
    LOG.write_text("")
    return lines


def checkout_of(where):
    outside_store = [path for path in where.rglob("*") if path.is_file() and not re.search("/(objects|notes)/", str(path))]
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in outside_store}


class History(unittest.TestCase):
    def test_each_commit_is_measured_once_in_one_build_and_the_checkout_is_left_alone(self):
        where, ids = scripted(1, 1, None, 3, 3)
        (where / "costs").write_text("9")
        before = checkout_of(where)
        found = history(where, "--build", BUILD, "bench", *QUICK)
        self.assertEqual(builds(), ["0", "1 leftover", "2 leftover", "2", "3", "4 leftover"])
        [step] = found["steps"]
        self.assertEqual((step["commit"], step["base"], step["change"], step["unmeasured"]), (ids[3], ids[1], 2, 1))
        self.assertEqual((step["causes"][0]["name"], step["causes"][0]["line"]), ("work", 14))
        self.assertEqual([(commit["commit"], commit["why"]) for commit in found["skipped"]], [(ids[2], "it does not build")])
        self.assertEqual(history(where, "--build", BUILD, "bench", *QUICK), found)
        self.assertEqual(builds(), [])
        self.assertEqual(checkout_of(where), before)
        self.assertEqual(list((SCRATCH / "temporary").iterdir()), [])

    def test_it_resumes_after_an_interruption_and_explains_a_step_that_lies_there(self):
        where, ids = scripted(1, 1, 2)
        once = f"if [ $(cat number) = 2 ] && mkdir {where}.stopped; then kill -INT $PPID; sleep 60; fi; {BUILD}"
        run(TALLY, "history", "--build", once, "bench", *QUICK, cwd=where, status=-signal.SIGINT)
        self.assertEqual(len(history(where)["commits"]), 2)
        builds()
        [step] = history(where, "--build", once, "bench", *QUICK)["steps"]
        self.assertEqual((step["commit"], step["causes"][0]["name"]), (ids[2], "work"))
        self.assertEqual(builds(), ["2", "1", "2"])

    def test_a_command_that_builds_nothing_is_refused_and_not_remembered(self):
        where, _ = scripted(1, 1)
        done = run(TALLY, "history", "--build", "echo no such compiler; false", "bench", cwd=where, status=2)
        self.assertIn("no such compiler", done.stderr)
        self.assertEqual(git(where, "for-each-ref", "refs/notes"), "")

    def test_a_range_that_runs_backwards_is_refused(self):
        where, ids = scripted(1, 2)
        done = run(TALLY, "history", f"{ids[1]}..{ids[0]}", cwd=where, status=2)
        self.assertIn("put the older one first", done.stderr)
        run(TALLY, "history", f"{ids[1]}..{ids[1]}", cwd=where)

    def test_a_step_in_time_alone_is_reported_once_ab_has_confirmed_it(self):
        where, ids = scripted("0 100", "0 200")
        flags = ["--metrics", "time", "--time", "0.01"]
        for commit in ids:
            git(where, "checkout", commit)
            run(SCRIPTED, *flags, "--out", "run.json", cwd=where)
            run(TALLY, "history", "--add", "run.json", cwd=where)
        self.assertEqual([history(where)[key] for key in ("steps", "unconfirmed")], [[], 1])
        [step] = history(where, "--build", BUILD.replace(" bench", " scripted"), "scripted", *flags)["steps"]
        self.assertEqual((step["commit"], step["metric"], step["confirmed"]), (ids[1], "time", True))
        self.assertAlmostEqual(step["change"], 1, places=2)

    @needs_translator
    def test_a_change_in_a_header_that_the_makefile_does_not_know_of_is_found_and_explained(self):
        files = {"Makefile": "bench: main.o\n\tcc main.o $$(pkg-config --libs tally-bench) -o bench\n"
                             "CFLAGS = -O1 -g $$(pkg-config --cflags tally-bench)\n",
                 "main.c": '#include <tally/bench.h>\n#include "turns.h"\n'
                           "TALLY_BENCH(spin, b) { TALLY_LOOP(b) for (int i = 0; i < TURNS; i++) tally_opaque(i); }\n"
                           "int main(int argc, char **argv) { return tally_bench_main(argc, argv); }\n"}
        where, ids = repository([{**files, "turns.h": "#define TURNS 1000\n"}, {"turns.h": "#define TURNS 1010\n"}])
        found = history(where, "--build", "make", "bench", "--exact", "--simulate=off", "--time", "0.01")
        self.assertEqual(places(ids, found["steps"]), [(1, "spin", "exact-instructions")])
        cause = found["steps"][0]["causes"][0]
        self.assertEqual((cause["file"], cause["line"]), ("main.c", 3))


class Bisect(unittest.TestCase):
    def bisect(self, where, ids, *flags, status=0):
        return run(TALLY, "bisect", f"{ids[0]}..HEAD", "--build", BUILD, "bench", *QUICK, *flags, cwd=where, status=status)

    def test_the_first_of_several_steps_is_found_in_few_builds_past_commits_that_do_not_build(self):
        where, ids = scripted(*[1] * 11, *[2] * 4, *[None] * 4, *[2] * 4, *[5] * 9)
        found = json.loads(self.bisect(where, ids, "--format", "json").stdout)
        self.assertEqual((found["commit"], found["base"], found["more"], found["unmeasured"]), (ids[11], ids[10], True, []))
        [row] = found["rows"]
        self.assertEqual((row["old"], row["new"], row["causes"][0]["name"]), (1, 2, "work"))
        self.assertLessEqual(len(builds()), 2 + 5 + 2)

    def test_commits_just_before_it_that_do_not_build_are_named(self):
        where, ids = scripted(1, None, 2)
        shown = flat(self.bisect(where, ids, "--out", "answer.json").stdout)
        self.assertEqual(json.loads((where / "answer.json").read_text(encoding="utf-8"))["unmeasured"], [ids[1]])
        self.assertIn("Failed", run(TALLY, "report", "answer.json", cwd=where).stdout)
        self.assertIn(f"First worse: {ids[2]}", shown)
        self.assertIn(f"could not be measured: {ids[1][:9]}", shown)

    def test_changes_that_only_together_pass_the_margin_are_called_gradual(self):
        where, ids = scripted(25, 26, 27, 28)
        found = json.loads(self.bisect(where, ids, "--margin", "allocs=5", "--format", "json").stdout)
        self.assertEqual((found["commit"], found["base"], found["gradual"]), (ids[2], ids[0], True))

    def test_a_range_with_no_answer_says_why(self):
        where, ids = scripted(None, 2, 1)
        self.assertIsNone(json.loads(self.bisect(where, ids[1:], "--format", "json", status=1).stdout)["commit"])
        self.assertIn("--keep", self.bisect(where, ids, status=2).stderr)
        self.assertIn("older one first", self.bisect(where, ids[2:], status=2).stderr)

    @needs_translator
    def test_a_whole_command_is_run_in_each_revision(self):
        where, ids = repository([{"job": f"i=0; while [ $i -lt {turns} ]; do i=$((i + 1)); done"} for turns in (1, 200)])
        flags = ["--build", "true", "--commands", "sh job", "--exact", "--format", "json"]
        done = run(TALLY, "bisect", ids[0], *flags, "--out", "rows.csv", cwd=where)
        self.assertEqual(json.loads(done.stdout)["commit"], ids[1])
        self.assertRegex((where / "rows.csv").read_text(encoding="utf-8"), r"(?m)^[^{]*,exact-instructions,.*,worse")
        run(TALLY, "ab", "--git", "HEAD~1", *flags, cwd=where, status=1)

    def test_a_comparison_of_commands_does_not_name_the_scratch_checkout(self):
        source = "int main(void) {{ for (volatile int i = 0; i < {}; i++); }}\n"
        where, _ = repository([{"job.c": source.format(turns)} for turns in (1, 50000)])
        run(TALLY, "ab", "--git", "HEAD~1", "--build", "cc -g job.c -o job", "--commands", "./job", "--exact",
            "--out", "saved.json", cwd=where, status=1)
        text = (where / "saved.json").read_text(encoding="utf-8")
        self.assertIn('"file": "job.c"', text)
        self.assertNotIn(str(SCRATCH / "temporary"), text)


class Workflow(unittest.TestCase):
    RECIPE = ROOT / "examples/github/history.yml"

    def test_it_records_main_pushes_the_notes_and_writes_the_page(self):
        origin, ids = scripted(1, 2)
        clone, temporary = origin.with_suffix(".clone"), origin.with_suffix(".runner")
        git(SCRATCH, "clone", origin, clone)
        temporary.mkdir()
        (temporary / "tally").symlink_to(PREFIX)
        script = re.search(r"- name: Measure\n.*?run: \|\n(.*?)\n\n", self.RECIPE.read_text(encoding="utf-8"), re.S)[1]
        run("bash", "-e", "-c", textwrap.dedent(script), cwd=clone,
            env={"BUILD": BUILD, "BINARY": "bench", "FLAGS": " ".join(QUICK), "RECENT": "20", "RUNNER_TEMP": str(temporary),
                 "GITHUB_STEP_SUMMARY": str(temporary / "summary")})
        self.assertEqual(places(ids, history(origin)["steps"]), [(1, "work", "allocs")])
        self.assertIn("| work | allocs | 1 | 2 | +100% |", (temporary / "summary").read_text(encoding="utf-8"))
        self.assertIn(ids[1], (temporary / "site/index.html").read_text(encoding="utf-8"))

    def test_actionlint_accepts_it(self):
        need("actionlint")
        self.assertEqual(run("actionlint", self.RECIPE).stdout, "")


main()
