"""tally ab --git, and the commands of the GitHub Actions recipe, on local repositories."""

import json
import os
import re
import tempfile
import textwrap
import unittest
from pathlib import Path

from harness import PREFIX, ROOT, SCRATCH, TALLY, flat, main, need, run

RECIPE = ROOT / "examples/github/benchmarks.yml"
MAKEFILE = f"""bench:
\tcc -O2 -D_GNU_SOURCE -I{ROOT}/tests -include library/work.h -include local.h \\
\t   {ROOT}/tests/command/compare/programs/subject.c $$(pkg-config --cflags --libs tally-bench) -o bench
"""
(SCRATCH / "gitconfig").write_text(
    "[user]\nname = test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n"
    "[init]\ndefaultBranch = main\n[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n")
(SCRATCH / "temporary").mkdir()
os.environ.update(GIT_CONFIG_GLOBAL=str(SCRATCH / "gitconfig"), TMPDIR=str(SCRATCH / "temporary"),
                  PKG_CONFIG_PATH=str(PREFIX / "lib/pkgconfig"))


def git(where, *words):
    return run("git", "-C", where, *words).stdout.strip()


def commit(where, files):
    for name, text in files.items():
        (where / name).parent.mkdir(exist_ok=True)
        (where / name).write_text(text)
    git(where, "add", "-A")
    git(where, "commit", "-m", "change")
    return git(where, "rev-parse", "HEAD")


LIBRARY, UPSTREAM = SCRATCH / "library", SCRATCH / "upstream"
git(SCRATCH, "init", LIBRARY)
git(SCRATCH, "init", UPSTREAM)
commit(LIBRARY, {"work.h": "#define BLOCKS 1\n"})
WITHOUT_BENCHMARK = commit(UPSTREAM, {"README": "a project\n"})
git(UPSTREAM, "submodule", "add", f"file://{LIBRARY}", "library")
BASE = commit(UPSTREAM, {"Makefile": MAKEFILE, "local.h": ""})
commit(LIBRARY, {"work.h": "#define BLOCKS 2\n"})
git(UPSTREAM / "library", "pull")
commit(UPSTREAM, {})


def clone(*flags):
    where = Path(tempfile.mkdtemp(dir=SCRATCH)) / "a checkout"
    git(SCRATCH, "clone", "--recurse-submodules", *flags, f"file://{UPSTREAM}", where)
    return where


# A project whose benchmark calls a library, which allocates as many blocks as count.c says.
BENCHMARK = """#include <tally/bench.h>
#include <stdlib.h>
int count(void);
TALLY_BENCH(work, b) { TALLY_LOOP(b) for (int i = count(); i--;) { void *p = malloc(8); tally_keep(p); free(p); } }
int main(int argc, char **argv) { return tally_bench_main(argc, argv); }
"""
LINK = "cc -O1 suite/main.c {} $(pkg-config --cflags --libs tally-bench) -o bench"
STATIC = LINK.format("count.c")
SHARED = "cc -shared -fPIC count.c -o libcount.so && " + LINK.format("-L. -lcount")


def counting(blocks):
    return {"count.c": f"int count(void) {{ return {blocks}; }}\n"}


def project(*versions, flags=()):
    where = Path(tempfile.mkdtemp(dir=SCRATCH)) / "a project"
    git(SCRATCH, "init", *flags, where)
    for files in versions:
        commit(where, {".gitignore": "/bench\n*.so\n*.o\n", **files})
    return where


def twice_as_bad(**options):
    return project({"suite/main.c": BENCHMARK, **counting(1)}, counting(2), **options)


def everything_in(where):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in where.rglob("*")}


class Revisions(unittest.TestCase):
    def ab(self, where, revisions, status, build="make bench", *flags, env=None):
        before = everything_in(where)
        done = run(TALLY, "ab", "--git", revisions, "--build", build, "bench", "--exact", "--metrics", "allocs",
                   "--time", "0.01", "--filter", "work", "--format", "json", *flags, cwd=where, status=status, env=env)
        self.assertEqual(everything_in(where), before)
        self.assertEqual(list((SCRATCH / "temporary").iterdir()), [])
        if status == 2:
            return done.stderr
        return [(row["old"], row["new"]) for row in json.loads(done.stdout)["rows"]]

    def test_revisions_and_the_working_tree_are_built_without_touching_the_checkout(self):
        where = clone()
        (where / "untracked.h").write_text("#undef BLOCKS\n#define BLOCKS (EDITED + 4)\n")
        (where / "local.h").write_text('#include "untracked.h"\n')
        (where / "library/work.h").write_text("#define EDITED 3\n")
        self.assertEqual(self.ab(where, "HEAD~1..HEAD", 1), [(1, 2)])
        self.assertEqual(self.ab(where, "HEAD", 1), [(2, 7)])

    def test_untracked_build_products_are_not_copied(self):
        where = clone()
        (where / "out").mkdir()
        for name in "out/CMakeCache.txt", "out/Makefile", "bench":
            (where / name).write_text("stale")
        self.assertEqual(self.ab(where, "HEAD", 0, "[ ! -e out ] && [ ! -e bench ] && make bench"), [(2, 2)])

    def test_what_goes_wrong_is_named(self):
        where = clone("--depth", "1")
        self.assertIn("git fetch --depth 1 origin", self.ab(where, BASE, 2))
        self.assertIn("no such compiler", self.ab(where, "HEAD", 2, "echo no such compiler; false"))
        self.assertIn("made no 'bench'", self.ab(where, "HEAD", 2, "true"))
        self.assertIn("--allow-empty", self.ab(clone(), WITHOUT_BENCHMARK, 2))
        self.assertIn("--deepen", self.ab(where, "HEAD~1", 2))
        self.assertIn("no 'absent' here", self.ab(where, "HEAD", 2, "true", "--keep", "absent"))
        for outside in "..", ".", ".git/config", SCRATCH / "gitconfig":
            self.assertIn("inside the checkout", self.ab(where, "HEAD", 2, "true", "--keep", outside))

    def test_partial_and_sha_256_clones_are_compared(self):
        upstream = twice_as_bad(flags=["--object-format=sha256"])
        where = upstream.with_name("partial")
        git(SCRATCH, "clone", "--filter=blob:none", "--origin", "elsewhere", f"file://{upstream}", where)
        self.assertIn("?", git(where, "rev-list", "--objects", "--missing=print", "HEAD"))
        self.assertEqual(self.ab(where, "HEAD~1", 1, STATIC), [(1, 2)])

    def test_a_submodule_is_fetched_only_if_the_build_needs_it(self):
        where = twice_as_bad()
        (where / ".gitmodules").write_text(f'[submodule "data"]\npath = data\nurl = {SCRATCH}/gone\n')
        git(where, "add", ".gitmodules")
        git(where, "update-index", "--add", "--cacheinfo", f"160000,{BASE},data")
        git(where, "commit", "-m", "add a submodule that is out of reach")
        self.assertEqual(self.ab(where, "HEAD~2..HEAD", 1, STATIC), [(1, 2)])
        bare = where.with_name("without submodules")
        git(SCRATCH, "clone", f"file://{UPSTREAM}", bare)
        self.assertEqual(self.ab(bare, "HEAD~1..HEAD", 1), [(1, 2)])

    def test_kept_files_measure_a_base_that_lacks_the_benchmark(self):
        where = project({"suite/obsolete.c": "#error\n", **counting(1)}, counting(3))
        (where / "suite/obsolete.c").unlink()
        (where / "suite/main.c").write_text(BENCHMARK)
        (where / "suite/main.o").write_text("built from today's code")
        self.assertIn("--keep suite/main.c", self.ab(where, "HEAD~1", 2, STATIC))
        build = f'[ "$(ls suite)" = main.c ] && {STATIC}'
        self.assertEqual(self.ab(where, "HEAD~1", 1, build, "--keep", "suite/"), [(1, 3)])

    def test_a_kept_file_is_not_written_through_a_link_that_a_revision_has(self):
        where = project(counting(1))
        (where.parent / "outside").mkdir()
        (where / "suite").symlink_to(where.parent / "outside")
        commit(where, {})
        (where / "suite").unlink()
        commit(where, {"suite/main.c": BENCHMARK})
        self.assertIn("behind a link", self.ab(where, "HEAD~1..HEAD", 2, STATIC, "--keep", "suite/main.c"))
        self.assertEqual(list((where.parent / "outside").iterdir()), [])

    def test_allow_empty_excuses_a_new_benchmark_and_not_a_broken_build(self):
        where = project(counting(1), {"suite/main.c": BENCHMARK}, {"build.sh": STATIC})
        self.assertEqual(self.ab(where, "HEAD~2", 0, "sh build.sh", "--allow-empty"), [])
        self.assertIn("failed to build", self.ab(where, "HEAD~1", 2, "sh build.sh", "--allow-empty"))

    def test_each_side_loads_its_own_library_or_is_refused(self):
        where = twice_as_bad()
        run("sh", "-c", SHARED, cwd=where)
        self.assertEqual(self.ab(where, "HEAD~1", 1, SHARED, env={"LD_LIBRARY_PATH": str(where)}), [(1, 2)])
        fixed = f"{SHARED} '-Wl,-rpath,{where}'"
        self.assertIn("in place of its own libcount.so", self.ab(where, "HEAD~1", 2, fixed))

    def test_a_program_that_passes_over_the_library_beside_it_is_refused(self):
        old, new = project({"suite/main.c": BENCHMARK, **counting(1)}), twice_as_bad()
        for where in old, new:
            run("sh", "-c", SHARED, cwd=where)
        done = run(TALLY, "ab", old / "bench", new / "bench", env={"LD_LIBRARY_PATH": str(new)}, status=2)
        self.assertIn(f"{old}/bench would load {new}/libcount.so", done.stderr)


class Recipe(unittest.TestCase):
    def step(self, name, where, **env):
        text = RECIPE.read_text(encoding="utf-8")
        script = re.search(rf"- name: {name}\n.*?run: \|\n(.*?)\n\n", text, re.S)[1]
        settings = dict(re.findall(r"^  ([A-Z]+): (.*)$", text, re.M))
        settings["FLAGS"] += " --exact --time 0.01 --filter work"
        return run("bash", "-e", "-c", textwrap.dedent(script), cwd=where, env={**settings, **env})

    def compare(self, where, **env):
        temporary = Path(tempfile.mkdtemp(dir=SCRATCH))
        (temporary / "tally").symlink_to(PREFIX)
        self.step("Compare", where, RUNNER_TEMP=str(temporary), GITHUB_STEP_SUMMARY=str(temporary / "summary"),
                  GITHUB_OUTPUT=str(temporary / "output"), **env)
        return temporary, (temporary / "summary").read_text(encoding="utf-8"), (temporary / "output").read_text()

    def test_a_shallow_clone_with_a_submodule_gets_its_verdict_and_one_comment(self):
        need("jq")
        temporary, summary, output = self.compare(clone("--depth", "2", "--shallow-submodules"))
        self.assertIn("| work | allocs | 1 | 2 | +100% |", summary)
        self.assertEqual(output, "status=1\n")
        # A stand-in for gh that lists the given comments, and logs anything else.
        (temporary / "gh").write_text(
            '#!/bin/sh\nif [ "$2" = --paginate ]; then printf %s "$COMMENTS" | jq -r "$5"; else echo "$4 $5"; fi\n')
        (temporary / "gh").chmod(0o755)
        ours = {"id": 7, "user": {"type": "Bot"}, "body": "<!-- tally -->\nearlier"}
        quoted = {"id": 5, "user": {"type": "User"}, "body": ours["body"]}
        for comments, request in ([quoted], "POST repos/o/r/issues/3/comments"), ([quoted, ours], "PATCH repos/o/r/issues/comments/7"):
            done = self.step("Comment", SCRATCH, PATH=f"{temporary}:{os.environ['PATH']}", NUMBER="3",
                             RUNNER_TEMP=str(temporary), GITHUB_REPOSITORY="o/r", COMMENTS=json.dumps(comments))
            self.assertEqual(done.stdout.strip(), request)

    def test_it_is_red_whenever_it_could_not_compare(self):
        first = {"suite/main.c": BENCHMARK, **counting(1)}
        renamed = {"suite/main.c": BENCHMARK.replace("(work,", "(work2,"), "build.sh": STATIC}
        for versions in [first, {"build.sh": STATIC}], [{**first, "build.sh": STATIC}, renamed]:
            _, summary, output = self.compare(project(*versions), BUILD="sh build.sh")
            self.assertNotEqual(output, "status=0\n")
            self.assertNotIn("Passed", flat(summary))

    def test_actionlint_accepts_it(self):
        need("actionlint")
        self.assertEqual(run("actionlint", RECIPE).stdout, "")


main()
