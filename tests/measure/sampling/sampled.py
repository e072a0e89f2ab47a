"""Records as this user, and when that is root, as an ordinary one too."""

import contextlib
import functools
import itertools
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import PREFIX, ROOT, SCRATCH, load, run

PROGRAMS = ROOT / "tests/measure/sampling/programs"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
USERS = [{}, NOBODY] if os.getuid() == 0 else [{}]
numbers = itertools.count()

# The other user may not be able to reach the installed copy.
SCRATCH.chmod(0o777)
TALLY = shutil.copy(PREFIX / "bin/tally", SCRATCH)


@functools.cache
def scenes(*flags, cc="gcc"):
    program = SCRATCH / f"scenes{next(numbers)}"
    run(cc, "-O2", "-g", "-pthread", "-D_GNU_SOURCE", "-fno-ipa-cp", *flags, PROGRAMS / "scenes.c", "-o", program)
    return program


def each_user(test):
    """Runs a test once for each user that may open perf events, with the options that make a process theirs."""

    @functools.wraps(test)
    def for_all(self):
        for user in USERS:
            with self.subTest(user=user.get("user", "self")):
                if run(scenes(), status=None, **user).returncode:
                    raise unittest.SkipTest("this user may not open perf events")
                test(self, user)

    return for_all


def may_sample_kernel(user):
    status = run("cat", "/proc/self/status", **user).stdout
    capabilities = int(status.split("CapEff:")[1].split()[0], 16)
    sys_admin, perfmon = 1 << 21, 1 << 38
    return capabilities & (sys_admin | perfmon) or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2


def new_file():
    return SCRATCH / f"run{next(numbers)}.json"


def record(user, flags, *command):
    """Returns the saved run, with the program's own measurements under "truth"."""
    out = new_file()
    done = run(TALLY, "record", *flags, "--out", out, "--", *command, **user)
    truth = {name: float(value) for name, value in map(str.split, done.stdout.splitlines())}
    return {**load(out), "truth": truth, "text": done.stderr, "path": out}


@contextlib.contextmanager
def started(user, *command):
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, cwd=SCRATCH, **user) as process:
        try:
            yield process
        finally:
            process.kill()


def names(stack):
    return [frame["function"] for frame in stack["frames"] if frame.get("module") != "[kernel]"]


def under(profile, function):
    return [stack for stack in profile["stacks"] if function in (frame["function"] for frame in stack["frames"])]


def ms(stacks):
    return sum(stack["time"] for stack in stacks) / 1e6
