"""What a benchmark does to its process does not break the worker, and the barriers are free."""

import unittest

from harness import COUNTS_EXACTLY, SCRATCH, build, load, main, needs_translator, run


def figures(metric):
    return {row["name"]: row["per_step"][metric]["value"] for row in load("run.json")["benchmarks"]}


class Descriptors(unittest.TestCase):
    def test_a_benchmark_may_close_and_reuse_every_descriptor(self):
        program = build("tests/runtime/bench/programs/descriptors.c", "tally-bench")
        for env in {}, {"CLOSES_IN_MAIN": "1"}:
            (SCRATCH / "own-file").write_text("the benchmark's own")
            run(program, "--reps", 2, "--out", "run.json", env=env)
            self.assertEqual((SCRATCH / "own-file").read_text(), "the benchmark's own")
            self.assertEqual(figures("alloc-bytes"), {"closes_in_each_step": 0, "reuses": 24})
            self.assertGreater(figures("time")["closes_in_each_step"], 0)
            if COUNTS_EXACTLY:
                self.assertEqual(figures("syscalls"), {"closes_in_each_step": 98, "reuses": 0})


class Barriers(unittest.TestCase):
    @needs_translator
    def test_a_large_object_is_not_copied(self):
        for cc in "gcc", "clang", "g++", "clang++":
            flags = ["-x", "c++" if "+" in cc else "c"]
            program = build("tests/runtime/bench/programs/large_objects.c", "tally-bench", flags, cc)
            run(program, "--exact", "--steps", 100, "--metrics", "exact-instructions,rep-iterations", "--out", "run.json")
            counts = figures("exact-instructions")
            # The most that a barrier may add is the instruction that loads an address.
            self.assertLessEqual(set(counts.values()), {2, 3}, (cc, counts))
            self.assertEqual(set(figures("rep-iterations").values()), {0}, cc)


main()
