"""Commands in which Linux stops perf events counting, under `tally stat`."""

import os
import shutil
import unittest
from pathlib import Path

from harness import PREFIX, SCRATCH, flat, load, main, run

NOBODY = 65534
WORK = """#include <stdlib.h>
#include <time.h>
int main(int argc, char **argv)
{
    for (volatile long turns = 0; clock() < atol(argv[argc - 1]) * 1000;)
        while (++turns % 100000) {}
}
"""


def setUpModule():
    paranoid = Path("/proc/sys/kernel/perf_event_paranoid")
    if not paranoid.exists() or int(paranoid.read_text()) > 2:
        raise unittest.SkipTest("this machine forbids perf events")
    if Path("/proc/sys/fs/suid_dumpable").read_text().strip() == "1":
        raise unittest.SkipTest("with fs.suid_dumpable=1, every program can be counted")
    SCRATCH.chmod(0o777)
    shutil.copytree(PREFIX, SCRATCH / "prefix", symlinks=True)
    run("gcc", "-xc", "-", "-o", "plain", input=WORK)
    shutil.copy(SCRATCH / "plain", SCRATCH / "unreadable")
    (SCRATCH / "unreadable").chmod(0o111)


def stat(*command):
    """Root may read any program, so it measures as another user."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    done = run("prefix/bin/tally", "stat", "--metrics", "page-faults,task-clock,cpu-time,each=task-clock/cpu-time",
               "--out", "run.json", "--", *command, **user)
    return load("run.json"), flat(done.stderr)


class Uncountable(unittest.TestCase):
    def assert_missing(self, *command):
        saved, text = stat(*command)
        self.assertEqual([saved["totals"][name] for name in ("page-faults", "task-clock", "each")], [None] * 3)
        self.assertGreater(saved["totals"]["cpu-time"], 0)
        self.assertIn("setuid", text)

    def test_ordinary_commands_have_figures_and_no_warning(self):
        for command in ["./plain", "0"], ["./plain", "50"], ["sh", "-c", "for i in 1 2 3 4 5 6; do ./plain 0; done"]:
            saved, _ = stat(*command)
            self.assertGreater(saved["totals"]["page-faults"], 10)
            self.assertEqual(saved.get("warnings", []), [])

    def test_a_program_that_cannot_be_read_is_missing_and_not_zero(self):
        self.assert_missing("./unreadable", "0")

    def test_so_is_a_shell_whose_work_is_done_by_one(self):
        self.assert_missing("sh", "-c", "./unreadable 200; :")

    @unittest.skipUnless(os.geteuid() == 0, "only root can make a setuid program of another user's")
    def test_so_is_a_setuid_program(self):
        if os.statvfs(SCRATCH).f_flag & os.ST_NOSUID or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
            self.skipTest("setuid has no effect here")
        shutil.copy(SCRATCH / "plain", SCRATCH / "setuid")
        os.chown(SCRATCH / "setuid", NOBODY - 1, NOBODY - 1)
        (SCRATCH / "setuid").chmod(0o4755)
        self.assert_missing("./setuid", "0")

    def test_a_smaller_gap_is_a_warning_with_its_size(self):
        saved, _ = stat("sh", "-c", "./plain 300; ./unreadable 150; :")
        self.assertRegex(saved["warnings"][0], r"saw \d+ ms of the command's \d+ ms of CPU time")
        saved, _ = stat("sh", "-c", "./unreadable 0; ./unreadable 0; ./unreadable 0; :")
        self.assertTrue(saved["totals"]["page-faults"] is None or "perf events saw" in saved["warnings"][0])


main()
