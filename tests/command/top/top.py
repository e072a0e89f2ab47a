"""tally top, in a tmux server of its own."""

import itertools
import os
import re
import shlex
import subprocess
import time
import unittest
from pathlib import Path

from harness import BUILD, SCRATCH, TALLY, build, load, main, need, run

PIPELINE = BUILD / "examples/pipeline/pipeline"
sockets = itertools.count()


class Top(unittest.TestCase):
    def tmux(self, *words, **options):
        return run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words, **options).stdout

    def start(self, *words, locale="C.UTF-8"):
        need("tmux")
        self.socket = SCRATCH / f"tmux-{next(sockets)}"
        command = shlex.join(map(str, (TALLY, "top", *words)))
        line = f"LC_ALL={locale} {command}; echo status $?; read line"
        self.tmux("new-session", "-d", "-x", "110", "-y", "30", "sh", "-c", line)
        self.addCleanup(self.tmux, "kill-server", status=None)

    def see(self, pattern, *keys, without=None):
        """Presses the keys, and waits for the screen to match."""
        if keys:
            self.tmux("send-keys", *keys)
        deadline = time.monotonic() + 30
        while True:
            screen = self.tmux("capture-pane", "-p")
            found = re.search(pattern, screen, re.S)
            if found and not (without and re.search(without, screen)):
                return found
            self.assertLess(time.monotonic(), deadline, f"no {pattern!r} in\n{screen}")
            time.sleep(0.05)

    def host(self, program, *words, **variables):
        process = subprocess.Popen([program, *words], cwd=SCRATCH, env={**os.environ, **variables},
                                   stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def saved(self):
        run(PIPELINE, "100", env={"TALLY_OUT": "saved.json", "TALLY_METRICS": "allocs"})
        return "saved.json"

    def test_a_saved_run_can_be_sorted_filtered_folded_and_looked_into(self):
        self.start(self.saved())
        self.see(r"saved run.*- record.*enrich.* 100 .*parse")
        self.see(r"span\^.*parse.*enrich", "S", "r")
        self.see(r"\+ record", "Space", without="parse")
        self.see(r"filter: enr.*record.*enrich", "Space", "/", "e", "n", "r", "Enter", without="parse")
        self.see(r'latest .* "record \d+" on enricher.*slowest', "Down", "Enter")
        self.see(r"resident memory +[\d.]+ MiB.*allocating span", "Enter", "2")
        self.see(r"parsed.*cache_lock.*record.*last written.*record \d+", "3")
        self.see(r"enricher \(\d+\).*ended", "4")
        self.see("change tab", "?")
        self.see("status 0", "q")

    def test_it_survives_a_resize_to_almost_nothing_and_a_plain_locale(self):
        self.start(self.saved(), locale="C")
        self.see(r"\d us ")
        for width, height in (20, 5), (2, 1), (200, 50):
            self.tmux("resize-window", "-x", width, "-y", height)
            self.tmux("send-keys", "3", "Enter", "End", "1")
            time.sleep(0.2)
        self.see(r"enrich.*q quit")
        self.assertGreater(len(self.see(".*").group().splitlines()), 45)

    def test_a_program_is_watched_by_its_pid_paused_and_outlived(self):
        host = self.host(PIPELINE, "100000000", TALLY_OUT="live-%p.json", TALLY_INTERVAL="0.1")
        self.start(host.pid)
        self.see(r"live +last \d+ ms of .*enrich.*[▁-█]{3}")
        self.assertEqual((SCRATCH / f"live-{host.pid}.json").stat().st_mode & 0o777, 0o600)
        frozen = self.see(r"paused.*", "p").group()
        time.sleep(0.4)
        self.assertEqual(self.see(r"paused.*").group(), frozen)
        self.see("Bottleneck: queue 'parsed'", "p", "3", without="paused")
        host.kill()
        self.see(r"ended; this is its last snapshot.*cache_lock")

    def test_a_program_that_has_rewritten_its_title_is_found_by_its_pid(self):
        host = self.host(build("tests/command/top/phases.c"), "x", TALLY_OUT="titled.json", TALLY_INTERVAL="0.1")
        while not (SCRATCH / "titled.json").exists() and host.poll() is None:
            time.sleep(0.05)
        self.assertNotIn(b"TALLY", Path(f"/proc/{host.pid}/environ").read_bytes())
        self.start(host.pid)
        self.see(r"live .* step ")
        self.assertEqual([path.name for path in SCRATCH.glob("titled*") if "tally-" in path.name], [])

    def test_a_recording_shows_the_cpu_and_the_heap_of_a_program_that_knows_nothing_of_tally(self):
        script = "while ! read -t 0; do x=$x.; done"
        recorder = self.host(TALLY, "record", "--cpu", "--heap", "--interval", "0.1", "--out", "bash.json", "--",
                             "bash", "-c", script)
        self.addCleanup(recorder.communicate, b"\n")
        while not (SCRATCH / "bash.json").exists() and recorder.poll() is None:
            time.sleep(0.05)
        self.start(load("bash.json")["process"]["pid"])
        self.see(r"bash +live +last .*function.* self.*\d%")
        self.see(r"resident memory +[\d.]+ MiB.*heap.* live.*allocation site", "2")
        self.see("`tally record --wall` takes them", "6")

    def test_percentiles_are_of_the_last_interval(self):
        program = build("tests/command/top/phases.c")
        host = self.host(program, TALLY_OUT="phases.json", TALLY_INTERVAL="0.2")
        self.start(host.pid)
        self.see(r"last .* step [^\n]*? \d[\d.]* ns")
        host.stdin.write(b"\n")
        host.stdin.flush()
        self.see(r"last .* step +[\d.]+% +[\d.]+ +[\d.]+ ms")
        self.see(r"whole run.* step +[\d.]+% +[\d.]+[kM]? +[\d.]+ ns", "w")

    def test_a_command_is_started_and_ended_and_its_output_kept(self):
        script = f"echo hello from $$; exec {PIPELINE} 100000000"
        self.start("--interval", "0.1", "--out", "kept.json", "--", "sh", "-c", script)
        self.see(r"live.*enrich", without="hello")
        pid = self.see(r"hello from (\d+).*status 0", "q").group(1)
        self.assertFalse(os.path.exists(f"/proc/{pid}"))
        self.assertFalse(load("kept.json")["process"].get("running"))

    def test_a_command_that_takes_no_snapshots_is_explained(self):
        self.start("--", "sh", "-c", "exit 7")
        self.see("ended with status 7.*linked with tally")

    def test_bad_input_is_refused_with_the_fix(self):
        (SCRATCH / "broken.json").write_text("{")
        for words, fix in (
            ((), "give one of"), (("absent.json",), "give a run's file"), (("broken.json",), "broken.json"),
            ((os.getpid(),), "TALLY_INTERVAL"), ((self.saved(),), "tally report"),
        ):
            self.assertIn(fix, run(TALLY, "top", *words, status=2).stderr)


main()
