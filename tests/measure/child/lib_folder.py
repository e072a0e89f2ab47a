"""A statically linked benchmark finds the translator, wherever tally has been put."""

import shutil
import unittest

from harness import PREFIX, SCRATCH, build, load, main, needs_translator, run

NO_TALLY = {"PATH": "/nowhere"}


@needs_translator
class StaticBenchmark(unittest.TestCase):
    def counted(self, *command, env):
        run(*command, "--exact", "--steps", 100, "--filter", "nops", "--out", "run.json", env=env)
        return load("run.json")["benchmarks"][0]["per_step"]["exact-instructions"]["value"]

    def test_it_has_exact_counts_before_and_after_a_move(self):
        first, moved = SCRATCH / "first", SCRATCH / "moved"
        shutil.copytree(PREFIX, first, symlinks=True)
        program = build("tests/runtime/bench/programs/known_steps.c", "tally-bench", static=True, prefix=first)
        self.assertEqual(self.counted(program, env=NO_TALLY), 102)
        first.rename(moved)
        self.assertEqual(self.counted(program, env={"PATH": str(moved / "bin")}), 102)
        self.assertEqual(self.counted(moved / "bin/tally", "bench", program, env=NO_TALLY), 102)
        run(moved / "bin/tally", "ab", program, program, "--exact", "--steps", 100, "--filter", "nops", "--out", "ab.json",
            env=NO_TALLY)
        self.assertIn(("exact-instructions", 102), [(row["metric"], row["new"]) for row in load("ab.json")["rows"]])


main()
