"""Signals sent to tally, and what they leave behind. Each test signals only what it started."""

import fcntl
import os
import pty
import resource
import select
import signal
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path
from signal import SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGWINCH

from harness import COUNTS_EXACTLY, ROOT, SCRATCH, TALLY, build, load, main, run

ECHO = build("tests/measure/child/echo_signals.c")
ENDLESS = build("tests/measure/child/endless.c", "tally-bench")
WRAPPERS = [["stat"], ["record", "--heap"]] + [["stat", "--exact"]] * COUNTS_EXACTLY
PATIENCE = 60

# A runner may have started us with some of these ignored.
for each in SIGHUP, SIGINT, SIGQUIT, SIGTSTP:
    if signal.getsignal(each) == signal.SIG_IGN:
        signal.signal(each, signal.SIG_DFL)


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "gone"


def has_ended(pid):
    return state(pid) in ("gone", "Z", "X")


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def next_number(stream):
    """The next line that is a number. The stream is unbuffered, so that select sees all of it."""
    while select.select([stream], [], [], PATIENCE)[0] and (line := stream.readline()):
        if line.strip().isdigit():
            return int(line)
    raise AssertionError("no number came")


class Case(unittest.TestCase):
    def setUp(self):
        self.here = Path(tempfile.mkdtemp(dir=SCRATCH))
        self.temporary = Path(tempfile.mkdtemp(dir=SCRATCH))

    def start(self, *command, setup=lambda: os.setpgid(0, 0), **streams):
        """Starts a job in a process group of its own, as a shell would."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        job = subprocess.Popen([str(word) for word in command], bufsize=0, cwd=self.here, preexec_fn=setup,
                               env={**os.environ, "TMPDIR": str(self.temporary), "TERM": "xterm"},
                               **{**pipes, **streams})
        self.addCleanup(job.__exit__, None, None, None)
        self.addCleanup(lambda: job.poll() is None and os.killpg(job.pid, SIGKILL))
        return job

    def start_on_terminal(self, *command, **streams):
        def setup():
            os.setsid()
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        return self.start(*command, setup=setup, stdin=terminal, **dict.fromkeys(streams, terminal)), keyboard

    def named_pipe(self):
        os.mkfifo(self.here / "ids")
        stream = open(self.here / "ids", "r+b", buffering=0)
        self.addCleanup(stream.close)
        return stream

    def assert_died_cleanly(self, job, number, pids):
        self.assertEqual(job.wait(PATIENCE), -number)
        self.assertEqual([pid for pid in pids if not has_ended(pid)], [])
        self.assertEqual(list(self.temporary.iterdir()), [])


class Wrapped(Case):
    def assert_arrives_once(self, job, send, number):
        """tally handles one signal at a time, so a second copy would come before the SIGWINCH."""
        send(job.pid, number)
        self.assertEqual(next_number(job.stdout), number)
        job.send_signal(SIGWINCH)
        self.assertEqual(next_number(job.stdout), SIGWINCH)

    def test_a_signal_arrives_once_whether_it_is_sent_to_the_group_or_to_tally(self):
        for wrapper, mode in [(each, "-") for each in WRAPPERS] + [(["stat"], "group of its own")]:
            job = self.start(TALLY, *wrapper, "--", ECHO, mode)
            next_number(job.stdout)
            for number in SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1:
                self.assert_arrives_once(job, os.killpg, number)
                self.assert_arrives_once(job, os.kill, number)
            self.assertIn(b"time", job.communicate()[1])
            self.assertEqual(job.returncode, 0)

    def test_tally_reports_and_dies_of_the_commands_signal_without_a_core(self):
        def allow_cores():
            resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)
            os.setpgid(0, 0)

        for wrapper in WRAPPERS:
            for number in signal.SIGSEGV, SIGQUIT, signal.SIGPIPE, SIGKILL:
                job = self.start(TALLY, *wrapper, "--", "sh", "-c", f"ulimit -c 0; kill -{number:d} $$",
                                 setup=allow_cores)
                ending = os.waitid(os.P_PID, job.pid, os.WEXITED | os.WNOWAIT)
                self.assertEqual((ending.si_code, ending.si_status), (os.CLD_KILLED, number))
                self.assertIn(b"time", job.communicate()[1])
                self.assertEqual(list(self.temporary.iterdir()), [])
        run(TALLY, "stat", "--", "sh", "-c", "exit 130", status=130)

    def test_ctrl_c_stops_a_shells_loop(self):
        loop = f"for i in 1 2; do {TALLY} stat -- sh -c 'echo $$; exec sleep 60'; echo again; done"
        job, keyboard = self.start_on_terminal("bash", "-c", loop)
        next_number(job.stdout)
        os.write(keyboard, b"\3")
        self.assertEqual(job.wait(PATIENCE), -SIGINT)
        self.assertEqual(job.stdout.read(), b"")

    def test_an_interruption_ends_the_repeats_even_if_the_command_survives_it(self):
        job = self.start(TALLY, "stat", "--reps", 3, "--", ECHO)
        next_number(job.stdout)
        self.assert_arrives_once(job, os.killpg, SIGINT)
        self.assertEqual(job.communicate()[0], b"")
        self.assertEqual(job.returncode, -SIGINT)

    def test_ignored_signals_and_the_mask_are_inherited(self):
        def unusual():
            for number in SIGHUP, SIGINT, SIGCHLD:
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [SIGTERM, SIGUSR1])

        show = ["grep", "^Sig[BI]", "/proc/self/status"]
        for setup in None, unusual:
            native = run(*show, preexec_fn=setup).stdout
            self.assertEqual(run(TALLY, "stat", "--reps", 2, "--", *show, preexec_fn=setup).stdout, 2 * native)
            self.assertEqual(run(TALLY, "record", "--", *show, preexec_fn=setup).stdout, native)

    def test_the_job_stops_and_continues_as_one(self):
        job = self.start(TALLY, "stat", "--", ECHO)
        command = next_number(job.stdout)
        for stop, go_on in ((os.killpg, os.killpg), (os.kill, os.kill),
                            (lambda _, number: os.kill(command, number), os.killpg)):
            stop(job.pid, SIGTSTP)
            eventually(lambda: state(job.pid) == state(command) == "T")
            go_on(job.pid, SIGCONT)
            self.assert_arrives_once(job, os.kill, SIGUSR1)
        job.communicate()
        self.assertEqual(job.returncode, 0)


class Interrupted(Case):
    def test_benchmarks_give_no_verdict_and_leave_no_worker_or_baseline(self):
        for command in [TALLY, "bench", ENDLESS, "--save-baseline", "kept"], [TALLY, "ab", ENDLESS, ENDLESS]:
            for send, number in (os.killpg, SIGINT), (os.kill, SIGTERM), (os.kill, SIGHUP):
                job = self.start(*command, "--out", "out.json")
                worker = next_number(job.stderr)
                send(job.pid, number)
                self.assert_died_cleanly(job, number, [worker])
                self.assertEqual(job.stdout.read(), b"")
                self.assertEqual(list(self.here.rglob("*.json")), [])

    def test_a_benchmark_program_takes_its_worker_with_it(self):
        for send, number in (os.killpg, SIGINT), (os.kill, SIGTERM), (os.kill, SIGKILL):
            job = self.start(ENDLESS, "--out", "out.json")
            worker = next_number(job.stderr)
            send(job.pid, number)
            self.assertEqual(job.wait(PATIENCE), -number)
            eventually(lambda: has_ended(worker))
            self.assertEqual((job.stdout.read(), list(self.here.iterdir())), (b"", []))

    def test_commands_that_exit_with_0_on_an_interruption_give_no_verdict(self):
        ids = self.named_pipe()
        command = "trap 'exit 0' INT TERM; sh -c 'echo $$ >ids; exec sleep 60'"
        for send, number in (os.killpg, SIGINT), (os.kill, SIGTERM):
            job = self.start(TALLY, "ab", "--commands", command, command)
            sleeper = next_number(ids)
            send(job.pid, number)
            self.assert_died_cleanly(job, number, [sleeper])
            self.assertEqual(job.stdout.read(), b"")

    def test_a_build_ends_with_all_its_descendants(self):
        run("git", "init", self.here)
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty",
            "-m", "empty", cwd=self.here)
        ids = self.named_pipe()
        linger = f"sh -c 'echo $$ >{self.here}/ids; exec sleep 60'"
        orphaned = f"mkdir -p a/b; chmod 500 a; (setsid {linger} &); {linger}"
        for command, number in (orphaned, SIGTERM), (f"(trap '' HUP; {linger}) & {linger}", SIGHUP):
            job = self.start(TALLY, "ab", "--git", "HEAD..HEAD", "--build", command, "bench")
            descendants = next_number(ids), next_number(ids)
            job.send_signal(number)
            self.assert_died_cleanly(job, number, descendants)

    def test_the_compiler_ends(self):
        (self.here / "cc").write_text("echo $$; exec sleep 60")
        job = self.start("env", "CC=sh cc", TALLY, "bench", ROOT / "tests/measure/child/endless.c")
        compiler = next_number(job.stderr)
        job.terminate()
        self.assert_died_cleanly(job, SIGTERM, [compiler])

    def test_a_child_from_before_tally_was_executed_is_left_alone(self):
        job = self.start("sh", "-c", f"sleep 60 & echo $!; exec {TALLY} ab {ENDLESS} {ENDLESS}")
        bystander, worker = next_number(job.stdout), next_number(job.stderr)
        job.terminate()
        self.assert_died_cleanly(job, SIGTERM, [worker])
        self.assertFalse(has_ended(bystander))
        os.kill(bystander, SIGKILL)

    def test_top_ends_its_command_and_dies_of_the_signal(self):
        ids = self.named_pipe()
        job, keyboard = self.start_on_terminal(TALLY, "top", "--", "sh", "-c", "echo $$ >ids; exec sleep 60",
                                               stdout=True)
        command = next_number(ids)
        self.assertTrue(select.select([keyboard], [], [], PATIENCE)[0])
        job.terminate()
        self.assert_died_cleanly(job, SIGTERM, [command])


class ScratchFolders(Case):
    def test_one_goes_even_if_the_whole_job_is_killed(self):
        job = self.start(TALLY, "record", "--", ECHO)
        next_number(job.stdout)
        self.assertTrue(list(self.temporary.iterdir()))
        os.killpg(job.pid, SIGKILL)
        eventually(lambda: not list(self.temporary.iterdir()))

    def test_tmpdir_is_taken_as_it_is_written(self):
        self.temporary /= "100%%p %p $x"
        self.temporary.mkdir()
        program = build("tests/compatibility/profiled.c", "tally-heap")
        run(TALLY, "record", "--out", "run.json", "--", program, env={"TMPDIR": str(self.temporary)})
        self.assertIn("serve", [span["name"] for span in load("run.json")["spans"]])
        job, keyboard = self.start_on_terminal(TALLY, "top", "--", program, stdout=True)
        screen = b""
        while b"serve" not in screen:
            self.assertTrue(select.select([keyboard], [], [], PATIENCE)[0], screen)
            screen += os.read(keyboard, 65536)
            self.assertLess(len(screen), 20000, screen[-2000:])
        os.write(keyboard, b"q")
        self.assertEqual(job.wait(PATIENCE), 0)
        self.assertEqual(list(self.temporary.iterdir()), [])


main()
