"""A program under `tally record` gives the output and the status that it gives alone."""

import unittest

from harness import TALLY, main, need, run
from hosted import EVERY_MODE, SERVED, acquired, allocated, service, service_with_spans, spans
from recorded import record

MODES = [["--heap"], ["--locks"], EVERY_MODE]

PROGRAMS = {
    "a pipeline that breaks": ["sh", "-c", "seq 99999 | sort -rn | head -2; seq 99999 | head -1; exit 6"],
    "a shell's traps": ["bash", "-c", "trap 'echo caught' TERM; kill $$; trap - TERM; trap; (kill -INT $BASHPID); echo $?"],
    "a shell's descriptors": ["bash", "-c", "exec 5</dev/null; ls /proc/self/fd; ls /proc/$$/fd; true"],
    "an interpreter's own handlers": ["python3", "-Sc", "import signal as s; print([s.getsignal(n) for n in (2, 15, 17)])"],
    "forks among threads": ["python3", "-W", "ignore", "-Sc", "import os, threading as t\n"
                            "def f():\n for _ in range(5):\n  p = os.fork() or os._exit(3)\n  assert os.waitpid(p, 0)[1] == 768\n"
                            "h = [t.Thread(target=f) for _ in range(3)]; [x.start() for x in h]; [x.join() for x in h]"],
    "stopped and continued children": ["perl", "-MPOSIX", "-e", "$p = fork or do { kill STOP => $$; exit 4 }; waitpid $p, WUNTRACED;"
                                       "print ${^CHILD_ERROR_NATIVE}; kill CONT => $p; wait; print ' ', $?, ' ', wait, ' ', $!+0"],
    "a script with no #! line": ["sh", "-c", "echo 'echo $0 $1' >bare; chmod +x bare; env ./bare word; env ./absent 2>&1"],
    "parallel jobs": ["sh", "-c", "seq 12 | xargs -P3 -n2 expr 1 + 2>/dev/null | wc -l"],
}


class Unharmed(unittest.TestCase):
    def assert_same(self, command, modes=MODES):
        alone = run(*command, status=None)
        for mode in modes:
            with self.subTest(mode=mode):
                done = run(TALLY, "record", *mode, "--", *command, status=alone.returncode, timeout=60)
                self.assertEqual(done.stdout, alone.stdout)
                self.assertTrue(done.stderr.startswith(alone.stderr), done.stderr)
                self.assertNotIn("Sanitizer:", done.stderr)

    def test_real_programs(self):
        for name, command in PROGRAMS.items():
            with self.subTest(name):
                need(command[0])
                self.assert_same(command, [["--locks"], EVERY_MODE])

    def test_locks_and_the_heap_need_no_signal_handler(self):
        self.assert_same([service(), "serve", "handlers"], [["--locks", "--heap"]])

    def test_sanitized_programs(self):
        for sanitizer in "address", "thread", "leak":
            with self.subTest(sanitizer):
                self.assert_same(["setarch", "-R", service(f"-fsanitize={sanitizer}"), "thread", "serve", "thread", "worker"])

    def test_a_sandbox_that_forbids_opening_files_loses_nothing(self):
        result = record(EVERY_MODE, service_with_spans(), "no-open", "serve", "worker", "fork", "burn", "serve")
        self.assertEqual([acquired(result)["ledger"], allocated(result), spans(result)], [3 * SERVED, 3 * SERVED, 3])
        record(EVERY_MODE, service(), "no-open", "thread")

    def test_a_limit_on_file_size_never_kills(self):
        result = record(EVERY_MODE, service_with_spans(), "no-files", "serve", "worker")
        self.assertEqual([acquired(result)["ledger"], allocated(result), spans(result)], [2 * SERVED, 2 * SERVED, 2])
        for program in service(), service_with_spans():
            result = record(EVERY_MODE, service(), "no-files", "exec", program, "serve", "worker")
            self.assertIn("ulimit -f", " ".join(result["warnings"]))
            for mode in [], *MODES:
                run("sh", "-c", 'ulimit -f 0; exec "$@"', "sh", TALLY, "record", *mode, program, "serve", "worker")


main()
