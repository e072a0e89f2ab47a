"""Memory that does not pass through malloc is counted or warned of, and is never a false leak."""

import re
import unittest

from harness import build, flat, main, run
from recorded import ALL, at, one, plain, record

MIB = 1 << 20
SHARED = ("-shared", "-fPIC")


def total(sites, key):
    return sum(site[key] for site in sites)


def warnings(result):
    return " ".join(result.get("warnings", []))


class Allocators(unittest.TestCase):
    def test_an_allocators_own_calls_are_counted_once(self):
        for status, *flags in ((3, "-DJEMALLOC", "-ljemalloc"),
                               (3, "-DJEMALLOC", "-ljemalloc", "-no-pie", "-fno-plt", "-Wl,-z,now"),
                               (0, "-DMIMALLOC", "-lmimalloc"),
                               (0, "-DPREFIX=tc_", "-l:libtcmalloc_minimal.so.4"),
                               (0, "-DPREFIX=__libc_")):
            with self.subTest(flags):
                result = record(ALL, plain("allocators.c", "-Wl,--no-as-needed", *flags), status=status)
                sites = result["heap"]["sites"]
                self.assertEqual([one(sites, "leaks")[key] for key in ("allocs", "leaked_bytes")], [1, 700])
                self.assertEqual([total(at(sites, "frees"), key) for key in ("allocs", "bytes", "leaked_bytes")],
                                 [5, 920, 0])
                self.assertEqual(total(sites, "allocs"), result["heap"]["allocs"])
                self.assertNotIn("pools", result["heap"])  # its own mappings
                self.assertEqual(warnings(result), "")

    def test_a_malloc_in_the_executable_makes_the_figures_missing(self):
        program = plain("allocators.c", "-DPREFIX=", "-l:libjemalloc_pic.a", "-lm")
        self.assertIn("built into the program", record(ALL, program, status=3)["heap"]["missing"])

    def test_a_static_program_says_that_it_cannot_see_them(self):
        program = build("tests/measure/record/programs/allocators.c", "tally-heap", ["-DPREFIX="],
                        static=True, after=["-ljemalloc", "-lm"])
        self.assertIn("such as mallocx", flat(run(program, status=3, env={"TALLY_HEAP": "all"}).stderr))


class Libraries(unittest.TestCase):
    def test_a_library_that_is_bound_straight_to_libc_is_counted(self):
        for scene in ("deep", "deep_now"):
            result = record(ALL, plain("loader.c"), scene, plain("library.c", *SHARED))
            self.assertEqual(one(result["heap"]["sites"], "given")["leaked_bytes"], 0)
            self.assertEqual(one(result["heap"]["sites"], "swap")["leaked_bytes"], 700)
            self.assertEqual(warnings(result), "")

    def test_plugins_that_bring_allocators_of_one_name_each_keep_their_own(self):
        plugins = [plain("bundled.c", *SHARED, f"-DMARK={mark}", "-Wl,--no-as-needed",
                         plain("bundled.c", *SHARED, f"-DMARK={mark}", "-DALLOCATOR")) for mark in (1, 2)]
        self.assertIn("several plug-ins define mi_malloc", warnings(record(ALL, plain("loader.c"), "lazily", *plugins)))

    def test_a_free_that_was_looked_up_in_libc_is_counted(self):
        self.assertEqual(one(record(ALL, plain("loader.c"), "by_handle")["heap"]["sites"], "given")["leaked_bytes"], 0)

    def test_what_cannot_be_counted_is_warned_of(self):
        own = plain("library.c", *SHARED, "-DOWN_MALLOC", "-fno-builtin", "-Wl,-Bsymbolic")
        for words, warning in ((["apart", plain("library.c", *SHARED)], "library was loaded with dlmopen"),
                               (["plainly", own], "library has a malloc of its own"),
                               (["by_version"], "at least 9 blocks were freed by a call that the hooks cannot see")):
            self.assertIn(warning, warnings(record(ALL, plain("loader.c"), *words)))

    def test_the_loader_still_answers_for_the_real_caller(self):
        library = plain("library.c", *SHARED, "-DFINDS_NEXT")
        record(ALL, plain("loader.c", f"-Wl,--enable-new-dtags,-rpath,{library.parent}"), "from_the_caller")


class Mappings(unittest.TestCase):
    def test_anonymous_mappings_have_sites_that_follow_every_change(self):
        heap = record(["--heap"], plain("mappings.c"), "known")["heap"]
        mapped = [site for site in heap["sites"] if site.get("pool") == "mmap"]
        expected = {"kept": (1, 1), "returned": (1, 0), "pierced": (4, 3), "covered": (3, 2), "covering": (1, 1),
                    "outgrown": (1, 0), "grown": (5, 5), "committed": (2, 2), "broken": (1, 0.75)}
        self.assertEqual({name: (total(at(mapped, name), "bytes") / MIB, total(at(mapped, name), "leaked_bytes") / MIB)
                          for name in expected}, expected)
        self.assertEqual(heap["pools"], [{"name": "mmap", "allocs": 10, "bytes": 19 * MIB}])
        self.assertEqual(total(mapped, "peak_bytes"), 15 * MIB)
        self.assertEqual((heap["allocs"], heap["peak_bytes"], heap["leaked_bytes"]), (1, 8 * MIB, 0))

    def test_random_overlapping_mappings_leave_what_a_table_of_pages_says(self):
        result = record(["--heap"], plain("mappings.c"), "random_runs")
        self.assertEqual([total(at(result["heap"]["sites"], name), "leaked_bytes") for name in ("covered", "covering")],
                         [int(word) for word in result["done"].stdout.split()])


class ResidentMemory(unittest.TestCase):
    def assert_gap(self, text, cause):
        self.assertAlmostEqual(float(re.search(r"([\d.]+) MiB of the", text)[1]), 64, delta=8)
        self.assertIn(cause, text)

    def test_a_gap_is_a_warning_with_its_size_and_likely_cause(self):
        for flags, scene, cause in (([], "by_mmap", "the sites in the pool mmap"),
                                    ([], "by_system_call", "an allocator that the hooks cannot see"),
                                    (["-DVARIABLE"], "by_variable", "static variables")):
            self.assert_gap(warnings(record(["--heap"], plain("mappings.c", *flags), scene)), cause)

    def test_a_program_that_traces_itself_is_checked_too(self):
        program = build("tests/measure/record/programs/mappings.c", "tally-heap")
        self.assert_gap(flat(run(program, "by_system_call", env={"TALLY_HEAP": "on"}).stderr), "cannot see")

    def test_small_blocks_forks_and_mapped_files_raise_no_alarm(self):
        for flags, scene in ((["--heap"], "by_small_blocks"), (ALL, "by_small_blocks"), (["--heap"], "by_file")):
            result = record(flags, plain("mappings.c"), scene)
            self.assertGreater(result["totals"]["max-rss"], 60 * MIB)
            self.assertEqual(warnings(result), "")


main()
