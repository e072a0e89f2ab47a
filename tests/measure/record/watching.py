"""What `tally record` does while a server runs: snapshots, windows, growth and ended children."""

import itertools
import json
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from harness import SCRATCH, TALLY, flat, load, main, run
from recorded import at, one, plain, record

BLOCKS, BLOCK_SIZE, CHILDREN, INHERITED = 100, 1000, 40, 500  # as in server.c
PLACE_SIZE = 256 << 20
numbers = itertools.count()


def wait_for(look):
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return found


class Server:
    def __init__(self, test, *flags):
        self.out = SCRATCH / f"live-{next(numbers)}.json"
        self.scratch = Path(tempfile.mkdtemp(dir=SCRATCH))
        command = [TALLY, "record", *flags, "--interval", "0.05", "--out", self.out, "--", plain("server.c")]
        self.tally = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                      env={**os.environ, "TMPDIR": str(self.scratch)}, text=True, bufsize=1)
        test.addCleanup(lambda: self.tally.returncode is None and self.tally.communicate())

    def do(self, *orders):
        for order in orders:
            self.tally.stdin.write(order + "\n")
            self.pid = int(self.tally.stdout.readline())

    def snapshot(self, holds=lambda saved: True):
        return wait_for(lambda: self.out.exists() and holds(saved := load(self.out)) and saved)

    def fresh(self):
        """A snapshot that was begun after this call."""
        saved = self.snapshot()
        for _ in range(2):
            saved = self.snapshot(lambda later, seen=saved: later["totals"]["time"] > seen["totals"]["time"])
        return saved

    def end(self):
        self.report = self.tally.communicate()[1]
        assert self.tally.returncode == 0, self.report
        return load(self.out)

    def journals(self):
        """How many there are in the scratch folder, or None if that is changing."""
        count = 0
        try:
            for path in self.scratch.rglob("*.journal"):
                with open(path, "rb", buffering=0) as file:
                    count += sum(any(os.pread(file.fileno(), 8, n * PLACE_SIZE)) for n in range(4 * CHILDREN))
        except FileNotFoundError:
            return None
        return count

    def room(self):
        return sum(path.stat().st_blocks * 512 for path in self.scratch.rglob("*.journal"))


def ledger(saved):
    return next(lock for lock in saved["locks"] if lock["name"] == "ledger")


def is_closed(saved):
    return any("of the command from" in text and "to now" not in text for text in saved.get("warnings", []))


class Snapshots(unittest.TestCase):
    def test_they_follow_an_unmodified_server_and_the_last_is_the_whole_run(self):
        server = Server(self, "--heap=all", "--locks", "--label", "trial")
        server.do("early")
        first = server.fresh()
        self.assertEqual((first["process"]["pid"], first["process"]["running"]), (server.pid, True))
        self.assertEqual((first["label"], ledger(first)["acquired"]), ("trial", BLOCKS))
        self.assertEqual(one(first["heap"]["sites"], "early")["live_bytes"], BLOCKS * BLOCK_SIZE)
        self.assertEqual(os.listdir(f"/proc/{server.pid}/task"), [str(server.pid)])
        self.assertNotIn("never freed", run(TALLY, "report", server.out).stdout)
        server.do("within")
        self.assertEqual(ledger(server.fresh())["acquired"], 3 * BLOCKS)
        last = server.end()
        self.assertEqual((last["heap"]["allocs"], ledger(last)["acquired"]), (3 * BLOCKS, 3 * BLOCKS))
        self.assertFalse({"process", "warnings"} & set(last) or "live_bytes" in last["heap"])

    def test_they_are_found_by_the_pid_of_a_server_that_has_rewritten_its_title(self):
        server = Server(self, "--locks")
        server.do("set_title", "early")
        self.assertNotIn(b"TALLY", Path(f"/proc/{server.pid}/environ").read_bytes())
        server.fresh()
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        for pid in server.pid, server.tally.pid:
            query = {"name": "query", "arguments": {"run": str(pid), "section": "locks"}}
            requests = [{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
                        for method, params in (("initialize", hello), ("tools/call", query))]
            answer = run(TALLY, "mcp", input="".join(json.dumps(request) + "\n" for request in requests))
            found = json.loads(answer.stdout.splitlines()[-1])["result"]["structuredContent"]
            self.assertEqual((found["live"], ledger(found)["acquired"]), (True, BLOCKS))

    def test_what_cannot_be_done_is_refused(self):
        for flags, words in ((["--heap", "--interval", "1", "--out", "/dev/stdout"], "no plain file"),
                             (["--heap", "--interval", "1"], "--out"), (["--duration", "1"], "spans")):
            self.assertIn(words, run(TALLY, "record", *flags, "--", "true", status=2).stderr)


class Windows(unittest.TestCase):
    def within(self, seconds):
        """The run, or None if the machine was too slow to fit the phases into their times."""
        server = Server(self, "--heap=all", "--locks", "--delay", str(seconds), "--duration", str(seconds))
        server.do("spike", "early", "slow_hold", "serve")
        fits = "missing" in server.fresh()["heap"]
        server.snapshot(lambda saved: "missing" not in saved["heap"])
        server.do("within", "serve")
        fits &= not is_closed(server.fresh())
        server.snapshot(is_closed)
        server.do("late", "serve", "spike")
        saved = server.end()
        return saved if fits else None

    def test_only_what_happens_between_delay_and_duration_is_counted(self):
        saved = next(filter(None, map(self.within, (1, 4, 16))))
        heap = saved["heap"]
        self.assertEqual(heap["allocs"], 2 * BLOCKS + 2 * CHILDREN)
        self.assertEqual(ledger(saved)["acquired"], 2 * BLOCKS + CHILDREN)
        self.assertEqual(heap["peak_bytes"], 3 * BLOCKS * BLOCK_SIZE)
        before = one(heap["sites"], "early")
        self.assertEqual((before["allocs"], before["live_bytes"]), (0, BLOCKS * BLOCK_SIZE))
        self.assertFalse(at(heap["sites"], "late") or at(heap["sites"], "spike"))
        hold = ledger(saved)["hold"]
        self.assertEqual(sum(count for _, count in hold["histogram"]), 2 * BLOCKS + CHILDREN)
        self.assertLessEqual(hold["max"], 1.02 * hold["total"])

    def test_a_command_that_ends_before_the_delay_has_no_figures(self):
        saved = record(["--heap", "--locks", "--delay", "1000"], plain("server.c"), "connection")
        self.assertIn("before --delay", saved["heap"]["missing"])
        self.assertIn("no figures for locks: the command ended before --delay", flat(saved["done"].stderr))


class Growth(unittest.TestCase):
    def test_the_sessions_are_named_and_not_the_cache_or_the_start(self):
        server = Server(self, "--heap=all")
        server.do("spike", "make_cache")
        server.tally.stdin.write("remember_sessions\n")
        heap = server.snapshot(lambda saved: saved["heap"].get("growth_bytes"))["heap"]
        saved = SCRATCH / "growing.json"
        saved.write_text(json.dumps({**server.snapshot(), "heap": heap}))
        sessions = one(heap["sites"], "remember_sessions")
        self.assertEqual(sessions["growth_bytes"], heap["growth_bytes"])
        self.assertLessEqual(sessions["growth_bytes"], sessions["live_bytes"])
        self.assertEqual(one(heap["sites"], "make_cache")["growth_bytes"], 0)
        self.assertEqual(one(heap["live_sites"], "make_cache")["live"][-1], 16 << 20)
        self.assertEqual(len(one(heap["live_sites"], "remember_sessions")["live"]), len(heap["live_total"]))
        self.assertRegex(run(TALLY, "report", saved).stdout, r"growing site.*\nremember_sessions")
        folded = run(TALLY, "report", saved, "--format", "folded", "--metric", "growth-bytes").stdout
        self.assertRegex(folded, r"\Amain;remember_sessions \d+\n\Z")


class EndedChildren(unittest.TestCase):
    def test_they_add_up_and_take_no_more_room_as_they_go_on(self):
        server, rounds = Server(self, "--heap=all", "--locks"), 6
        server.do("prepare")
        for _ in range(rounds):
            server.do("serve", "run_programs")
            wait_for(lambda: server.journals() == 2)
        self.assertLess(server.room(), (CHILDREN * 5 // 4 + 4) * (64 << 10))
        saved = server.end()
        heap, forked, served = saved["heap"], rounds * CHILDREN, rounds * CHILDREN * 5 // 4
        self.assertEqual((heap["processes"], ledger(saved)["acquired"]), (served + 1, served))
        self.assertEqual((heap["allocs"], heap["frees"]), (INHERITED + 2 * served, served + forked * INHERITED))
        self.assertEqual((heap["inherited_frees"], heap["leaked_most"]), (forked * INHERITED, BLOCK_SIZE))
        self.assertNotIn("warnings", saved)
        self.assertIn("summed over the processes; at most 0.98 KiB in one", flat(server.report))

    def test_a_journal_stays_while_a_child_without_fork_handlers_still_writes_to_it(self):
        server = Server(self, "--heap=all")
        server.do("leave_orphan", "serve")
        wait_for(lambda: server.journals() == 4)
        server.do("serve", "wake_orphan")
        self.assertEqual(one(server.end()["heap"]["sites"], "late")["allocs"], 4 * BLOCKS)


if __name__ == "__main__":
    main()
