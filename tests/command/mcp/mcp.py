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
    """The SDK's first major version, which opens with `initialize`."""

    REVISION = "2025-11-25"

    @classmethod
    def setUpClass(cls):
        run(PIPELINE, "600", env={"TALLY_OUT": "old.json"})

    def ask(self, *calls):
        need("node")
        if not (HERE / "node_modules/@modelcontextprotocol/client").exists():
            self.skipTest("the MCP SDK is not installed; run tests/command/mcp/fetch")
        said = json.loads(run("node", HERE / "client.js", TALLY, self.REVISION, json.dumps(calls)).stdout)
        self.assertEqual([tool["name"] for tool in said["tools"]], ["report", "bottlenecks", "query", "compare"])
        self.assertEqual(said["revision"], self.REVISION)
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
        env = {**os.environ, "TALLY_OUT": f"{self.REVISION}.json", "TALLY_INTERVAL": "0.05"}
        host = subprocess.Popen([PIPELINE, "100000000"], cwd=SCRATCH, env=env)
        self.addCleanup(host.wait)
        self.addCleanup(host.kill)
        while not (SCRATCH / env["TALLY_OUT"]).exists():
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


class WithTheStatelessSdk(WithTheSdk):
    REVISION = "2026-07-28"


def exchange(*messages):
    return [json.loads(line) for line in run(TALLY, "mcp", input="\n".join(map(json.dumps, messages))).stdout.splitlines()]


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def meta(**fields):
    return {f"io.modelcontextprotocol/{key}": value for key, value in fields.items()}


class ByHand(unittest.TestCase):
    def test_initialize_keeps_a_revision_that_we_know_and_else_offers_the_latest_that_has_it(self):
        known = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
        replies = exchange(*(request("initialize", protocolVersion=each) for each in [*known, "2026-07-28", None]))
        self.assertEqual([reply["result"]["protocolVersion"] for reply in replies], known + known[-1:] * 2)

    def test_a_stateless_request_needs_no_opening_but_must_say_what_it_speaks(self):
        good = meta(protocolVersion="2026-07-28", clientCapabilities={})
        discovered, listed, *refused = exchange(
            request("server/discover", _meta=good), request("tools/list", _meta=good),
            request("tools/list", _meta=meta(protocolVersion="2099-01-01", clientCapabilities={})),
            request("tools/list", _meta=meta(protocolVersion="2026-07-28")), request("server/discover"),
            request("ping", _meta=good))
        for result in (discovered["result"], listed["result"]):
            self.assertEqual((result["resultType"], result["cacheScope"]), ("complete", "public"))
            self.assertGreater(result["ttlMs"], 0)
            self.assertEqual(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "tally")
        self.assertEqual([reply["error"]["code"] for reply in refused], [-32022, -32602, -32602, -32601])
        self.assertEqual(refused[0]["error"]["data"],
                         {"supported": discovered["result"]["supportedVersions"], "requested": "2099-01-01"})

    def test_a_batch_is_answered_and_ids_come_back_exactly(self):
        ids = [2**63 + 1, 'a "b"\n🙂', -1.5]
        [replies] = exchange([*(request("ping", each) for each in ids), {"jsonrpc": "2.0", "method": "notifications/x"}])
        self.assertEqual([reply["id"] for reply in replies], ids)

    def test_a_query_numbers_its_spans_and_leaves_out_histograms(self):
        spans = [{"name": name, "parent": None, "calls": 1, "metrics": {"time": {"total": 5, "histogram": [[5, 1]]}}}
                 for name in ("a", "b\n", "bc")]
        (SCRATCH / "spans.json").write_text(json.dumps({"format": "tally-run", "version": 1, "spans": spans}))
        [reply] = exchange(request("tools/call", name="query",
                                   arguments={"run": "spans.json", "section": "spans", "name": "b*", "limit": 1}))
        data = reply["result"]["structuredContent"]
        self.assertEqual(json.loads(reply["result"]["content"][0]["text"]), data)
        [span] = data["spans"]
        self.assertEqual((span["name"], span["index"], span["metrics"]["time"]["total"], data["left_out"]), ("b\n", 1, 5, 1))
        self.assertNotIn("histogram", span["metrics"]["time"])

    def test_a_number_may_stand_for_a_time_or_an_id(self):
        cpu = {"samples": 4, "time": 4e9, "stacks": [{"frames": [{"function": "f"}], "time": 4e9, "slices": [0, 0, 4e9]}],
               "slicing": {"interval": 4e9, "duration": 4e9, "threads": [{"name": "t", "tid": 7, "pid": 7}]}}
        (SCRATCH / "sliced.json").write_text(json.dumps({"format": "tally-run", "version": 1, "cpu": cpu}))
        numbers, wrong = (reply["result"] for reply in exchange(*(
            request("tools/call", name="report", arguments={"run": "sliced.json", **asked})
            for asked in ({"from": 0.5, "to": 2, "thread": 7}, {"from": True}))))
        self.assertIn("CPU: 1.50 s", text(numbers))
        self.assertEqual((wrong["isError"], text(wrong)), (True, "'from' must be a string"))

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
