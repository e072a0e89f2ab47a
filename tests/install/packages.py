"""The main job, from outside the checkout, after each way of getting tally."""

import re
import unittest

from harness import BUILD, COUNTS_EXACTLY, ROOT, SCRATCH, load, main, need, run

FIRST = ROOT / "examples/first/first.c"


class Packages(unittest.TestCase):
    def assert_measures(self, *command):
        run(*command, "--filter", "copy", "--reps", 1, "--out", "run.json")
        per_step = load("run.json")["benchmarks"][0]["per_step"]
        self.assertEqual(per_step["alloc-bytes"]["value"], 15)
        self.assertEqual(per_step["exact-instructions"]["value"] is not None, COUNTS_EXACTLY)

    def test_the_debian_package_holds_a_working_install(self):
        need("dpkg-shlibdeps", "file")
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "deb")
        [package] = (SCRATCH / "deb").glob("*.deb")
        wanted = re.findall(r"\blib[\w.+-]+", run("dpkg-deb", "--field", package, "Depends", "Recommends").stdout)
        files = run("dpkg-query", "--listfiles", *wanted).stdout  # which fails on a name that is not installed
        for library in "c", "dw", "pfm", "microhttpd", *["Zydis"] * COUNTS_EXACTLY:
            self.assertIn(f"/lib{library}.so.", files)
        run("dpkg-deb", "--extract", package, "root")
        self.assert_measures(SCRATCH / "root/usr/bin/tally", "bench", FIRST)

    def test_a_packagers_flags_give_a_working_install_and_write_nowhere_else(self):
        """Between them, these are what Debian, Ubuntu, Fedora and Arch pass, less the slow -ffat-lto-objects."""
        libdir = "lib/" + run("gcc", "-print-multiarch").stdout.strip()
        flags = {
            "CFLAGS": "-O2 -flto=auto -fstack-protector-strong -fstack-clash-protection "
                      "-fexceptions -fno-omit-frame-pointer -Wformat -Werror=format-security -D_FORTIFY_SOURCE=3"
                      + " -fcf-protection" * COUNTS_EXACTLY,
            "LDFLAGS": "-Wl,-z,relro,-z,now,--as-needed,-Bsymbolic-functions -flto=auto",
        }
        here, stage = SCRATCH / "packager", SCRATCH / "stage"
        here.mkdir()
        run("cmake", "-S", ROOT, "-B", "b", "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_INSTALL_PREFIX=/usr",
            f"-DCMAKE_INSTALL_LIBDIR={libdir}", "-DBUILD_SHARED_LIBS=ON", "-DBUILD_TESTING=OFF", env=flags, cwd=here)
        run("cmake", "--build", "b", "-j2", cwd=here, timeout=350)
        run("cmake", "--install", "b", env={"DESTDIR": str(stage)}, cwd=here)
        self.assertEqual([path.name for path in (*here.iterdir(), *stage.iterdir())], ["b", "usr"])
        self.assertTrue((stage / "usr" / libdir / "libtally.so").exists())

        tally = stage / "usr/bin/tally"
        self.assert_measures(tally, "bench", FIRST)
        libraries = run("pkg-config", "--static", "--cflags", "--libs", "tally-bench",
                        env={"PKG_CONFIG_PATH": f"{stage}/usr/{libdir}/pkgconfig"}).stdout.split()
        run("gcc", "-O2", "-static", FIRST, *libraries, "-o", "static")
        self.assert_measures(tally, "bench", "./static")
        run(tally, "record", "--heap=all", "--cpu", "--locks", "--out", "run.json", "--", "sqlite3", ":memory:", "select 1")
        recorded = load("run.json")
        self.assertGreater(recorded["totals"]["allocs"], 100)
        self.assertTrue(recorded["locks"])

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
        output = [run("cmake", "-S", project, "-B", "b", "-G", "Unix Makefiles", "-DCMAKE_BUILD_TYPE=Debug"),
                  run("cmake", "--build", "b", "-j2", timeout=350)]
        self.assertEqual(re.findall(r"(?i).*\bwarning\b.*", "".join(done.stdout + done.stderr for done in output)), [])
        self.assertIn("Total Tests: 0", run("ctest", "--test-dir", "b", "-N").stdout)
        self.assert_measures(SCRATCH / "b/first")


main()
