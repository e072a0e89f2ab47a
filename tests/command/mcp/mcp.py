"""tally mcp, through the official SDK's client, and with lines that no client would send."""

import json
import os
import subprocess
import time
import unittest

from harness import BUILD, ROOT, SCRATCH, TALLY, flat, load, main, need, run

HERE = ROOT / "tests/command/mcp"
PIPELINE = BUILD / "examples/pipeline/pipeline"


def text(result):
    return flat(result["content"][0]["text"])


class WithTheSdk(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        run(PIPELINE, "600", env={"TALLY_OUT": "old.json"})

    def ask(self, *calls):
        need("node")
        if not (HERE / "node_modules/@modelcontextprotocol/sdk").exists():
            self.skipTest("the MCP SDK is not installed; run tests/command/mcp/fetch")
        said = json.loads(run("node", HERE / "client.js", TALLY, json.dumps(calls)).stdout)
        self.assertEqual([tool["name"] for tool in said["tools"]], ["report", "bottlenecks", "query", "compare"])
        return said["results"]

    def test_a_saved_run_is_reported_queried_and_compared(self):
        worse = load("old.json")
        next(span for span in worse["spans"] if span["name"] == "parse")["calls"] *= 2
        (SCRATCH / "new.json").write_text(json.dumps(worse))
        report, found, locks, compared = self.ask(
            ("report", {"run": "old.json", "calls": True, "limit": 50}),
            ("bottlenecks", {"run": "old.json"}),
            ("query", {"run": "old.json", "section": "locks", "name": "cache*"}),
            ("compare", {"old": "old.json", "new": "new.json"}),
        )
        self.assertEqual(text(report), flat(run(TALLY, "report", "old.json", "--calls").stdout))
        self.assertIn("'cache_lock'", text(found))
        (lock,) = locks["structuredContent"]["locks"]
        saved = next(each for each in worse["locks"] if each["name"] == "cache_lock")
        self.assertEqual((lock["acquired"], lock["wait"]["total"]), (600, saved["wait"]["total"]))
        self.assertIn("old.json → new.json", compared["content"][0]["text"])
        by_command = run(TALLY, "compare", "old.json", "new.json", "--format", "json", status=None)
        self.assertEqual(compared["structuredContent"]["rows"], json.loads(by_command.stdout)["rows"])

    def test_a_running_program_is_queried_by_its_pid(self):
        env = {**os.environ, "TALLY_OUT": "live.json", "TALLY_INTERVAL": "0.05"}
        host = subprocess.Popen([PIPELINE, "100000000"], cwd=SCRATCH, env=env)
        self.addCleanup(host.wait)
        self.addCleanup(host.kill)
        while not (SCRATCH / "live.json").exists():
            self.assertIsNone(host.poll())
            time.sleep(0.02)
        (result,) = self.ask(("query", {"run": str(host.pid), "section": "queues", "limit": 2}))
        data = result["structuredContent"]
        self.assertEqual((data["live"], len(data["queues"]), data["left_out"]), (True, 2, 1))

    def test_mistakes_come_back_with_the_fix(self):
        mistakes = (
            ("report", {}, "needs 'run'"),
            ("report", {"run": "absent.json"}, "give a run's file"),
            ("report", {"run": "/dev/null"}, "not a regular file"),
            ("report", {"run": "old.json", "limit": "many"}, "positive integer"),
            ("query", {"run": "old.json", "section": "lock"}, "locks, gauges"),
        )
        *results, unknown = self.ask(*(mistake[:2] for mistake in mistakes), ("erase", {}))
        for result, (_, _, fix) in zip(results, mistakes):
            self.assertTrue(result["isError"] and fix in text(result), result)
        self.assertEqual(unknown, {"code": -32602})


class ByHand(unittest.TestCase):
    def test_bad_lines_get_errors_and_the_server_carries_on(self):
        lines = (
            "{", "", "7", "x" * (2 << 20), '{"jsonrpc": "2.0", "method": "notifications/initialized"}',
            '{"jsonrpc": "2.0", "id": 1, "method": "resources/list"}',
            '{"jsonrpc": "2.0", "id": "last", "method": "ping"}',
        )
        *errors, last = map(json.loads, run(TALLY, "mcp", input="\n".join(lines)).stdout.splitlines())
        self.assertEqual([error["error"]["code"] for error in errors], [-32700, -32600, -32700, -32601])
        self.assertEqual(last, {"jsonrpc": "2.0", "id": "last", "result": {}})


main()
