"""When and where a profile is reported, whatever its host does."""

import contextlib
import json
import os
import signal
import stat
import subprocess
import time
from pathlib import Path

from harness import SCRATCH, TALLY, build, load, main, run
from spans import Profile, SpanTest, by_path, fresh_path, program

HOST = program("host.c")


@contextlib.contextmanager
def running(case, stderr=subprocess.PIPE, **variables):
    def usual_signals():
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGUSR1:
            signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(
        [HOST, case], env={**os.environ, **variables}, cwd=SCRATCH, preexec_fn=usual_signals,
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, text=True,
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def calls_in(path):
    return {key: span["calls"] for key, span in by_path(load(path)["spans"]).items()}


class AtExit(SpanTest):
    def test_a_dash_saves_the_run_on_stdout(self):
        out = run(build("tests/hardening/host.c"), env={"TALLY_OUT": "-"}).stdout
        self.assertEqual(json.loads(out.replace("finished\n", ""))["spans"][1]["calls"], 6)
        self.assertFalse((SCRATCH / "-").exists())

    def test_a_table_goes_to_stderr_with_no_set_up(self):
        done = run(HOST, "simple")
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"calls +total +share +self +mean +p50 +p99 +max\nsimple +1 ")
        self.assertRegex(done.stderr, r"CPU baseline: serial [\d.]+ .s ± .*, parallel ")

    def test_a_saved_run_is_silent_and_ignores_a_later_chdir(self):
        done = run(HOST, "simple", env={"TALLY_OUT": "relative-%p.json"})
        (path,) = SCRATCH.glob("relative-*.json")
        self.assertEqual(path.name, f"relative-{load(path)['program']['pid']}.json")
        self.assertEqual(done.stderr, "")

    def test_a_process_without_spans_is_left_alone(self):
        path = fresh_path()
        for variables in {}, {"TALLY_OUT": str(path), "TALLY_INTERVAL": "1", "TALLY_BASELINE": "1"}:
            self.assertEqual(run(HOST, "no_spans", env=variables).stderr, "")
        self.assertFalse(path.exists())

    def test_no_thread_is_started_unless_asked(self):
        run(HOST, "one_thread")

    def test_the_command_ignores_the_variables(self):
        p = Profile(HOST, "simple")
        before = p.path.read_bytes()
        done = run(TALLY, "report", p.path, env={"TALLY_OUT": str(p.path), "TALLY_SAMPLE": "bad"})
        self.assertEqual((p.path.read_bytes(), done.stderr), (before, ""))

    def test_an_unwritable_path_is_reported_at_the_start_and_the_table_still_comes(self):
        with running("idle", TALLY_OUT="missing/run.json") as process:
            self.assertIn("missing/run.json", process.stderr.readline())
            process.stdin.close()
            self.assertRegex(process.stderr.read(), r"\nspan +1 ")
            self.assertEqual(process.wait(), 0)

    def test_a_full_disk_still_gives_the_table(self):
        text = run(HOST, "simple", env={"TALLY_OUT": "/dev/full"}).stderr
        self.assertRegex(text, r"(?s)No space.*\nsimple +1 ")

    def test_bad_values_are_named_and_the_program_carries_on(self):
        for name, value in {
            "SAMPLE": "0", "INTERVAL": "soon", "SIGNAL": "KILL", "BASELINE": "yes",
            "METRICS": "tiem", "REPORT": "--sort size", "SPANS": "maybe",
        }.items():
            text = run(HOST, "simple", env={f"TALLY_{name}": value}).stderr
            self.assertRegex(text, rf"(?s)^tally: TALLY_{name}.*\nsimple +1 ")

    def test_forked_children_neither_share_a_file_nor_repeat_earlier_spans(self):
        p = Profile(HOST, "forks", TALLY_METRICS="task-clock,cpu-time")
        self.assertEqual(p.calls(), {"all": 1, "all/before": 1, "all/after": 1})
        files = list(SCRATCH.glob(p.path.name + ".*"))
        self.assertCountEqual(map(calls_in, files), [{"child": n} for n in (1, 2, 3)])
        self.assertFalse([path for path in files if "not open" in path.read_text()])

    def test_a_child_that_execs_leaves_its_parents_file_alone(self):
        p = Profile(HOST, "execs")
        self.assertEqual(p.calls(), {"parent": 1})
        self.assertEqual([*map(calls_in, SCRATCH.glob(p.path.name + ".*"))], [{"simple": 1}])

    def test_spans_before_and_after_main_are_counted(self):
        for host in HOST, program("host.c", static=True):
            p = Profile(host, "simple", OUTSIDE_MAIN="1")
            self.assertEqual(p.calls(), {"constructor": 1, "simple": 1, "destructor": 1})

    def test_exit_from_any_thread_reports_the_open_spans_of_all(self):
        p = Profile(HOST, "exit_from_thread", status=3)
        self.assertEqual(p.unfinished(), {"waiting": 1, "leaving": 1})
        self.assertGreater(p("waiting")["total"], 19e6)

    def test_our_thread_does_not_keep_the_process_alive(self):
        p = Profile(HOST, "main_thread_exits", TALLY_INTERVAL="600")
        self.assertEqual(p.calls(), {"span": 1})

    def test_running_out_of_memory_loses_spans_and_says_so(self):
        p = Profile(HOST, "out_of_memory")
        self.assertEqual(p.calls()["first"], 2)
        self.assertIn("memory ran out", p.warnings)

    def test_a_fibre_whose_stack_is_freed_does_no_harm(self):
        p = Profile(HOST, "abandoned_fibre")
        self.assertEqual(p.unfinished(), {"scheduler/fibre": 1})


class OnSignals(SpanTest):
    def test_a_server_reports_and_then_dies_as_it_would_have(self):
        for number in signal.SIGINT, signal.SIGTERM:
            with running("server") as process:
                process.send_signal(number)
                self.assertRegex(process.stderr.read(), r"serve \(1 unfinished\) +1 .*\n  request")
                self.assertEqual(process.wait(), -number)

    def test_a_stderr_that_nobody_reads_does_not_stop_it_dying(self):
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        with contextlib.suppress(BlockingIOError):
            while os.write(writer, bytes(4096)):
                continue
        os.set_blocking(writer, True)
        with running("server", stderr=writer) as process:
            process.terminate()
            self.assertEqual(process.wait(30), -signal.SIGTERM)
        os.close(reader)
        os.close(writer)

    def test_the_hosts_handler_decides_even_if_it_calls_ours(self):
        for case in "own_handler", "chained_handler":
            with running(case) as process:
                process.terminate()
                self.assertEqual(process.stderr.read().count("\nclean exit"), 1)
                self.assertEqual(process.wait(), 0)

    def test_a_named_signal_gives_a_report_and_the_program_carries_on(self):
        path = fresh_path()
        with running("server", TALLY_SIGNAL="usr1", TALLY_OUT=str(path)) as process:
            for _ in range(3):
                process.send_signal(signal.SIGUSR1)
                wait_until(path.exists)
                self.assertEqual([*calls_in(path)], ["serve", "serve/request"])
                path.unlink()
            self.assertIsNone(process.poll())

    def test_spans_in_a_signal_handler_leave_the_others_exact(self):
        p = Profile(HOST, "spans_in_handlers")
        self.assertEqual((p.calls()["all/work"], p("all/work")["count"]), (p.told, p.told))
        self.assertEqual(p.unfinished(), {})

    def test_resets_amid_spans_in_signal_handlers_do_no_harm(self):
        self.assertIn("last", Profile(HOST, "resets_amid_handlers").spans.popitem()[0])


class InTheBackground(SpanTest):
    def test_a_kill_leaves_the_last_whole_snapshot(self):
        path = fresh_path()
        with running("server", TALLY_INTERVAL="5ms", TALLY_OUT=str(path)):
            wait_until(path.exists)
            first = calls_in(path)["serve/request"]
            wait_until(lambda: calls_in(path)["serve/request"] > first)
        self.assertGreater(calls_in(path)["serve/request"], first)
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)

    def test_the_baseline_runs_at_the_start_and_exit_or_never(self):
        baseline = Profile(HOST, "simple").run["cpu_baseline"]
        self.assertEqual([baseline[probe]["count"] for probe in ("serial", "parallel")], [2, 2])
        self.assertGreater(baseline["serial"]["min"], 50000 * 4 / 7)  # 4 cycles a round at 7 GHz
        self.assertNotIn("cpu_baseline", Profile(HOST, "simple", TALLY_BASELINE="0").run)

    def test_the_baseline_thread_is_named_blocks_signals_and_is_in_no_other_figure(self):
        path = fresh_path()
        variables = {"TALLY_BASELINE": "1", "TALLY_INTERVAL": "0.02", "TALLY_OUT": str(path)}
        with running("idle", **variables) as process:
            wait_until(lambda: path.exists() and load(path)["cpu_baseline"]["serial"]["count"] > 3)
            tasks = Path(f"/proc/{process.pid}/task").iterdir()
            (task,) = (task for task in tasks if task.name != str(process.pid))
            lines = (task / "status").read_text().splitlines()
            status = dict(line.split(":\t", 1) for line in lines if ":\t" in line)
            self.assertEqual(status["Name"], "tally-baseline")
            for number in signal.SIGINT, signal.SIGTERM, signal.SIGALRM, signal.SIGCHLD:
                self.assertTrue(int(status["SigBlk"], 16) >> number - 1 & 1)
            process.stdin.close()
            self.assertEqual(process.wait(10), 0)
        self.assertEqual([thread["name"] for thread in load(path)["threads"]], ["host"])


main()
