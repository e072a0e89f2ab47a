"""Locks by annotation and by `tally record`, the examples, budgets, and ways of building."""

import json

from flows import Profile, SpanTest, pick, program, rows
from harness import BUILD, PREFIX, ROOT, SCRATCH, TALLY, build, flat, load, main, need, run

LOCKS = ROOT / "tests/runtime/flow/programs/locks.c"


def plain():
    """The program with no trace of tally."""
    path = SCRATCH / "plain"
    if not path.exists():
        run("gcc", "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-DTALLY_DISABLE",
            f"-I{ROOT}/tests", f"-I{PREFIX}/include", LOCKS, "-o", path)
    return path


def record(*command, status=0):
    done = run(TALLY, "record", "--locks", "--out", "locks.json", *command, status=status)
    return load("locks.json"), done


class Locks(SpanTest):
    def check_contention(self, saved, told):
        slept, waited, whole = json.loads(told)
        lock = rows(saved, "locks")["table_lock"]
        self.assertEqual(pick(lock, "acquired contended failed"), [10, 5, 5])
        self.assertTrue(0.99 * slept <= lock["wait"]["total"] <= 1.01 * waited, (lock, told))
        self.assertTrue(0.99 * slept <= lock["hold"]["total"] <= whole, (lock, told))
        return lock

    def check_kinds(self, saved):
        locks = rows(saved, "locks")
        self.assertEqual(locks["table_lock"]["hold"]["count"], 2)
        self.assertLess(locks["table_lock"]["hold"]["total"], 200e6)
        self.assertEqual(pick(locks["checked"], "acquired contended failed"), [1, 0, 1])
        self.assertEqual((locks["nested"]["acquired"], locks["nested"]["hold"]["count"]), (2, 1))
        self.assertEqual(pick(locks["config_lock"], "kind acquired shared failed"), ["rwlock", 3, 2, 1])
        self.assertEqual(len(locks), 5)
        return {name for name, lock in locks.items() if lock["acquired"] == 1000}.pop()

    def test_waits_match_the_waiters_own_clock_and_belong_to_its_span(self):
        p = Profile(program("locks.c"), "contention", TALLY_METRICS="off-cpu-time")
        lock = self.check_contention(p.run, p.done.stdout)
        self.assertEqual(p("lookup", "lock-wait")["total"], lock["wait"]["total"])
        self.assertTrue(0.9 * p.told[0] < p("lookup", "off-cpu-time")["total"] <= p("lookup")["total"])
        self.assertEqual(p.spans["lookup"]["slowest"][0]["waited_for"], "table_lock")

    def test_each_kind_of_lock_behaves_as_before_and_a_condition_wait_is_not_holding(self):
        self.assertEqual(self.check_kinds(Profile(program("locks.c"), "kinds").run), "bucket")

    def test_a_thread_can_be_cancelled_in_a_condition_wait(self):
        for saved in Profile(program("locks.c"), "cancelled").run, record(plain(), "cancelled")[0]:
            hold = rows(saved, "locks")["table_lock"]["hold"]
            self.assertTrue(hold["count"] == 1 and hold["total"] < 200e6, hold)

    def test_no_other_probe_is_a_cancellation_point_even_at_its_first_use(self):
        for case in "lock", "stamp", "queue", "task":
            for spans in "on", "off":
                run(program("cancel.c"), case, env={"TALLY_SPANS": spans})

    def test_a_condition_wait_adds_no_hold_while_recording_is_stopped(self):
        lock = rows(Profile(program("locks.c"), "waits_while_stopped").run, "locks")["table_lock"]
        self.assertEqual((lock["acquired"], lock["hold"]["count"]), (1, 1))

    def test_a_robust_mutex_that_is_beyond_recovery_says_so_every_time(self):
        for saved in Profile(program("locks.c"), "beyond_recovery").run, record(plain(), "beyond_recovery")[0]:
            self.assertEqual([sum(lock.get(key, 0) for lock in saved["locks"]) for key in ("acquired", "failed")], [2, 3])

    def test_a_wait_that_never_ends_is_reported_in_every_format(self):
        saved, done = record(plain(), "stuck")
        lock = rows(saved, "locks")["table_lock"]
        self.assertTrue(lock["waiting"] == 1 and lock["longest_waiting"] >= 250e6, lock)
        for form in "text", "markdown", "html":
            self.assertIn("is stuck: 1 thread is still waiting", flat(run(TALLY, "report", "locks.json", "--format", form).stdout))
        self.assertNotIn("waiting", rows(record(plain(), "contention")[0], "locks")["table_lock"])

    def test_many_locks_are_counted_under_valgrind_which_cannot_grow_a_journal(self):
        need("valgrind")
        source = SCRATCH / "many.c"
        source.write_text("#include <tally/flow.h>\nstatic pthread_mutex_t many[200];\nint main(void) {\n"
                          "for (int i = 0; i < 200; i++) tally_mutex_lock(many + i), tally_mutex_unlock(many + i); }")
        saved = Profile("valgrind", "-q", "--tool=none", build(source), TALLY_BASELINE="0").run
        self.assertEqual(rows(saved, "locks")["many"]["acquired"], 200)

    def test_the_hooks_add_nothing_to_the_heap(self):
        self.assertEqual(record("--heap", "true")[0]["heap"]["allocs"], 0)

    def test_an_unmodified_program_gives_the_same_figures(self):
        saved, done = record(plain(), "contention")
        self.check_contention(saved, done.stdout)
        self.assertIn("The lock that costs most is 'table_lock'", flat(done.stderr))
        name = self.check_kinds(record("--heap", "--cpu", plain(), "kinds")[0])
        self.assertRegex(name, r"^use_on_heap \(locks.c:\d+\)$")

    def test_an_annotated_program_is_not_counted_twice_under_record(self):
        archive = SCRATCH / "with-archive"
        run("gcc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT}/tests", f"-I{PREFIX}/include", LOCKS,
            PREFIX / "lib/libtally.a", "-o", archive)
        for built in program("locks.c"), archive:
            saved, _ = record(built, "storm")
            self.assertEqual(rows(saved, "locks")["table_lock"]["acquired"], 24000)
            self.assertEqual(rows(saved, "tasks")["passed"]["done"], 12000)

    def test_processes_are_added_up_even_if_they_skip_their_exit_handlers(self):
        saved, _ = record("sh", "-c", f"{plain()} abrupt_end; {plain()} abrupt_end", status=3)
        self.assertEqual(rows(saved, "locks")["table_lock"]["acquired"], 2)

    def test_a_static_program_has_annotations_but_record_says_why_it_sees_nothing(self):
        run("gcc", "-static", "-xc", "-", "-o", "static", input="int main(void) { return 0; }")
        self.assertIn("static", " ".join(record("./static")[0]["warnings"]))
        self.check_kinds(Profile(program("locks.c", static=True), "kinds").run)


class Stack(SpanTest):
    def test_probes_and_hooks_take_at_most_a_kibibyte_of_the_threads_stack(self):
        source = "tests/runtime/flow/programs/stack.c"
        probed = build(source, flags=["-Wl,-z,now"])
        hooked = build(source, flags=["-Wl,-z,now", "-DTALLY_DISABLE", "-w"])
        for command, metrics in (([probed], "time"), ([probed], "time,cpu-time,page-faults"),
                                 ([TALLY, "record", "--locks", hooked], "time")):
            used = [int(word) for word in run(*command, env={"TALLY_METRICS": metrics}).stdout.split()]
            self.assertLessEqual(max(used), 1024, (command, metrics, used))


class Examples(SpanTest):
    def test_the_report_finds_the_pipelines_bottleneck_and_not_its_echo(self):
        p = Profile(BUILD / "examples/pipeline/pipeline", "1000")
        text = flat(run(TALLY, "report", p.path).stdout)
        self.assertIn("Bottleneck: queue 'parsed' is often full", text)
        self.assertIn("The lock that costs most is 'cache_lock'", text)
        self.assertNotIn("Bottleneck: queue 'raw'", text)
        self.assertEqual(pick(rows(p.run, "queues")["parsed"], "sent received max_depth"), [1000, 1000, 32])
        self.assertGreater(rows(p.run, "locks")["cache_lock"]["hold"]["min"], 299000)

    def test_the_report_finds_the_servers_growing_queue(self):
        server = BUILD / "examples/server/server"
        if not server.exists():
            self.skipTest("libuv is not installed")
        p = Profile(server, "600")
        self.assertRegex(flat(run(TALLY, "report", p.path).stdout), "Bottleneck: queue 'thread pool' (kept|is)")
        task, queues = rows(p.run, "tasks")["request"], rows(p.run, "queues")
        self.assertEqual(pick(task, "done open resumes migrations"), [600, 0, 1800, 1200])
        self.assertEqual((queues["socket in"]["bytes"], p.calls()["request/handle/query"]), (600, 600))
        self.assertGreater(task["waiting"]["total"], 0.95 * queues["thread pool"]["wait"]["total"])

    def test_budgets_and_comparisons_cover_locks_queues_and_tasks(self):
        p = Profile(BUILD / "examples/pipeline/pipeline", "200")
        for rule, status in (
            ("cache_lock hold.p50 <= 100us", 1), ("cache_lock hold.p50 <= 10s", 0),
            ("parsed max-depth <= 4", 1), ("parsed dropped <= 0", 0),
            ("record latency.p99 <= 1us", 1), ("record open <= 0", 0),
        ):
            (SCRATCH / "budgets").write_text(rule + "\n")
            run(TALLY, "check", p.path, "--budgets", "budgets", status=status)
        compared = json.loads(run(TALLY, "compare", p.path, p.path, "--format", "json").stdout)
        seen = {(row["name"], row["metric"]) for row in compared["rows"]}
        self.assertLessEqual({("cache_lock", "wait"), ("parsed", "max-depth"), ("record", "latency")}, seen)


class Builds(SpanTest):
    def test_the_header_is_strict_c_and_cxx_whether_or_not_it_is_disabled(self):
        need("clang")
        source = """#include <tally/flow.h>
            void f(pthread_mutex_t *m) {
                tally_task t = tally_task_start("t"); TALLY_TASK_RUN(t);
                tally_queue *q = tally_queue_open("q", 1); tally_queue_send(q, 1);
                tally_mutex_lock_as(m, "m"); tally_mutex_unlock(m); tally_slot_setf("s", "%d", 1);
            }\n"""
        for cc in ("gcc", "-xc", "-std=c11"), ("clang", "-xc", "-std=c99"), ("g++", "-xc++"), ("clang++", "-xc++"):
            for define in "-DENABLED", "-DTALLY_DISABLE":
                run(*cc, define, "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{PREFIX}/include",
                    "-fsyntax-only", "-", input=source)

    def test_threads_and_snapshots_are_clean_under_thread_sanitizer(self):
        need("clang")
        tree = BUILD / "flow-tsan"
        run("cmake", "-S", ROOT, "-B", tree, "-DCMAKE_C_COMPILER=clang", "-DTALLY_CLI=OFF",
            "-DBUILD_TESTING=OFF", "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=-fsanitize=thread")
        run("cmake", "--build", tree, "-j2", "--target", "tally_static", timeout=350)
        run("clang", "-fsanitize=thread", "-D_GNU_SOURCE", f"-I{ROOT}/tests", f"-I{ROOT}/include", LOCKS,
            tree / "lib/libtally.a", "-o", "raced")
        for variables in {"TALLY_INTERVAL": "0.02"}, {"TALLY_TIMELINE": "1000", "TALLY_METRICS": "cpu-time"}:
            p = Profile("setarch", "-R", SCRATCH / "raced", "storm", **variables)
            self.assertEqual(p.done.stderr, "")
            self.assertEqual(pick(rows(p.run, "queues")["passing"], "sent received depth"), [12000, 12000, 0])
            self.assertEqual(rows(p.run, "gauges")["sum"]["value"], 12000)


main()
