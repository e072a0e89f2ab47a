"""Builds and runs programs against the installed copy, in a scratch directory."""

import atexit
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TALLY_TEST_BUILD"])
PREFIX = Path(os.environ["TALLY_TEST_PREFIX"])
TALLY = PREFIX / "bin/tally"
SCRATCH = Path(tempfile.mkdtemp(prefix="tally-test-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
SKIPPED = 77  # the exit status that CTest is told to show as a skip

# What can be tested is decided from the machine. If tally were asked, a broken part would excuse itself.
COUNTS_EXACTLY = platform.machine() == "x86_64"
needs_translator = unittest.skipUnless(COUNTS_EXACTLY, "the translator needs x86-64")


def run(*command, status=0, env=None, timeout=120, cwd=SCRATCH, **options):
    """Runs a command, and checks its exit status unless that is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=timeout,
        cwd=cwd,
        **options,
    )
    if status is not None and done.returncode != status:
        raise AssertionError(
            f"{shlex.join(map(str, command))} gave {done.returncode}, not {status}:\n"
            f"{done.stdout}{done.stderr}"
        )
    return done


def pkg_config(*arguments, prefix=PREFIX):
    env = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return shlex.split(run("pkg-config", *arguments, env=env).stdout)


def build(source, package="tally", flags=(), cc=None, before=(), after=(), static=False, prefix=PREFIX):
    """Compiles a file, named from the top of the project, as the README says to."""
    source = ROOT / source
    program = Path(tempfile.mkdtemp(dir=SCRATCH)) / source.stem
    cc = cc or ("g++" if source.suffix == ".cpp" else "gcc")
    libraries = pkg_config("--cflags", "--libs", package, *(["--static"] if static else []), prefix=prefix)
    done = run(
        cc, "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-D_GNU_SOURCE",
        f"-I{ROOT / 'tests'}", *(["-static"] if static else []), *flags, source,
        *before, *libraries, *after, "-o", program,
    )
    assert not done.stderr, done.stderr
    return program


def load(path):
    """Parses strictly: valid UTF-8, no NaN or Infinity, and no key twice."""

    def reject(word):
        raise ValueError(f"{word} is not JSON")

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs), f"a key is repeated: {[k for k, _ in pairs]}"
        return dict(pairs)

    text = (SCRATCH / path).read_text(encoding="utf-8")
    return json.loads(text, parse_constant=reject, object_pairs_hook=unique)


def flat(text):
    """Text without its line wrapping."""
    return " ".join(text.split())


def need(*programs):
    """Skips the test, saying why, unless these programs are installed."""
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not installed")


def main():
    """Runs the tests. If any was skipped, CTest shows a skip rather than a pass."""
    result = unittest.main(exit=False).result
    for test, reason in result.skipped:  # in cmocka's words, so that scripts/skips reads both
        print(f"skipped: {flat(reason)}\n[  SKIPPED ] {test.id().replace('__main__.', '')}")
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(SKIPPED if result.skipped else 0)
