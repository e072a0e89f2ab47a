"""Spans under each compiler, language and way of linking."""

import sys

from harness import PREFIX, ROOT, SCRATCH, build, main, need, run
from spans import Profile, SpanTest, program

API = "tests/runtime/span/programs/api.c"
ARCHIVE = PREFIX / "lib/libtally.a"
INCLUDE = f"-I{PREFIX / 'include'}"
STRICT = "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"
COMPILERS = ("gcc", "-std=c11"), ("clang", "-std=c99"), ("g++", "-xc++"), ("clang++", "-xc++")


class Languages(SpanTest):
    def test_the_api_works_from_c_and_cxx_with_gcc_and_clang(self):
        need("clang")
        for cc, language in COMPILERS:
            for level in "-O0", "-O3":
                with self.subTest(cc=cc, level=level):
                    p = Profile(build(API, cc=cc, flags=(language, level, *STRICT)))
                    expected = {"work": 4, "work/same line": 4, "work/same line/named": 4}
                    expected["work/same line/jumped over"] = 2 if cc == "gcc" else 4
                    self.assertEqual((p.calls(), p.unfinished()), (expected, {}))

    def test_disabled_spans_leave_no_instruction_and_need_no_library(self):
        need("clang")
        for cc, language in COMPILERS:
            command = cc, language, "-O2", *STRICT, INCLUDE, ROOT / API
            disabled, plain = (
                run(*command, "-S", "-o-", flag).stdout for flag in ("-DTALLY_DISABLE", "-DPLAIN")
            )
            code = [
                [line for line in text.splitlines() if line[:1] == "\t" and line[1] not in ".#"]
                for text in (disabled, plain)
            ]
            self.assertEqual(*code)
            run(*command, "-O0", "-DTALLY_DISABLE", "-o", "disabled")
            self.assertEqual(run(SCRATCH / "disabled").stderr, "")

    def test_a_name_that_is_not_a_literal_does_not_compile(self):
        source = "#include <tally/span.h>\nvoid f(const char *name) { TALLY_SPAN(%s); }"
        for name, status in ('"name"', 0), ("name", 1):
            run("gcc", INCLUDE, "-fsyntax-only", "-xc", "-", input=source % name, status=status)

    def test_exceptions_end_spans_properly(self):
        p = Profile(program("throws.cpp"))
        self.assertEqual(p.calls(), {"attempt": 4, "attempt/checked": 6, "caught": 2})
        self.assertEqual(p.unfinished(), {})


class InstrumentedFunctions(SpanTest):
    def profile(self, cc="gcc", flags=(), **variables):
        built = program("automatic.c", cc=cc, flags=("-finstrument-functions", *flags))
        return Profile(built, **variables)

    def test_static_functions_are_named(self):
        need("clang")
        for cc in "gcc", "clang":
            p = self.profile(cc)
            deep = {"main/dive": 1023, "main/dive/(deeper spans)": 977}
            fibonacci = {"main/fibonacci": 177, "main/fibonacci/helper_add": 88}
            self.assertEqual((p.calls(), p.unfinished()), ({"main": 1, **deep, **fibonacci}, {}))

    def test_a_filter_focuses_or_skips(self):
        self.assertEqual(self.profile(TALLY_FUNCTIONS="fib*").calls(), {"fibonacci": 177})
        p = self.profile(TALLY_FUNCTIONS="-fib*,-d?ve")
        self.assertEqual(p.calls(), {"main": 1, "main/helper_add": 88})

    def test_stripped_functions_show_their_module_and_offset(self):
        self.assertRegex(next(iter(self.profile(flags=("-s",)).spans)), r"^automatic\+0x[0-9a-f]+$")

    def test_cxx_names_are_demangled(self):
        built = program("throws.cpp", flags=("-finstrument-functions",))
        p = Profile(built, TALLY_FUNCTIONS="*shop::*")
        self.assertEqual(p.calls()["attempt/int shop::checked<int>(int)/checked"], 4)

    def test_exceptions_leave_the_same_tree_with_clang_as_with_gcc(self):
        need("clang++")
        for level in "-O0", "-O2":
            gcc, clang = (Profile(program("unwinds.cpp", cc=cc, flags=("-finstrument-functions", level)))
                          for cc in ("g++", "clang++"))
            self.assertEqual((clang.calls(), gcc.unfinished()), (gcc.calls(), {}), level)
            self.assertEqual([path for path, span in clang.spans.items() if "recursive" in span],
                             ["main/fibonacci(int)"])
            self.assertGreater(clang("main/then_calls(void (*)())")["self"], 30e6)  # its six sleeps
            self.assertIn("built with clang", clang.warnings)


class FunctionsWithOneName(SpanTest):
    def profile(self, cc, *flags, **variables):
        elsewhere = ROOT / "tests/runtime/span/programs/namesakes_elsewhere.cpp"
        return Profile(program("namesakes.cpp", cc=cc, flags=("-std=c++17", *flags, elsewhere)), **variables)

    def test_static_functions_overloads_and_lambdas_get_rows_of_their_own(self):
        need("clang++")
        for cc in "g++", "clang++":
            p = self.profile(cc)
            self.assertEqual(p.calls()["prepare/prepare (namesakes_elsewhere.cpp)"], 3)
            (overload,) = (path for path in p.spans if path.startswith("parse/"))
            self.assertRegex(overload, r"^parse/parse \(namesakes.cpp:\d+\)$")
            self.assertEqual(p.calls()[overload], 2)
            self.assertEqual([path for path, span in p.spans.items() if "recursive" in span], ["count_down"])
            self.assertEqual(len(p.spans), 7)

    def test_so_do_instrumented_ones(self):
        p = self.profile("g++", "-DINSTRUMENTED", "-finstrument-functions", TALLY_FUNCTIONS="prepare*")
        self.assertEqual(p.calls(), {"prepare()": 1, "prepare()/prepare() (namesakes_elsewhere.cpp)": 3})


class Linking(SpanTest):
    def test_a_static_copy_and_a_preloaded_one_make_one_profile(self):
        plugin = program("plugin.c", flags=("-shared", "-fPIC"))
        for flags in ("-pie",), ("-no-pie", "-fno-pie"), ("-rdynamic",):
            # libc comes first, or the program's own call to prctl would bring in libtally.so.
            host = program("metrics.c", flags=flags, before=(ARCHIVE, "-lc", "-Wl,--as-needed"))
            self.assertNotIn("libtally", run("readelf", "-d", host).stdout)
            p = Profile(host, "own_metrics", LD_PRELOAD=str(plugin))
            expected = {"plugin loaded", "table", "table/page", "table/undo", "plugin unloaded"}
            self.assertEqual({*p.spans}, expected, flags)
        preload = str(PREFIX / "lib/libtally.so")
        p = Profile(host, "own_metrics", LD_PRELOAD=preload, TALLY_METRICS="rows")
        self.assertEqual(p("table", "rows")["total"], 60)
        text = run(host, "own_metrics", env={"LD_PRELOAD": preload}).stderr
        self.assertEqual(text.count("\ntable"), 1)

    def test_names_outlive_a_plugin_that_is_unloaded(self):
        plugin = program("plugin.c", flags=("-shared", "-fPIC"))
        script = f"import _ctypes as c\nfor _ in 1, 2: c.dlclose(c.dlopen({str(plugin)!r}))"
        p = Profile(sys.executable, "-c", script)
        self.assertEqual(p.calls(), {"plugin loaded": 2, "plugin unloaded": 2})

    def test_snapshots_resets_and_threads_are_clean_under_threadsanitizer(self):
        unused = "shared", "functions", "function_symbols"
        sources = [path for path in (ROOT / "src/runtime/span").glob("*.c") if path.stem not in unused]
        sources += (ROOT / "src/runtime/process").glob("*.c")
        flags = "-O1", "-fsanitize=thread", f"-I{ROOT / 'src'}"
        before = *sources, ARCHIVE, "-Wl,--as-needed"
        host = build("tests/runtime/span/programs/host.c", flags=flags, before=before)
        if "ThreadSanitizer" in run(host, "no_spans", status=None).stderr:
            self.skipTest("ThreadSanitizer cannot start on this kernel")
        for period in "1", "4":
            variables = {"TALLY_INTERVAL": "0.01", "TALLY_BASELINE": "1", "TALLY_SAMPLE": period}
            p = Profile(host, "races", **variables)
            self.assertEqual(p.done.stderr, "")
            self.assertEqual((p.calls()["outer"], p.calls()["main"]), (500, 1))


main()
