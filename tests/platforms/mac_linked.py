"""The libraries and the command, compiled against Apple's headers and linked for both kinds of Mac."""

import os
import unittest

from harness import ROOT, SCRATCH, main, need, run
from ports import Port


def script(path, command):
    text = f'#!/bin/bash\nexec {command} "${{@/#-Wl,-needed-l/-Wl,-needed_library,}}"\n'  # zig lacks Apple's flag
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
        path.chmod(0o755)
    return path


def stand_ins(port):
    """zig has no libiconv. With this one, every other symbol must be libSystem's or ours."""
    folder = port.tree / "iconv"
    folder.mkdir(exist_ok=True)
    (folder / "empty.c").write_text("".join(f"void iconv{name}(void) {{}}\n" for name in ("", "_open", "_close")))
    run(port.cc, "-O1", "-shared", folder / "empty.c", "-o", folder / "libiconv.dylib")
    return f"-DIconv_LIBRARY={folder}/libiconv.dylib", f"-DIconv_INCLUDE_DIR={folder}"


def setUpModule():
    script(SCRATCH / "sw_vers", "printf 13.0%.0s")  # or CMake assumes a macOS that has no @rpath
    os.environ["PATH"] += f":{SCRATCH}"


class Linked(unittest.TestCase):
    def link(self, arch, apples_name, with_command):
        need("zig")
        port = Port(f"macos-{arch}")
        port.cc = script(port.tree / "cc", f"zig cc -target {arch}-macos")
        port.install("-DCMAKE_SYSTEM_NAME=Darwin", f"-DCMAKE_SYSTEM_PROCESSOR={apples_name}",
                     f"-DCMAKE_AR={script(port.tree / 'ar', 'zig ar')}",
                     f"-DCMAKE_RANLIB={script(port.tree / 'ranlib', 'zig ranlib')}",
                     "-DCMAKE_INSTALL_NAME_TOOL=false", "-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON",
                     "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON", "-DCMAKE_IGNORE_PREFIX_PATH=/;/usr;/usr/local",
                     "-DCMAKE_C_FLAGS_RELEASE=-O0 -g0 -fno-sanitize=undefined", f"-DTALLY_CLI={with_command}",
                     *stand_ins(port))
        run(port.cc, "-c", ROOT / "tests/platforms/mac/layout.c", "-o", SCRATCH / "layout.o")
        programs = [*(port.build(f"examples/{name}.c") for name in ("first/first", "profile/search", "pipeline/pipeline")),
                    port.build("tests/hardening/host.c", package="tally-heap")]
        libraries = [port.prefix / f"lib/lib{name}.dylib" for name in ("tally", "tally-heap", "tally-bench")]
        for binary in programs + libraries + [port.tally] * with_command:
            self.assertRegex(run("file", "-L", binary).stdout, f"Mach-O 64-bit {apples_name} .*NOUNDEFS")
        self.assertTrue(b"__interpose\0" in libraries[1].read_bytes())
        self.assertTrue(b"@rpath/libtally-heap.0.dylib" in programs[-1].read_bytes())

    def test_apple_silicon(self):
        self.link("aarch64", "arm64", with_command=True)

    def test_intel(self):
        self.link("x86_64", "x86_64", with_command=False)  # the command has no code for one processor alone


main()
