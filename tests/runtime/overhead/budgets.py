"""tally's gate on itself: budgets on the instructions that its hot paths add to a program.

`tally stat --exact` counts a loop with the path and the same loop without it, so neither the
machine's speed nor libc's own code matters. COUNTS has what each path takes when it is built by
Debian 12's gcc, as in CI. Such a build must stay within 3% of that, either way: after a change that
is meant, put the new count here. Any other compiler or flags get a ceiling of 25% and 10 instructions
more, which still catches a call that has fallen off its quick path.
"""

import functools
import re
import unittest

from harness import BUILD, ROOT, TALLY, build, load, main, needs_translator, run

# The case in paths.c, its variables, and the instructions for each call.
COUNTS = {
    "an empty span": ("span", {}, 149),
    "a span of over 64 ns": ("long-span", {}, 166),
    "a span among 64 siblings": ("siblings", {}, 143),
    "a span under TALLY_SAMPLE=32": ("span", {"TALLY_SAMPLE": "32"}, 106),
    "a span while stopped": ("span", {"TALLY_SPANS": "off"}, 38),
    "a span with a name made at run time": ("named", {}, 303),
    "an uncontended mutex": ("mutex", {}, 138),
    "a queue's send and receive": ("queue", {}, 196),
    "a counted malloc and free": ("malloc", {}, 24),
    "a traced malloc and free": ("malloc", {"TALLY_HEAP": "on"}, 59),
}
CALLS = 256_000
CLOSE = 0.03
LOOSE, LOOSE_INSTRUCTIONS = 0.25, 10
WRAPPED = "tl_exact_is_counting", "tl_exact_suspend", "tl_exact_resume", "tl_timer_offer"


def setting(name):
    return re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


@functools.cache
def is_reference_build():
    compiler = run(setting("CMAKE_C_COMPILER"), "--version").stdout
    usual = setting("CMAKE_BUILD_TYPE") == "RelWithDebInfo" and not setting("CMAKE_C_FLAGS")
    return usual and "(Debian 12.2." in compiler


@functools.cache
def program():
    wraps = [f"-Wl,--wrap={name}" for name in WRAPPED]
    source = "tests/runtime/overhead/paths.c"
    return build(source, "tally-heap", flags=[f"-I{ROOT / 'src'}"], after=wraps, static=True)


def instructions(case, variables, calls=CALLS):
    """What the path adds to each call."""

    def total(side):
        run(TALLY, "stat", "--exact", "--out", "run.json", "--", program(), case, calls, side, env=variables)
        return load("run.json")["totals"]["exact-instructions"]

    return (total("probed") - total("plain")) / calls


@needs_translator
class Budgets(unittest.TestCase):
    def setUp(self):
        if setting("CMAKE_BUILD_TYPE") not in ("Release", "RelWithDebInfo"):
            self.skipTest("the budgets are for a build that is optimised for speed")

    def check(self, name, count):
        expected = COUNTS[name][2]
        slack = CLOSE if is_reference_build() else LOOSE + LOOSE_INSTRUCTIONS / expected
        figures = f"{name} takes {count:.1f} instructions, and {expected} are recorded"
        self.assertLessEqual(count, expected * (1 + slack), f"{figures}: it is over its budget")
        if is_reference_build():
            self.assertGreaterEqual(count, expected * (1 - slack), f"{figures}: lower its budget")

    def test_each_hot_path_is_within_its_budget(self):
        for name, (case, variables, _) in COUNTS.items():
            with self.subTest(name):
                self.check(name, instructions(case, variables))

    def test_a_span_that_leaves_the_quick_path_breaks_its_budget(self):
        with self.assertRaisesRegex(AssertionError, "over its budget"):
            self.check("an empty span", instructions("span", {"TALLY_TIMELINE": "1"}, CALLS // 10))


if __name__ == "__main__":
    main()
