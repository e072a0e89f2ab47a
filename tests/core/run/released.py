"""Runs saved by each released version of the format still open, whole."""

import json
import unittest

from harness import ROOT, TALLY, load, main, run


def leaves(value, path=()):
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    elif value is not None:
        yield path, value


class Released(unittest.TestCase):
    def test_every_value_survives_being_read_and_written(self):
        paths = sorted((ROOT / "tests/core/run/released").glob("*.json"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.assertTrue(run(TALLY, "report", path).stdout)
                run(TALLY, "compare", path, path, "--out", "both.json")  # which keeps a copy of each
                original = dict(leaves(json.loads(path.read_text(encoding="utf-8"))))
                copy = dict(leaves(load("both.json")["old_run"]))
                del original["version",]
                self.assertEqual({key: copy.get(key) for key in original}, original)


main()
