"""The installed copy, as a new user meets it."""

import os
import re
import shutil
import sys
import unittest

from harness import PREFIX, ROOT, SCRATCH, TALLY, build, flat, load, main, need, pkg_config, run


class Installed(unittest.TestCase):
    def test_the_readmes_benchmark_builds_and_runs_after_the_install_is_moved(self):
        moved = SCRATCH / "moved"
        shutil.copytree(PREFIX, moved, symlinks=True)
        readme = (ROOT / "README.md").read_text(encoding="utf-8")
        (SCRATCH / "bench.c").write_text(re.search(r"```c\n(.*?)```", readme, re.S)[1])
        command = re.search(r"^\$ (cc .*bench\.c.*)$", readme, re.M)[1]
        run("sh", "-c", f"{command} --out run.json", env={"PKG_CONFIG_PATH": f"{moved}/lib/pkgconfig"})
        self.assertEqual(load("run.json")["benchmarks"][0]["per_step"]["allocs"]["value"], 1)
        self.assertIn(f"{moved}/lib", run("ldd", "bench").stdout)

    def test_cmake_finds_the_shared_and_the_static_targets(self):
        project = SCRATCH / "project"
        project.mkdir()
        (project / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.21)
            project(user C)
            find_package(tally 0.1 REQUIRED)
            add_executable(shared {ROOT}/examples/first/first.c)
            target_link_libraries(shared tally::bench)
            add_executable(static {ROOT}/examples/first/first.c)
            target_link_libraries(static tally::bench_static -static)
        """)
        run("cmake", "-S", project, "-B", project / "b", f"-DCMAKE_PREFIX_PATH={PREFIX}")
        run("cmake", "--build", project / "b")
        for name in "shared", "static":
            run(project / "b" / name, "--filter", "copy", "--exact", "--steps", 100, "--out", "run.json")
            self.assertEqual(load("run.json")["benchmarks"][0]["per_step"]["alloc-bytes"]["value"], 15)

    def test_the_libraries_need_libc_alone_and_only_the_heap_one_takes_malloc(self):
        for name in "tally", "tally-heap", "tally-bench":
            path = PREFIX / f"lib/lib{name}.so"
            needed = re.findall(r"NEEDED.*\[(.*?)[.]so", run("readelf", "-d", path).stdout)
            self.assertEqual([n for n in needed if not re.match(r"libc$|libtally|ld-", n)], [])
            defined = run("nm", "-D", "--defined-only", path).stdout.split()
            self.assertEqual("malloc" in defined, name == "tally-heap")

    def test_nothing_undeclared_is_exported(self):
        symbols = run("nm", "-D", "--defined-only", *PREFIX.glob("lib/libtally*.so")).stdout
        exported = set(re.findall(r" (tally_\w+)", symbols))
        declared = " ".join(path.read_text() for path in PREFIX.glob("include/tally/*.h"))
        self.assertEqual([name for name in exported if f"{name}(" not in declared], [])
        self.assertIn("tally_meter_open@@TALLY_0.1", symbols)

    def test_the_header_the_library_and_pkg_config_agree_on_the_version(self):
        (SCRATCH / "version.c").write_text("""#include <stdio.h>
            #include <tally/base.h>
            int main(void) {
                printf("%d.%d.%d %s", TALLY_VERSION_MAJOR, TALLY_VERSION_MINOR, TALLY_VERSION_PATCH, tally_version());
            }""")
        self.assertEqual(run(build(SCRATCH / "version.c")).stdout.split(), pkg_config("--modversion", "tally") * 2)

    def test_each_link_in_the_docs_leads_somewhere(self):
        links = [(page, link) for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
                 for link in re.findall(r"\]\(([\w./#-]+)\)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")))]
        self.assertGreater(len(links), 50)
        for page, link in links:
            name, _, anchor = link.partition("#")
            target = page.parent / (name or page.name)
            self.assertTrue(target.exists(), f"{page.name}: {link}")
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
                self.assertIn(anchor, [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings],
                              page.name)

    def test_each_effect_on_a_host_names_a_test_that_exists(self):
        rows = re.findall(r"(?m)^\|(?! Part ).*\| (.*) \|$", (ROOT / "docs/host.md").read_text("utf-8"))
        sources = [path for pattern in ("*.py", "*.c") for path in (ROOT / "tests").rglob(pattern)]
        tests = set(re.findall(r"(?:def test_|TEST\()(\w+)", " ".join(path.read_text("utf-8") for path in sources)))
        self.assertGreater(len(rows), 40)
        self.assertEqual({name.strip("`") for row in rows for name in row.split(", ")} - tests, set())

    def test_each_whole_program_in_the_docs_builds_and_runs(self):
        pages = [path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")]
        programs = [code for page in pages for code in re.findall(r"```c\n(.*?)```", page, re.S) if " main(" in code]
        self.assertGreaterEqual(len(programs), 2)
        for code in programs:
            (SCRATCH / "example.c").write_text(code)
            run(build(SCRATCH / "example.c", "tally-bench"), "--reps", 1)

    def test_bench_compiles_and_runs_a_source_file(self):
        (SCRATCH / "sized.cpp").write_text("""#include <tally/bench.h>
            TALLY_BENCH(make, b) { TALLY_LOOP(b) { char *p = new char[SIZE]; tally_keep(p); delete[] p; } }
            int main(int argc, char **argv) { return tally_bench_main(argc, argv); }""")
        run(TALLY, "bench", "sized.cpp", "--exact", "--steps", 100, "--", "-DSIZE=10")
        done = run(TALLY, "bench", "sized.cpp", "--exact", "--steps", 100, "--", "-DSIZE=20", status=1)
        self.assertIn("alloc-bytes 10 B 20 B +100% worse", flat(done.stdout))
        self.assertIn("did not compile", run(TALLY, "bench", "sized.cpp", status=2).stderr)

    def test_python_can_use_it_through_ctypes(self):
        run(sys.executable, ROOT / "tests/install/from_python.py", PREFIX / "lib/libtally-bench.so",
            "--reps", 1, "--metrics", "time", "--out", "run.json")
        [row] = load("run.json")["benchmarks"]
        self.assertGreater(row["per_step"]["time"]["value"], 1000)
        self.assertEqual([(span["name"], span["calls"]) for span in row["spans"]], [("sum", 1)])

    def test_the_manual_pages_and_completions_know_the_flags(self):
        need("man", "zsh")
        for page in PREFIX.glob("share/man/man1/*"):
            self.assertEqual(run("man", "--warnings", "-l", page, env={"MANWIDTH": "120"}).stderr, "")
        self.assertIn("--margin METRIC=PERCENT", run("man", "-l", PREFIX / "share/man/man1/tally-ab.1").stdout)
        for words, expected in ("tally com", "compare"), ("tally ab --marg", "--margin"):
            script = (f". {PREFIX}/share/bash-completion/completions/tally; COMP_WORDS=({words}); "
                      "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tally; echo ${COMPREPLY[@]}")
            self.assertEqual(run("bash", "-c", script).stdout.strip(), expected)
        script = ("_arguments() { print -l -- $@ }; words=(tally ab --); CURRENT=3; "
                  f". {PREFIX}/share/zsh/vendor-completions/_tally")
        self.assertIn("*--margin[gate on this metric, with this margin]:value", run("zsh", "-fc", script).stdout)

    def test_the_counters_example_prints_a_cost_or_names_the_event(self):
        program = build("examples/counters/counters.c")
        self.assertRegex(run(program, env={"EVENTS": "time"}).stdout, r"time +[1-9]\d+ in")
        self.assertIn("cannot pin 'gone/event=1/'",
                      run(program, env={"EVENTS": "gone/event=1/,r00c0"}, status=1).stderr)

    def test_the_demo_measures_the_real_libraries(self):
        program = build("examples/libraries/libraries.c", "tally-bench",
                        after=[ROOT / "examples/libraries/data.c", "-lz", "-lsqlite3", "-lcjson"])
        run(program, "--reps", 1, "--out", "run.json")
        rows = {row["name"]: row["per_step"] for row in load("run.json")["benchmarks"]}
        # deflateInit asks for its state, window, two hash tables and a buffer.
        self.assertEqual(rows["zlib_deflate"]["allocs"]["value"], 5)
        self.assertTrue(all(row["time"]["value"] > 0 for row in rows.values()))

    def test_a_locale_with_a_decimal_comma_changes_no_output(self):
        (SCRATCH / "locales").mkdir()
        if run("localedef", "-i", "de_DE", "-f", "UTF-8", "locales/de", status=None).returncode:
            self.skipTest("the locales package is not installed")
        program = build("tests/install/localised.c", "tally-bench")
        done = run(program, "--time", "0.01", "--out", "run.json",
                   env={"LOCPATH": os.fspath(SCRATCH / "locales"), "LC_ALL": "de"})
        self.assertTrue(done.stdout.startswith("0,5\n") and done.stdout.endswith("0,5\n"))
        self.assertEqual(load("run.json")["benchmarks"][0]["per_step"]["allocs"]["value"], 0.5)
        self.assertIn("0.50", done.stdout)


main()
