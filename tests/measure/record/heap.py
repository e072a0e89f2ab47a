"""Allocation sites, against what the programs' source says, addr2line and Valgrind."""

import csv
import itertools
import platform
import re
import unittest

from harness import PREFIX, ROOT, SCRATCH, TALLY, build, flat, load, main, need, run
from recorded import ALL, at, line_of, names, one, plain, record

LINKED = "tests/measure/record/programs/linked.c"


def heap_of(scene, *words, flags=ALL, program=None):
    return record(flags, program or plain("sites.c"), scene, *words)["heap"]


def pick(figures, *keys):
    return [figures[key] for key in keys]


class EveryBlock(unittest.TestCase):
    def test_each_site_has_its_counts_sizes_peak_leaks_and_churn(self):
        heap = heap_of("known")
        keys = "allocs bytes min_size max_size peak_bytes leaked_bytes short_lived".split()
        for function, figures in {"site_a": [100, 100000, 1000, 1000, 100000, 0, 15],
                                  "site_b": [1, 500, 500, 500, 500, 500, 0],
                                  "site_c": [1, 300, 300, 300, 0, 300, 0],
                                  "site_d": [40, 820, 1, 40, 0, 0, 40]}.items():
            self.assertEqual(pick(one(heap["sites"], function), *keys), figures, function)
        self.assertEqual(pick(heap, "allocs", "bytes", "frees", "peak_bytes", "leaked_bytes"),
                         [149, 101851, 147, 100500, 800])
        self.assertEqual({size["up_to"]: size["allocs"] for size in heap["sizes"]},
                         {1: 1, 2: 1, 4: 2, 8: 4, 16: 8, 32: 16, 64: 15, 512: 2, 1024: 100})

    def test_inlined_calls_have_their_own_frames_files_and_lines(self):
        for cc, level in (("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O2")):
            with self.subTest(cc + level):
                site = one(heap_of("known", program=plain("sites.c", level, cc=cc))["sites"], "inner")
                self.assertEqual(names(site)[:4], ["inner", "outer", "known", "main"])
                self.assertEqual([frame["line"] for frame in site["frames"][:2]],
                                 [line_of("sites.c", "inner call"), line_of("sites.c", "outer call")])
                self.assertTrue(site["frames"][0]["file"].endswith("programs/sites.c"))
                self.assertNotIn("truncated", site)

    def test_the_whole_family_is_seen_and_a_failed_realloc_keeps_its_block(self):
        heap = heap_of("family")
        self.assertEqual(pick(heap, "allocs", "bytes", "frees", "leaked_bytes", "peak_bytes"),
                         [7, 200254, 6, 200000, 200000])
        self.assertEqual(len(at(heap["sites"], "family")), 6)

    def test_cxx_sites_are_demangled_and_start_outside_the_allocator(self):
        result = record(ALL, plain("storm.cpp"), "shelves")
        stock = "void shop::stock<double>(double)"
        sites = [site for site in result["heap"]["sites"] if stock in names(site)]
        self.assertEqual(sorted(site["bytes"] for site in sites), [24, 128])
        self.assertEqual(one(sites, stock)["leaked_bytes"], 0)
        self.assertFalse([s for s in sites if re.match("operator|std::(__new_)?allocator", names(s)[0])])
        self.assertEqual(len(re.findall(r"^shop::stock \(storm.cpp", result["done"].stderr, re.M)), 2)

    def test_stacks_cross_libc_signal_handlers_and_realigned_frames(self):
        for cc in ("gcc", "clang"):
            sites = heap_of("awkward_frames", program=plain("sites.c", "-O2", cc=cc))["sites"]
            for function, caller in (("site_a", "compare"), ("site_b", "on_signal"), ("site_c", "realigned")):
                chain = names(one(sites, function))
                self.assertEqual([name for name in chain if name in (caller, "awkward_frames", "main")],
                                 [caller, "awkward_frames", "main"])

    @unittest.skipUnless(platform.machine() == "x86_64", "the table is written for x86-64")
    def test_a_wrong_unwind_table_cuts_the_stack_short_and_crashes_nothing(self):
        site = one(heap_of("lying_table")["sites"], "site_a")
        self.assertEqual((names(site), site["truncated"]), (["site_a", "lying_table"], True))

    def test_recursion_of_any_depth_folds_into_a_few_whole_stacks(self):
        sites = at(heap_of("recursion")["sites"], "left")
        self.assertEqual(sum(site["allocs"] for site in sites), 993 + 255)
        self.assertLessEqual(len(sites), 4)
        self.assertTrue(sites[0]["recursive"])
        self.assertEqual({tuple(names(site)[-3:]) for site in sites}, {("left", "recursion", "main")})

    def test_frames_between_two_uses_of_one_call_site_are_kept(self):
        sites = at(heap_of("reentered")["sites"], "site_a")
        self.assertEqual({" ".join(names(site)[1:-2]): site["allocs"] for site in sites},
                         {"work dispatch once dispatch batch dispatch": 1,
                          "work dispatch thrice dispatch batch dispatch": 3})
        self.assertFalse([site for site in sites if "recursive" in site])

    def test_allocating_all_down_a_deep_recursion_cuts_stacks_short_rather_than_walk_them_all(self):
        sites = at(heap_of("recursion", 10000)["sites"], "left")
        self.assertEqual(sum(site["allocs"] for site in sites), 9993 + 255)
        # Walking all 20,000 frames each time would reach main from the first 8,000 levels.
        whole = sum(site["allocs"] for site in sites if names(site)[-1] == "main")
        self.assertTrue(4000 < whole < 5000, whole)
        self.assertTrue(all(site.get("truncated") for site in sites if names(site)[-1] != "main"))

    def test_stripped_code_has_offsets_that_addr2line_accepts(self):
        stripped = SCRATCH / "stripped"
        run("strip", plain("sites.c"), "-o", stripped)
        result = record(ALL, stripped, "known")
        frame = result["heap"]["sites"][0]["frames"][0]
        self.assertRegex(frame["function"], r"^stripped\+0x[0-9a-f]+$")
        self.assertIn("stripped+" + frame["address"], result["done"].stderr)
        for address in (frame["address"], frame["function"].split("+")[1]):
            self.assertIn("site_a\n", run("addr2line", "-fi", "-e", plain("sites.c"), address).stdout)

    def test_libraries_that_take_turns_at_one_address_keep_their_own_names(self):
        second = plain("plugin.c", "-shared", "-fPIC", "-DNAME=second", "-DROOM=72")
        first = plain("plugin.c", "-shared", "-fPIC")
        sites = heap_of("plugins", first.relative_to(SCRATCH), second, first)["sites"]
        for function, allocs in (("first", 2), ("second", 1)):
            self.assertEqual(names(one(sites, function))[:4], [function, "enter", "plugins", "main"])
            self.assertEqual(one(sites, function)["allocs"], allocs)

    def test_threads_that_come_and_go_and_free_for_others_are_all_counted(self):
        sites = heap_of("threads")["sites"]
        self.assertEqual(pick(one(sites, "site_a"), "allocs", "leaked_allocs"), [40000, 0])
        self.assertEqual(pick(one(sites, "site_b"), "allocs", "leaked_allocs", "short_lived"), [400, 0, 0])

    def test_the_timeline_rises_and_falls_with_the_heap(self):
        heap = heap_of("rise_and_fall", flags=["--heap"])
        line = heap["timeline"]
        self.assertEqual((line[0], max(line), line[-1]), (0, 8 << 20, 0))
        self.assertGreater(line.count(8 << 20) * heap["interval"], 45e6)

    def test_other_allocators_are_traced_too(self):
        for library in ("-ljemalloc", "-lmimalloc"):
            sites = record(ALL, plain("storm.cpp", "-Wl,--no-as-needed", library), "shelves")["heap"]["sites"]
            site = one(sites, "void shop::stock<double>(double)")
            self.assertEqual(pick(site, "allocs", "bytes", "leaked_bytes"), [1, 128, 0])

    def test_real_programs_have_the_totals_that_valgrind_sees(self):
        need("valgrind", "sqlite3")
        query = ("create table t(x); with recursive n(i) as (select 1 union all select i + 1 from n "
                 "limit 2000) insert into t select 'row ' || i from n; select count(*) from t")
        for command in (["sqlite3", ":memory:", query], [plain("storm.cpp"), "shelves"]):
            # By default, Valgrind has libc and libstdc++ free their own blocks at exit.
            summary = run("valgrind", "--run-libc-freeres=no", "--run-cxx-freeres=no", *command).stderr
            theirs = re.search(r"exit: (\S+) bytes in (\S+) blocks.*usage: (\S+) allocs, (\S+) frees, "
                               r"(\S+) bytes", summary, re.S).groups()
            theirs = [int(number.replace(",", "")) for number in theirs]
            heap = record(ALL, *command)["heap"]
            self.assertEqual(pick(heap, "leaked_bytes", "leaked_allocs", "allocs", "frees", "bytes"), theirs)
            self.assertEqual(sum(site["bytes"] for site in heap["sites"]), heap["bytes"])
            self.assertEqual(pick(record(["--heap"], *command)["heap"], "allocs", "frees", "bytes"), theirs[2:])


class Sampled(unittest.TestCase):
    """Every bound here is at least six standard deviations wide."""

    def test_a_small_program_has_every_block_taken(self):
        heap = heap_of("known", flags=["--heap"])
        self.assertEqual(pick(heap, "one_in", "peak_bytes", "leaked_bytes"), [1, 100500, 800])
        self.assertEqual(pick(one(heap["sites"], "site_c"), "allocs", "leaked_bytes"), [1, 300])
        pool = one(record(["--heap"], build(LINKED, "tally-heap"), "pools")["heap"]["sites"], "node")
        self.assertEqual(pick(pool, "allocs", "leaked_allocs"), [110, 9])

    def test_estimates_are_flagged_in_csv_and_in_comparisons(self):
        old, new = (record(["--heap"], "sh", "-c", f"{plain('sites.c')} every_size; {more}")["path"]
                    for more in (":", f"{plain('sites.c')} known"))
        rows = csv.DictReader(run(TALLY, "report", old, "--format", "csv").stdout.splitlines())
        self.assertEqual({row["estimated"] for row in rows if row["name"].startswith("site_a")}, {"true"})
        run(TALLY, "compare", old, new, "--out", "c.json", status=1)
        row = next(row for row in load("c.json")["rows"] if row["metric"] == "allocs")
        self.assertIn("--heap=all", row["note"])

    def test_equal_bytes_in_different_sizes_get_equal_shares(self):
        heap = heap_of("equal_bytes", flags=["--heap"])
        self.assertEqual(heap["bytes"], 2 * 2000 * 256 * 1024)
        self.assertEqual(one(heap["sites"], "site_b")["bytes"], heap["bytes"] / 2)
        self.assertAlmostEqual(one(heap["sites"], "site_a")["bytes"] / heap["bytes"], 0.5, delta=0.05)

    def test_a_cycle_as_long_as_the_period_hides_no_site_and_a_large_block_is_never_missed(self):
        heap = heap_of("in_step", flags=["--heap"])
        self.assertAlmostEqual(one(heap["sites"], "site_a")["allocs"] / 10500000, 1, delta=0.03)
        self.assertAlmostEqual(one(heap["sites"], "site_b")["allocs"] / 50000, 1, delta=0.45)
        self.assertEqual(pick(one(heap["sites"], "site_c"), "allocs", "bytes"), [1, 1 << 20])
        self.assertAlmostEqual(heap["allocs"] / one(heap["sites"], "site_a")["samples"], 211, delta=8)

    def test_estimates_are_unbiased_at_every_size_and_their_errors_are_honest(self):
        scores = {"site_a": [], "site_b": [], "site_c": []}
        for _ in range(16):
            sites = heap_of("every_size", flags=["--heap"])["sites"]
            for function, truth in (("site_a", 2000000), ("site_b", 200000), ("site_c", 20000)):
                site = one(sites, function)
                scores[function].append((site["allocs"] - truth) / (site["allocs_error"] / 1.96))
        for function, found in scores.items():
            self.assertLess(abs(sum(found)) / 4, 6, function)
        self.assertTrue(0.15 < sum(z * z for found in scores.values() for z in found) / 48 < 2.9, scores)

    def test_memory_does_not_grow_with_run_time(self):
        short, long = (record(ALL, plain("sites.c"), "churn", n)["totals"] for n in (1000, 2000000))
        self.assertEqual(long["allocs"], 2000000)
        self.assertLess(long["max-rss"], short["max-rss"] + (2 << 20))


class FromInside(unittest.TestCase):
    def test_linking_alone_traces_and_prints_nothing(self):
        self.assertEqual(run(build(LINKED, "tally-heap"), "pools").stderr, "")

    def test_a_variable_turns_it_on_and_one_file_holds_the_spans_too(self):
        for static in (False, True):
            program = build(LINKED, "tally-heap", static=static)
            run(program, "spans", env={"TALLY_HEAP": "all", "TALLY_OUT": "both.json"})
            result = load("both.json")
            self.assertEqual({site["span"]: site["allocs"] for site in result["heap"]["sites"]
                              if site["max_size"] == 32 and "span" in site},
                             {"read": 3, 'write "\x1b[2J': 5})
            self.assertEqual(result["spans"][0]["name"], "whole")
            self.assertEqual(result["metrics"]["time"]["unit"], "ns")

    def test_tracing_adds_the_heap_to_a_run_and_takes_nothing_from_it(self):
        host = build("tests/hardening/host.c", "tally-heap")
        for name, rate in (("without.json", "off"), ("with.json", "all")):
            run(host, env={"TALLY_HEAP": rate, "TALLY_OUT": name, "TALLY_METRICS": "allocs,off-cpu-time"})
        without, traced = load("without.json"), load("with.json")
        self.assertEqual(traced["metrics"], without["metrics"])
        self.assertEqual(set(traced) ^ set(without), {"heap"} | {"warnings"} & (set(traced) ^ set(without)))

    def test_a_report_on_a_signal_says_that_it_lacks_the_heap(self):
        run(build(LINKED, "tally-heap"), "killed", 15, status=-15, env={"TALLY_HEAP": "on", "TALLY_OUT": "cut.json"})
        self.assertIn("reported only at exit", " ".join(load("cut.json")["warnings"]))

    def test_naming_the_file_is_not_charged_to_the_program(self):
        run(build(LINKED, "tally-heap"), "pools", env={"TALLY_HEAP": "all", "TALLY_OUT": "own.json"})
        self.assertEqual(load("own.json")["heap"]["allocs"], 0)

    def test_a_pools_blocks_have_sites_and_stay_out_of_the_heaps_totals(self):
        program = build(LINKED, "tally-heap")
        heap = record(ALL, program, "pools")["heap"]
        self.assertEqual(pick(one(heap["sites"], "node"), "pool", "allocs", "leaked_allocs"), ["nodes", 110, 9])
        self.assertEqual(pick(heap, "allocs", "leaked_bytes", "pools"),
                         [0, 0, [{"name": "nodes", "allocs": 110, "bytes": 5280}]])
        self.assertIn("in pool nodes", flat(run(program, "pools", env={"TALLY_HEAP": "all"}).stderr))

    def test_a_block_from_before_the_start_can_be_freed_on_another_thread(self):
        done = run(build(LINKED, "tally-heap"), "late_start")
        heap = load("middle.json")["heap"]
        self.assertEqual(pick(one(heap["sites"], "make"), "allocs", "leaked_bytes"), [1, 70])
        self.assertTrue(70 <= heap["leaked_bytes"] <= heap["peak_bytes"] < 5000)
        self.assertEqual(len(re.findall(r"^make \(linked.c", done.stderr, re.M)), 2)

    def test_a_bad_setting_is_explained_and_the_program_carries_on(self):
        self.assertIn("takes on, all", run(build(LINKED, "tally-heap"), "pools", env={"TALLY_HEAP": "yes"}).stderr)

    def test_the_header_compiles_as_cxx_and_to_nothing(self):
        for flags in (["-xc", "-DTALLY_DISABLE"], ["-xc++", "-DTALLY_DISABLE"], ["-xc++", "-c"]):
            run("gcc", "-O2", "-Wall", "-Wextra", "-Werror", f"-I{PREFIX}/include", *flags,
                ROOT / LINKED, "-fno-exceptions", "-o", "disabled")

    def test_the_headers_macros_draw_no_warning(self):
        source = """#include <tally/heap.h>
            static tally_pool pool = TALLY_POOL("nodes");
            static char room[8];
            static void *take(size_t size) { tally_pool_alloc(&pool, room, size); return room; }
            int main(void) {
                tally_pool local = TALLY_POOL("local");
                tally_error err;
                tally_heap_start(0, NULL);
                tally_pool_free(&pool, take(8));
                tally_pool_reset(&local);
                tally_heap_snapshot("heap.json", &err);
                return tally_heap_start(1, &err) < 0;
            }\n"""
        for words in itertools.product(("gcc", "clang"), ("-xc", "-xc++"), ("-DTALLY_DISABLE", "-DOTHER")):
            run(*words, "-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{PREFIX}/include",
                "-c", "-", "-o", "macros.o", input=source)

    def test_a_benchmarks_sites_are_exact_for_each_step_and_fixed_costs_cancel(self):
        for static in (False, True):
            program = build("tests/measure/record/programs/weighed.c", "tally-heap", [f"-I{ROOT}/src"], static=static)
            chains, figures = zip(*(line.split(" ", 1) for line in run(program).stdout.splitlines()))
            self.assertEqual(figures, 2 * ("1 20 10 30", "0.25 25 100 100"))
            if static:  # it cannot load libdw
                where = chains[0].split("<")[0].split("+")[1]
                self.assertIn("each_step", run("addr2line", "-fe", program, where).stdout)
            else:
                self.assertEqual(chains, 2 * ("each_step<tally_body_demo", "every_fourth<tally_body_demo"))


main()
