"""The main job, from outside the checkout, after each way of getting tally."""

import unittest

from harness import BUILD, ROOT, SCRATCH, load, main, need, run

FIRST = ROOT / "examples/first/first.c"


class Packages(unittest.TestCase):
    def assert_measures(self, *command):
        run(*command, "--filter", "copy", "--reps", 1, "--out", "run.json")
        per_step = load("run.json")["benchmarks"][0]["per_step"]
        self.assertEqual(per_step["alloc-bytes"]["value"], 15)
        counts = "missing" not in run(BUILD / "bin/tally", "events", "exact-instructions").stdout
        self.assertEqual(per_step["exact-instructions"]["value"] is not None, counts)

    def test_the_debian_package_holds_a_working_install(self):
        need("dpkg-shlibdeps", "file")
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "deb")
        [package] = (SCRATCH / "deb").glob("*.deb")
        self.assertIn("libjansson4", run("dpkg-deb", "--field", package, "Depends").stdout)
        run("dpkg-deb", "--extract", package, "root")
        self.assert_measures(SCRATCH / "root/usr/bin/tally", "bench", FIRST)

    def test_the_source_tarball_builds_through_fetch_content_and_adds_nothing(self):
        run("cpack", "--config", BUILD / "CPackSourceConfig.cmake", "-B", "source")
        [tarball] = (SCRATCH / "source").glob("*.tar.gz")
        self.assertNotRegex(run("tar", "-tf", tarball).stdout, r"/\.git/|\.o\n|node_modules")
        run("tar", "-xf", tarball)
        source = SCRATCH / tarball.name.removesuffix(".tar.gz")
        for words in "init -q -b main", "add -A", "-c user.name=t -c user.email=t@example.com commit -qm all":
            run("git", *words.split(), cwd=source)
        project = SCRATCH / "project"
        project.mkdir()
        (project / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.21)
            project(user C)
            include(CTest)
            add_compile_options(-Wall -Wextra -Wpedantic -Werror)
            include(FetchContent)
            FetchContent_Declare(tally GIT_REPOSITORY file://{source} GIT_TAG main)
            FetchContent_MakeAvailable(tally)
            add_executable(first {FIRST})
            target_link_libraries(first tally::bench)
        """)
        output = [run("cmake", "-S", project, "-B", "b"), run("cmake", "--build", "b", "-j2", timeout=350)]
        self.assertNotRegex("".join(done.stdout + done.stderr for done in output), "(?i)warning")
        self.assertIn("Total Tests: 0", run("ctest", "--test-dir", "b", "-N").stdout)
        self.assert_measures(SCRATCH / "b/first")


main()
