"""A program that gives itself a seccomp filter is never killed for a call of ours."""

import functools
import random
import unittest

from harness import SCRATCH, TALLY, flat, main, run
from hosted import EVERY_MODE, SERVED, acquired, allocated, service, service_with_spans, spans, warnings
from recorded import record

BARE = ["exit_group", "write", "brk"]
MEMORY = ["mmap", "munmap", "mremap", "rt_sigprocmask", "rt_sigreturn"]
OTHERS = """mprotect madvise getpid getppid gettid prctl clone wait4 fcntl fstat newfstatat ppoll ioctl openat
close read readlinkat getrusage prlimit64 rt_sigaction rt_sigpending tgkill timer_create timer_settime
timer_delete perf_event_open clock_gettime uname futex""".split()


@functools.cache
def numbers():
    names = [*BARE, *MEMORY, *OTHERS]
    source = SCRATCH / "numbers.c"
    source.write_text("#include <sys/syscall.h>\n" + " ".join(f"SYS_{name}" for name in names))
    return dict(zip(names, run("gcc", "-E", "-P", source).stdout.split()))


def confine(kind, names, route="prctl"):
    return "confine", f"{route}:{kind}:" + ",".join(numbers()[name] for name in names)


class Recorded(unittest.TestCase):
    def test_a_list_with_nothing_for_us_gives_a_warning(self):
        for route in "prctl", "seccomp":
            steps = "serve", *confine("allow", BARE, route), "serve", "spin"
            run(service(), *steps)
            self.assertIn("seccomp filter that forbids mmap", warnings(record(EVERY_MODE, service(), *steps)))

    def test_a_list_that_allows_memory_loses_nothing(self):
        for program in service(), service_with_spans():
            result = record(EVERY_MODE, program, *confine("allow", BARE + MEMORY, "seccomp"), "serve", "spin")
            self.assertEqual([acquired(result)["ledger"], allocated(result)], [SERVED, SERVED])
            self.assertEqual(spans(result), program == service_with_spans())
            self.assertGreater(result["cpu"]["samples"], 0)
            self.assertNotIn("forbids", warnings(result))

    def test_any_list_lets_the_program_finish(self):
        chance = random.Random(1)
        for _ in range(12):
            names = BARE + [name for name in MEMORY + OTHERS if chance.random() < 0.7]
            first = chance.choice([[], ["serve"]])
            with self.subTest(names=names, first=first):
                steps = *first, *confine("allow", names), "serve", "spin"
                record(EVERY_MODE, service_with_spans(), *steps)
                run(service_with_spans(), *steps, env={"TALLY_METRICS": "time,cpu-time,page-faults"})

    def test_threads_and_programs_are_sampled_where_perf_events_are_fatal(self):
        no_perf = confine("deny", ["perf_event_open"])
        for steps in ["thread", "burn"], ["exec", service(), "thread", "burn"]:
            result = record(["--cpu"], service(), *no_perf, *steps)
            self.assertGreater(result["cpu"]["samples"], 0)
            self.assertEqual(warnings(result), "")

    def test_a_program_that_inherits_a_strict_filter_runs_unrecorded_and_is_named(self):
        result = record(EVERY_MODE, service(), *confine("deny", ["mremap"]), "exec", service(), "serve")
        self.assertIn("service was started under a seccomp filter", warnings(result))


class Alone(unittest.TestCase):
    def test_the_table_needs_only_mmap_and_write(self):
        done = run(service_with_spans(), *confine("allow", BARE + ["mmap"], "seccomp"), "serve")
        self.assertRegex(done.stderr, r"\nserve +1 ")

    def test_an_inherited_filter_that_kills_for_perf_events_spares_spans_and_the_command(self):
        under = service(), *confine("deny", ["perf_event_open"]), "exec"
        done = run(*under, service_with_spans(), "serve", env={"TALLY_METRICS": "time,cpu-time,task-clock"})
        self.assertIn("perf_event_open is blocked", flat(done.stderr))
        self.assertIn("perf_event_open is blocked", flat(run(*under, TALLY, "stat", "--", "true").stderr))


main()
