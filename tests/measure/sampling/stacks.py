"""The stacks that are sampled from outside, against what the programs measure of themselves."""

import os
import time
import unittest
from pathlib import Path

from harness import ROOT, SCRATCH, flat, load, main, need, run
from sampled import PROGRAMS, TALLY, each_user, may_sample_kernel, ms, names, new_file, record, scenes, started, under


class Stacks(unittest.TestCase):
    def assert_called_from(self, cpu, function, callers):
        stacks = [stack for stack in cpu["stacks"] if names(stack)[:1] == [function]]
        whole = [stack for stack in stacks if names(stack)[1:] == callers and not stack.get("truncated")]
        self.assertGreater(ms(whole), 0.8 * ms(stacks), [names(stack) for stack in cpu["stacks"]])

    @each_user
    def test_the_kernels_time_is_placed_or_has_a_row_and_all_adds_up(self, user):
        result = record(user, ["--cpu"], scenes(), "both_sides")
        cpu, truth = result["cpu"], result["truth"]
        self.assertEqual(cpu["time"], sum(stack["time"] for stack in cpu["stacks"]))
        self.assertAlmostEqual(cpu["time"] / result["totals"]["cpu-time"], 1, delta=0.15)
        self.assertAlmostEqual(ms(under(cpu, "in_user")) / truth["in_user"], 1, delta=0.4)
        if may_sample_kernel(user):
            in_kernel = [stack for stack in under(cpu, "in_kernel") if stack["frames"][0]["module"] == "[kernel]"]
        else:
            in_kernel = under(cpu, "[kernel]")
            self.assertRegex(" ".join(result["warnings"]), "perf_event_paranoid=1.*--cpu-timer")
        self.assertAlmostEqual(ms(in_kernel) / truth["in_kernel"], 1, delta=0.4)

    @each_user
    def test_static_and_musl_programs_have_whole_stacks(self, user):
        need("musl-gcc")
        for program in (scenes("-static"), scenes(cc="musl-gcc")):
            self.assert_called_from(record(user, ["--cpu"], program, "in_user")["cpu"], "spin", ["in_user", "main"])

    @each_user
    def test_a_stack_leads_out_of_a_signal_handler(self, user):
        stacks = under(record(user, ["--cpu"], scenes(), "signalled")["cpu"], "on_signal")
        self.assertGreater(ms(stack for stack in stacks if names(stack)[-2:] == ["signalled", "main"]), 0.8 * ms(stacks))

    @each_user
    def test_a_stack_that_is_larger_than_the_copy_is_whole_while_it_lasts(self, user):
        out = new_file()
        with started(user, TALLY, "record", "--cpu", "--interval=50ms", "--out", out, scenes(), "deep") as tally:
            while tally.poll() is None and not (out.exists() and ms(under(load(out)["cpu"], "spin")) > 20):
                time.sleep(0.02)
            self.assert_called_from(load(out)["cpu"], "spin", ["in_user", "descend", "descend", "main"])
            self.assertTrue(any(stack.get("recursive") for stack in under(load(out)["cpu"], "spin")))
            tally.communicate("")

    @each_user
    def test_nothing_is_loaded_into_the_program_so_a_strict_sandbox_survives(self, user):
        self.assert_called_from(record(user, ["--cpu"], scenes(), "sandboxed")["cpu"], "sandboxed", ["main"])
        plain = "cat /proc/self/maps | grep -c tally/; ls /proc/self/fd; grep Sig[BIC] /proc/self/status; ulimit -n"
        self.assertEqual(run(TALLY, "record", "--cpu", "--wall", "sh", "-c", plain, **user).stdout,
                         run("sh", "-c", plain, **user).stdout)

    @each_user
    def test_a_daemon_is_followed_through_a_change_of_user(self, user):
        result = record(user, ["--cpu"], scenes(), "daemon")
        self.assert_called_from(result["cpu"], "spin", ["in_user", "as_daemon", "main"])
        self.assertGreater(result["totals"]["cpu-time"], 50e6)

    @each_user
    def test_a_process_that_is_merely_left_behind_is_not_waited_for(self, user):
        out = new_file()
        with started(user, TALLY, "record", "--cpu", "--out", out, "sh", "-c", "exec 3<&0; cat <&3 &") as tally:
            self.assertEqual(tally.wait(), 0)
            self.assertIn("outlived the command", " ".join(load(out)["warnings"]))

    @each_user
    def test_go_has_names_and_whole_stacks_even_when_stripped(self, user):
        need("go")
        if not (SCRATCH / "work").exists():
            run("go", "build", "-ldflags=-s -w", "-o", "work", PROGRAMS / "work.go",
                env={"GOCACHE": str(SCRATCH / "cache"), "GOPROXY": "off", "GOFLAGS": ""})
        result = record(user, ["--cpu", "--wall"], "./work")
        self.assertIn(["syscall.Nanosleep", "main.nap", "main.main", "runtime.main", "runtime.goexit"],
                      [names(stack)[-5:] for stack in result["wall"]["stacks"] if stack.get("call") == "nanosleep"])
        self.assertRegex(run(TALLY, "report", result["path"], "--format=folded").stdout,
                         r"(?m)^runtime\.goexit;main\.main\S*;main\.work;main\.\(\*worker\)\.count \d+$")

    @each_user
    def test_generated_code_is_named_by_its_perf_map(self, user):
        result = record(user, ["--cpu"], scenes(), "generated", "with a map")
        Path(f"/tmp/perf-{result['truth']['pid']:.0f}.map").unlink()
        self.assert_called_from(result["cpu"], "JS:*count down.js:1:2", ["generated", "main"])
        self.assertIn("\nJS:*count down.js:1:2 ", result["text"])
        self.assertIn("perf-PID.map", flat(record(user, ["--cpu"], scenes(), "generated")["text"]))

    @each_user
    def test_a_stack_that_cannot_be_followed_is_marked(self, user):
        blind = scenes("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fomit-frame-pointer")
        cpu = record(user, ["--cpu"], blind, "signalled")["cpu"]
        self.assertTrue(under(cpu, "spin"))
        for stack in under(cpu, "spin"):
            self.assertEqual(stack.get("truncated", False), names(stack)[-1] != "main", names(stack))


class Waits(unittest.TestCase):
    CALLS = {"on_condition": "futex", "on_socket": "read (socket)", "on_child": "wait4", "in_naps": "poll"}

    @each_user
    def test_each_wait_has_its_time_its_call_and_its_stack(self, user):
        for program in (scenes(), scenes("-O0")):
            result = record(user, ["--wall"], program, "waits")
            for function, call in self.CALLS.items():
                stacks = under(result["wall"], function)
                longest = max((stack for stack in stacks if stack.get("state") == "blocked"), key=lambda s: s["time"])
                self.assertEqual((longest["call"].replace("ppoll", "poll"), names(longest)[-3:]),
                                 (call, [function, "waits", "main"]))
                # Time that a busy machine keeps the thread waiting for a processor may lie in another stack.
                elsewhere = ms(stack for stack in result["wall"]["stacks"]
                               if stack.get("state") == "runnable" and stack not in stacks)
                self.assertLess(ms(stacks), 1.15 * result["truth"][function])
                self.assertGreater(ms(stacks) + min(elsewhere, ms(stacks)), 0.85 * result["truth"][function])

    @each_user
    def test_a_threads_time_adds_up_and_an_idle_pool_is_set_apart(self, user):
        result = record(user, ["--wall"], scenes(), "waits")
        wall = result["wall"]
        first = [thread["tid"] for thread in wall["slicing"]["threads"]].index(wall["slicing"]["threads"][0]["pid"])
        slices = [stack["slices"][i:i + 3] for stack in wall["stacks"] for i in range(0, len(stack["slices"]), 3)]
        lived = sum(ns for thread, _, ns in slices if thread == first)
        self.assertTrue(sum(result["truth"].values()) * 1e6 <= lived <= 1.01 * wall["slicing"]["duration"])
        busy, idle = result["text"].split("idle threads wait in")
        self.assertRegex(busy, r"on_condition \(scenes.c:\d+\) .* futex, by pthread_cond_timedwait")
        self.assertRegex(idle, r"idle_worker \(scenes.c:\d+\) ")
        self.assertRegex(run(TALLY, "report", result["path"], "--of=wall", "--format=folded").stdout,
                         r"(?m)^main;waits;on_socket;.*;\(blocked in read \(socket\)\) \d+$")

    @each_user
    def test_waiting_for_a_processor_is_told_from_running(self, user):
        cpu = str(min(os.sched_getaffinity(0)))
        result = record(user, ["--wall"], "taskset", "-c", cpu, "sh", "-c", f"{scenes()} in_user & " * 3 + "wait")
        stacks = under(result["wall"], "in_user")
        self.assertGreater(ms(stack for stack in stacks if stack.get("state") == "runnable"), 60)
        self.assertAlmostEqual(ms(stack for stack in stacks if "state" not in stack) / 180, 1, delta=0.4)


class PluginsAtOnePath(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        programs, gcc = ROOT / "tests/measure/record/programs", ("gcc", "-O2", "-g", "-D_GNU_SOURCE")
        run(*gcc, programs / "loader.c", "-o", "loader")
        for name, room in ("old", 8), ("new", 72):
            run(*gcc, "-shared", "-fPIC", f"-DNAME={name}", f"-DROOM={room}", "-DTURNS=100000000",
                programs / "plugin.c", "-o", f"{name}.so")

    def record(self, user, orders):
        (SCRATCH / "hot.so").unlink(missing_ok=True)
        return record(user, ["--cpu"], SCRATCH / "loader", "obeys", *orders.split())

    @each_user
    def test_each_build_that_was_opened_in_time_keeps_its_names(self, user):
        for ending in "delete run", "run":
            cpu = self.record(user, f"old.so wait {ending} new.so wait {ending}")["cpu"]
            for function in "old", "new":
                self.assertIn([function, "enter", "obeys", "main"], map(names, under(cpu, function)))

    @each_user
    def test_a_build_that_was_missed_is_not_given_anothers_names(self, user):
        for orders in ("old.so wait run delete stop-tally new.so delete run",
                       "old.so wait run stop-tally new.so delete run",
                       "stop-tally new.so run delete old.so"):
            result = self.record(user, f"{orders} resume-tally")
            if not under(result["cpu"], "new"):  # tally may be slow to stop, and open it after all
                found = [name for stack in result["cpu"]["stacks"] for name in names(stack)]
                self.assertRegex(" ".join(found), r"hot\.so\+0x", orders)
                self.assertIn("replaced or removed while it ran", " ".join(result["warnings"]))


main()
