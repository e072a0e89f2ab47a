"""Attaching to a process that is already running, and leaving it as it was."""

import os
import shutil
import signal
import time
import unittest

from harness import SCRATCH, flat, load, main, run
from sampled import NOBODY, TALLY, each_user, ms, names, new_file, record, scenes, started, under


def ask(server):
    server.stdin.write("x")
    server.stdin.flush()
    assert server.stdout.readline() == "ready\n"


class Attach(unittest.TestCase):
    def serve(self, user, program=None):
        server = self.enterContext(started(user, program or scenes(), "serve"))
        self.assertEqual(server.stdout.readline(), "ready\n")
        return server

    def attach(self, user, server, out, *flags):
        tally = self.enterContext(started(user, TALLY, "record", "--cpu", "--wall", *flags, "--pid", server.pid,
                                          "--out", out))
        self.assertIn(f"recording process {server.pid}", tally.stderr.readline())
        return tally

    def assert_unharmed(self, server):
        ask(server)
        server.communicate("")
        self.assertEqual(server.returncode, 0)

    @each_user
    def test_later_threads_and_children_are_sampled_until_an_interruption(self, user):
        server, out = self.serve(user), new_file()
        tally = self.attach(user, server, out)
        ask(server)
        tally.send_signal(signal.SIGINT)
        tally.communicate()
        self.assertEqual(tally.returncode, 0)
        result = load(out)
        for function in ("late_thread", "late_child"):
            self.assertAlmostEqual(ms(under(result["cpu"], function)) / 60, 1, delta=0.5)
        self.assertEqual((result["cpu"]["threads"], result["cpu"]["processes"]), (3, 2))
        self.assertEqual((result["program"]["pid"], result["program"]["arguments"][1:]), (server.pid, ["serve"]))
        late = run(TALLY, "report", out, "--thread=late", "--format=folded").stdout
        self.assertTrue("late_thread" in late and "late_child" not in late, late)
        self.assert_unharmed(server)

    @each_user
    def test_an_interruption_that_comes_again_at_once_does_not_lose_the_recording(self, user):
        server, out = self.serve(user), new_file()
        tally = self.attach(user, server, out)
        end = time.monotonic() + 0.2
        tally.send_signal(signal.SIGINT)
        while time.monotonic() < end and tally.poll() is None:
            tally.send_signal(signal.SIGINT)
            time.sleep(0.0005)
        tally.communicate()
        self.assertEqual(tally.returncode, 0)
        self.assertEqual(load(out)["program"]["pid"], server.pid)

    @each_user
    def test_the_program_carries_on_when_tally_is_killed(self, user):
        server = self.serve(user)
        tally = self.attach(user, server, new_file())
        tally.kill()
        tally.wait()
        self.assert_unharmed(server)

    @each_user
    def test_samples_that_tally_is_too_slow_to_read_are_owned_up_to(self, user):
        server, out = self.serve(user), new_file()
        tally = self.attach(user, server, out, "--hz=5000")
        tally.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, tally.pid, os.WSTOPPED)
        ask(server)
        tally.send_signal(signal.SIGCONT)
        server.communicate("")
        tally.communicate()
        result = load(out)
        self.assertAlmostEqual(ms(result["cpu"]["stacks"]) / 120, 1, delta=0.5)
        self.assertGreater(ms(under(result["cpu"], "[not sampled]")), 20)
        self.assertRegex(" ".join(result["warnings"]), "fell behind and lost")

    @each_user
    def test_the_recording_ends_with_the_program_whose_names_survive_a_deploy(self, user):
        program, out = shutil.copy(scenes(), SCRATCH / f"deployed{len(user)}"), new_file()
        server = self.serve(user, program)
        os.replace(shutil.copy("/bin/sh", SCRATCH / "next"), program)
        tally = self.attach(user, server, out)
        self.assert_unharmed(server)
        tally.communicate()
        self.assertIn(["spin", "in_user", "late_child", "serve", "main"], map(names, load(out)["cpu"]["stacks"]))

    @each_user
    def test_the_duration_bounds_a_recording_that_takes_in_existing_children(self, user):
        shell, out = self.enterContext(started(user, "sh", "-c", f"{scenes()} serve; true")), new_file()
        self.assertEqual(shell.stdout.readline(), "ready\n")
        run(TALLY, "record", "--wall", "--pid", shell.pid, "--delay=50ms", "--duration=0.5", "--out", out, **user)
        result = load(out)
        self.assertEqual((result["totals"]["time"], result["wall"]["processes"]), (500e6, 2))
        self.assertAlmostEqual(result["wall"]["time"], 2 * 500e6, delta=10e6)
        self.assert_unharmed(shell)

    @each_user
    def test_a_command_that_ends_within_the_delay_has_no_figures(self, user):
        result = record(user, ["--cpu", "--wall", "--delay=100"], "true")
        self.assertTrue("--delay" in result["cpu"]["missing"] and "--delay" in result["wall"]["missing"])

    def test_what_cannot_be_done_is_refused_with_the_remedy(self):
        server = self.serve({})
        for flags, remedy in ((["--heap"], "needs a restart"), (["--cpu", "--locks"], "needs a restart"),
                              (["--exact"], "needs a restart"), ([], "--cpu or --wall"),
                              (["--cpu", "true"], "either --pid or a command")):
            self.assertIn(remedy, run(TALLY, "record", "--pid", server.pid, *flags, status=2).stderr)
        self.assertIn("leave out", run(TALLY, "record", "--wall", "--exact", "true", status=2).stderr)

    @each_user
    def test_a_process_that_is_absent_or_anothers_is_refused(self, user):
        self.assertIn("no process", run(TALLY, "record", "--cpu", "--pid", 2**22 + 1, status=2, **user).stderr)
        if user is NOBODY:
            refusal = run(TALLY, "record", "--cpu", "--pid", self.serve({}).pid, status=2, **user).stderr
            self.assertIn("another user's; run tally as root", flat(refusal))


main()
