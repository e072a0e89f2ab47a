"""Allocation counts, against what the program's source says and against Valgrind."""

import re
import unittest

from harness import PREFIX, ROOT, SCRATCH, build, main, need, run

FAMILY = "tests/runtime/heap/programs/family.cpp"
ONLY_NEW = "tests/runtime/heap/programs/only_new.cpp"

# allocs, alloc-bytes, frees, freed-bytes, peak-bytes
EXPECTED = {
    "nothing": [0, 0, 0, 0, 0],
    "plain": [3, 137, 3, 137, 137],
    "child": [3, 137, 3, 137, 137],
    "aligned": [5, 544, 5, 544, 544],
    "pvalloc": [1, 60, 1, 60, 60],
    "grown": [3, 100030, 3, 100030, 100000],
    "refused": [1, 8, 1, 8, 8],
    "operators": [4, 554, 4, 554, 512],
    "threads": [100000, 1600000, 100000, 1600000],
    "this thread": [0, 0, 0, 0, 0],
    "old block": [1, 5, 2, 5, 5],
}


def scenes(program, extras="", **options):
    rows = [line.split("|") for line in run(program, extras, **options).stdout.splitlines()]
    return {row[0]: [int(cell) if cell.isdigit() else cell for cell in row[1:]] for row in rows}


class Counts(unittest.TestCase):
    def assert_exact(self, program, extras="throw pvalloc refused", **options):
        seen = scenes(program, extras, **options)
        self.assertIn(seen["threads"].pop(), (16, 32, 48, 64))
        wanted = {name: counts for name, counts in EXPECTED.items()
                  if name not in ("pvalloc", "refused") or name in extras}
        self.assertEqual(seen, wanted)

    def assert_missing(self, program, reason, **options):
        seen = scenes(program, **options)
        for figure in seen["plain"] + seen["nothing"]:
            self.assertIn(reason, figure)

    def test_every_call_counts_once_over_glibc(self):
        for cc in ("g++", "clang++"):
            with self.subTest(cc):
                self.assert_exact(build(FAMILY, "tally-heap", ["-std=c++17"], cc=cc))

    def test_a_meter_counts_the_same_while_stacks_are_traced(self):
        for rate in ("on", "all"):
            self.assert_exact(build(FAMILY, "tally-heap"), env={"TALLY_HEAP": rate})

    def test_every_call_counts_once_over_jemalloc(self):
        program = build(FAMILY, "tally-heap", after=["-Wl,--no-as-needed", "-ljemalloc"])
        self.assertIn("libjemalloc", run("ldd", program).stdout)
        self.assert_exact(program, "throw refused")  # jemalloc has no pvalloc

    def test_every_call_counts_once_over_mimalloc(self):
        program = build(FAMILY, "tally-heap", after=["-Wl,--no-as-needed", "-lmimalloc"])
        self.assertIn("libmimalloc", run("ldd", program).stdout)
        self.assert_exact(program, "pvalloc refused")  # its own new aborts rather than throws

    def test_every_call_counts_once_in_a_static_program(self):
        self.assert_exact(build(FAMILY, "tally-heap", static=True))

    def test_every_call_counts_once_in_a_static_program_over_jemalloc(self):
        program = build(FAMILY, "tally-heap", static=True, after=["-ljemalloc", "-lm"])
        self.assertIn("mallctl", run("nm", program).stdout)
        self.assert_exact(program)

    def test_new_still_throws_with_a_static_cxx_library(self):
        self.assert_exact(build(FAMILY, "tally-heap", ["-static-libstdc++"]))

    def test_a_program_that_only_uses_new_is_counted(self):
        for static in (False, True):
            program = build(ONLY_NEW, "tally-heap", ["-Wl,--as-needed"], static=static)
            self.assertEqual(run(program).stdout, "2 18 0\n")

    def test_a_programs_own_operator_new_stays_in_use(self):
        for static in (False, True):
            program = build(ONLY_NEW, "tally-heap", ["-DOWN_NEW"], static=static)
            self.assertEqual(run(program).stdout, "2 18 2\n")

    def test_blocks_from_before_the_allocator_was_found_survive(self):
        shim = SCRATCH / "hungry.so"
        run("gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{PREFIX}/include",
            ROOT / "tests/runtime/heap/programs/hungry_dlsym.c", "-o", shim)
        preload = f"{PREFIX}/lib/libtally-heap.so {shim}"
        self.assert_exact(build(FAMILY), env={"LD_PRELOAD": preload})

    def test_without_the_hooks_the_figures_are_missing(self):
        self.assert_missing(build(FAMILY), "tally-heap")

    def test_behind_another_allocator_the_figures_are_missing(self):
        program = build(FAMILY, "tally-heap", before=["-Wl,--no-as-needed", "-ljemalloc"])
        self.assert_missing(program, "another allocator")

    def test_under_a_sanitizer_the_figures_are_missing(self):
        for cc in ("g++", "clang++"):
            program = build(FAMILY, "tally-heap", ["-std=c++17", "-fsanitize=address"], cc=cc)
            self.assert_missing(program, "sanitizer", env={"ASAN_OPTIONS": "detect_leaks=0"})

    def test_the_archive_in_a_dynamic_program_says_that_it_cannot_see(self):
        archives = ["-Wl,-u,tl_heap_start", PREFIX / "lib/libtally-heap.a", PREFIX / "lib/libtally.a"]
        self.assert_missing(build(FAMILY, before=archives), "fully static")

    def test_the_archive_in_a_plugin_leaves_nothing_behind_when_it_is_unloaded(self):
        plugin = SCRATCH / "archive.so"
        run("gcc", "-shared", "-Wl,-u,tl_heap_start", PREFIX / "lib/libtally-heap.a", PREFIX / "lib/libtally.a",
            "-o", plugin)
        self.assertEqual(run(build("tests/runtime/heap/programs/unloads.c", "tally-heap"), plugin).stdout, "1\n")

    def test_a_real_library_has_the_totals_that_valgrind_sees(self):
        need("valgrind")
        source = "tests/runtime/heap/programs/sqlite_rows.c"
        ours = run(build(source, "tally-heap", after=["-lsqlite3"]), 2000).stdout.split()
        bare = build(source, after=["-lsqlite3"])

        def theirs(rows):
            summary = re.search(r"usage: (\S+) allocs, (\S+) frees, (\S+) bytes",
                                run("valgrind", bare, rows).stderr)
            return [int(number.replace(",", "")) for number in summary.groups()]

        self.assertEqual([int(n) for n in ours], [a - b for a, b in zip(theirs(2000), theirs(0))])
        self.assertGreater(int(ours[0]), 2000)


main()
