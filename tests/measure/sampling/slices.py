"""Cutting a saved profile by thread, process and time."""

import json
import unittest

from harness import SCRATCH, TALLY, flat, main, run

THREADS = [{"name": "web", "process": "web", "tid": 10, "pid": 10},
           {"name": "worker-1", "process": "web", "tid": 11, "pid": 10},
           {"name": "worker-2", "process": "jobs", "tid": 21, "pid": 20}]


def stack(function, *slices, **more):
    return {"frames": [{"function": function}, {"function": "main"}], "time": sum(s[2] for s in slices),
            "samples": 10, "slices": [number for triple in slices for number in triple], **more}


def save(name, slicing=True, stacks=None):
    running = stacks or [stack("parse", (0, 0, 100), (1, 0, 200), (1, 1, 400)), stack("render", (2, 1, 800), (2, 2, 60))]
    waiting = [stack("flush", (0, 1, 5000), state="blocked", call="fsync")]
    profiles = {key: {"time": sum(s["time"] for s in stacks), "threads": 3, "processes": 2, "stacks": stacks,
                      **({"slicing": {"interval": 1e9, "duration": 2.5e9, "threads": THREADS}} if slicing else {})}
                for key, stacks in (("cpu", running), ("wall", running + waiting))}
    (SCRATCH / name).write_text(json.dumps({"format": "tally-run", "version": 1, "metrics": {}, **profiles}))
    return name


def folded(*flags, path=None):
    lines = run(TALLY, "report", path or save("run.json"), "--format=folded", *flags).stdout.splitlines()
    return {line.rpartition(" ")[0].replace("main;", ""): int(line.rpartition(" ")[2]) for line in lines}


class Slices(unittest.TestCase):
    def test_a_range_takes_its_share_of_the_buckets_at_its_ends(self):
        self.assertEqual(folded("--from=0"), {"parse": 700, "render": 860})
        self.assertEqual(folded("--to=1"), {"parse": 300})
        self.assertEqual(folded("--from=500ms", "--to=1.25"), {"parse": 250, "render": 200})
        self.assertEqual(folded("--from=2.25"), {"render": 30})

    def test_threads_and_processes_are_chosen_by_id_or_pattern(self):
        self.assertEqual(folded("--thread=worker*"), {"parse": 600, "render": 860})
        self.assertEqual(folded("--thread=10,21"), {"parse": 100, "render": 860})
        self.assertEqual(folded("--process=web", "--thread=worker*", "--from=1"), {"parse": 400})
        self.assertEqual(folded("--of=wall", "--process=10", "--from=1"), {"parse": 400, "flush;(blocked in fsync)": 5000})

    def test_each_thread_can_have_a_root_or_a_row(self):
        self.assertEqual(folded("--threads", "--to=1"), {"(thread web 10);parse": 100, "(thread worker-1 11);parse": 200})
        text = flat(run(TALLY, "report", save("run.json"), "--threads", "--of=cpu").stdout)
        self.assertIn("worker-1 11 600 ns 38.5% web 10 parse 100%", text)
        self.assertIn("web 10 700 ns 44.9% 2", text)
        self.assertNotIn("fsync", text)

    def test_a_merge_adds_the_stacks_and_drops_the_slices(self):
        run(TALLY, "merge", save("a.json"), save("b.json"), "--out", "sum.json")
        self.assertEqual(folded("--of=wall", path="sum.json")["flush;(blocked in fsync)"], 10000)
        self.assertIn("a merge drops them", flat(run(TALLY, "report", "sum.json", "--to=1", status=2).stderr))

    def test_a_slice_that_means_nothing_is_refused(self):
        for flags, reason in ((["--from=3"], "lasted only 2.50 s"), (["--from=2", "--to=1"], "earlier than"),
                              (["--to=soon"], "such as 1.5"), (["--from=-1"], "such as 1.5"),
                              (["--thread=absent"], "--threads")):
            self.assertIn(reason, run(TALLY, "report", save("run.json"), *flags, status=2).stderr)

    def test_slices_that_point_nowhere_are_passed_over(self):
        damaged = stack("parse", (0, 0, 7), (3, 0, 1), (-1, 0, 1), (1e300, 0, 1), (0, 0, -5))
        damaged["slices"].append(0)
        path = save("damaged.json", stacks=[damaged])
        self.assertEqual(folded("--threads", path=path), {"(thread web 10);parse": 7})
        self.assertIn("web 10", run(TALLY, "report", path, "--threads").stdout)


main()
