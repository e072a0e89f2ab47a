"""Functions keep their names whatever becomes of their files, and wherever the debug information is."""

import platform
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SCRATCH, TALLY, load, main, need, run
from recorded import ALL, at, line_of, names, one, plain, record

PROGRAMS = ROOT / "tests/measure/record/programs"


class ChangingFiles(unittest.TestCase):
    def test_a_program_that_is_overwritten_and_then_deleted_keeps_its_names(self):
        script = f"cp {plain('sites.c')} a; ./a known; cp {plain('loader.c')} a; ./a by_handle; rm a"
        result = record(ALL, "sh", "-c", script)
        self.assertEqual(one(result["heap"]["sites"], "site_a")["bytes"], 100000)
        self.assertEqual(one(result["heap"]["sites"], "given")["bytes"], 100)
        self.assertIn("site_a (sites.c:", run(TALLY, "report", result["path"]).stdout)

    def test_builds_at_one_path_keep_their_own_names_when_the_first_was_named_while_it_was_there(self):
        named = "until grep -qs site_a turns.json; do sleep 0.02; done"
        first, second = plain("sites.c"), plain("loader.c")
        for replace in ("rm turns; cp", "cp"):
            with self.subTest(replace):
                (SCRATCH / "turns.json").unlink(missing_ok=True)
                script = (f"cp {first} turns; ./turns known; {named}; ./turns recursion; "
                          f"{replace} {second} turns; ./turns by_handle")
                run(TALLY, "record", *ALL, "--interval", "0.05", "--out", "turns.json", "--", "sh", "-c", script)
                sites = load(SCRATCH / "turns.json")["heap"]["sites"]
                self.assertEqual([one(sites, "site_a")["bytes"], one(sites, "given")["bytes"]], [100000, 100])
                self.assertTrue(any("recursion" in names(site) for site in sites))

    def test_without_a_copy_a_replaced_program_is_not_given_anothers_names(self):
        shutil.copy(plain("sites.c"), SCRATCH / "replaced")
        result = record(ALL, "sh", "-c", f"./replaced known; rm $TALLY_RECORD/code-*; cp {plain('loader.c')} replaced")
        site = next(s for s in result["heap"]["sites"] if s["bytes"] == 100000)
        self.assertIn("replaced or removed while it ran", " ".join(result["warnings"]))
        self.assertRegex(names(site)[0], r"^replaced\+0x")

    def test_exact_counts_go_to_the_build_that_ran_them(self):
        if platform.machine() != "x86_64":
            self.skipTest("the translator is for x86-64")

        def counts(script):
            rows = record(["--exact"], "sh", "-c", script)["exact"]["functions"]
            return {row["name"]: row["instructions"] for row in rows if row["module"].rpartition("/")[2][:4] == "turn"}

        first, second = f"cp {plain('sites.c')} turn; ./turn known", f"cp {plain('loader.c')} turn; ./turn by_handle"
        both = counts(f"{first}; {second}; rm turn")
        self.assertEqual([both["site_a"], both["given"]], [counts(first)["site_a"], counts(second)["given"]])
        uncopied = counts(f"{first}; cp {plain('loader.c')} turn".replace("./turn", "prlimit --fsize=0 ./turn"))
        self.assertEqual({name.partition("+")[0] for name in uncopied}, {"turn (replaced or deleted)"})

    def test_builds_of_a_plugin_that_take_turns_at_one_path_keep_their_own_names(self):
        old, new = (plain("plugin.c", "-shared", "-fPIC", f"-DNAME={name}", f"-DROOM={room}", "-DTURNS=100000000",
                          "-Wl,--build-id=none") for name, room in (("old", 8), ("new", 72)))
        result = record([*ALL, "--cpu", "--cpu-timer"], plain("loader.c"), "reloads", old, new, old)
        for function, allocs in (("old", 2), ("new", 1)):
            site = one(result["heap"]["sites"], function)
            self.assertEqual((names(site), site["allocs"]), ([function, "enter", "reloads", "main"], allocs))
            self.assertTrue(at(result["cpu"]["stacks"], function))


class DebugInformation(unittest.TestCase):
    def compile(self, *flags, cc="gcc"):
        self.folder = Path(tempfile.mkdtemp(dir=SCRATCH))
        self.here(cc, "-O2", "-g", "-D_GNU_SOURCE", *flags, "-c", PROGRAMS / "sites.c")
        self.here(cc, "-O2", "-pthread", *flags, "sites.o", "-o", "sites")

    def here(self, *command):
        run(*command, cwd=self.folder)

    def split(self):
        (self.folder / ".debug").mkdir()
        self.here("objcopy", "--only-keep-debug", "--compress-debug-sections", "sites", ".debug/sites.debug")
        self.here("objcopy", "--strip-all", "--add-gnu-debuglink=.debug/sites.debug", "sites")

    def assert_all_is_known(self, *command):
        site = one(record(ALL, *(command or [self.folder / "sites", "known"]))["heap"]["sites"], "inner")
        self.assertEqual([(frame["function"], Path(frame["file"]).name, frame["line"]) for frame in site["frames"][:2]],
                         [("inner", "sites.c", line_of("sites.c", "inner call")),
                          ("outer", "sites.c", line_of("sites.c", "outer call"))])
        self.assertEqual([frame.get("start_file") for frame in site["frames"]], [None] * len(site["frames"]))
        self.assertEqual(site["frames"][0]["start_line"], line_of("sites.c", "inner call") - 2)

    def test_split_compressed_and_link_time_forms_are_read(self):
        for cc, *flags in (("gcc", "-gsplit-dwarf"), ("gcc", "-gsplit-dwarf", "-gdwarf-4"),
                           ("clang", "-gsplit-dwarf"), ("gcc", "-gz", "-flto")):
            with self.subTest([cc, *flags]):
                self.compile(*flags, cc=cc)
                self.assert_all_is_known()

    def test_a_debug_file_is_found_through_a_link_and_after_the_program_is_gone(self):
        self.compile()
        self.split()
        (SCRATCH / "link").symlink_to(self.folder / "sites")
        self.assert_all_is_known(SCRATCH / "link", "known")
        self.assert_all_is_known("sh", "-c", f"cd {self.folder}; ./sites known; rm sites")

    def test_what_dwz_moved_to_a_shared_file_is_read(self):
        need("dwz")
        self.compile("-gdwarf-4")
        shutil.copy(self.folder / "sites", self.folder / "other")
        self.here("dwz", "-m", "common.debug", "-M", "../common.debug", "sites", "other")
        self.split()
        self.assert_all_is_known()


class Functions(unittest.TestCase):
    def test_two_static_functions_with_one_name_are_two_rows(self):
        shutil.copy(PROGRAMS / "twin.c", SCRATCH / "second.c")
        for debug in ("-g", "-g0"):
            run("gcc", "-O2", debug, f"-I{PROGRAMS}", "-DSECOND", "-c", "second.c")
            result = record(["--cpu"], plain("twin.c", debug, SCRATCH / "second.o"))
            frames = [stack["frames"][0] for stack in at(result["cpu"]["stacks"], "init")]
            self.assertEqual({Path(frame.get("start_file") or frame["file"]).name for frame in frames},
                             {"twin.c", "second.c"})
            self.assertEqual(len(re.findall(r"^init\b", result["done"].stderr, re.M)), 2)

    def test_the_vdsos_code_has_names(self):
        stacks = record(["--cpu"], plain("busy.c"), "clock_reads")["cpu"]["stacks"]
        found = {names(stack)[0] for stack in stacks if "vdso" in stack["frames"][0].get("module", "")}
        self.assertTrue(found and all(re.fullmatch(r"\w*clock_gettime|\[vdso\]", name) for name in found), found)


main()
