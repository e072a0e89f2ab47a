"""What TALLY_FUNCTION calls a C++ function."""

import unittest

from harness import build, load, main, run


class Names(unittest.TestCase):
    def test_functions_that_share_their_last_name_stay_apart(self):
        for cc in "g++", "clang++":
            run(build("tests/runtime/span/members.cpp", cc=cc), env={"TALLY_OUT": "run.json"})
            first, *rest = [span["name"] for span in load("run.json")["spans"]]
            self.assertTrue(first.startswith("main()::"), first)
            self.assertEqual(rest, ["plain", "Till::run", "shop::Cart::run"])


main()
