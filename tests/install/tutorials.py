"""Follows each tutorial as a reader would: runs its commands, makes its edits, and looks for what it promises."""

import os
import re
import shutil
import unittest

from harness import PREFIX, ROOT, SCRATCH, flat, main, need, needs_translator, run

ENVIRONMENT = {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}", "PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig",
               **{f"GIT_{who}_{what}": "t@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}}


def script_of(page):
    """One shell script for all the page's blocks. Each block of commands leaves its output and status in numbered files."""
    lines = ["trap 'kill $(jobs -p) 2>/dev/null || true' EXIT"]
    for number, (kind, text) in enumerate(re.findall(r"```(\w*)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)):
        if kind == "sh":
            lines.append(f"{{\n{text}}} >'{SCRATCH}/{number}.out' 2>&1; echo \"status $?\" >'{SCRATCH}/{number}.status'")
        elif kind == "diff":
            (SCRATCH / f"{number}.diff").write_text(text)
            lines.append(f"git apply --recount '{SCRATCH}/{number}.diff' || exit")
    return "\n".join(lines)


def follow(page):
    """What each block of commands printed, in order."""
    shutil.copytree(ROOT / "examples/tutorial", SCRATCH / "examples/tutorial", dirs_exist_ok=True)
    run("bash", "-c", script_of(page), env=ENVIRONMENT, timeout=500)
    files = sorted(SCRATCH.glob("*.out"), key=lambda path: int(path.stem))
    outputs = [flat(path.read_text("utf-8") + " " + path.with_suffix(".status").read_text()) for path in files]
    for path in files:
        path.unlink()
    return outputs


class Tutorials(unittest.TestCase):
    def assert_outputs(self, page, *patterns):
        outputs = follow(page)
        self.assertEqual(len(outputs), len(patterns))
        for output, pattern in zip(outputs, patterns):
            self.assertRegex(output, pattern)

    @needs_translator
    def test_a_first_benchmark_a_failed_gate_and_its_fix(self):
        need("make")
        self.assert_outputs(
            "docs/tutorial.md", r"status 0$", r"total .* 4,001 .* status 0$",
            r"total_price \(orders\.c:\d+\) .*cJSON_GetArrayItem.* Failed.* status 1$",
            r"cJSON_GetArrayItem\(orders, i\).* status 0$", r"status 0$")

    def test_a_slow_servers_wait_and_its_busy_code(self):
        need("redis-server", "redis-benchmark")
        self.assert_outputs(
            "docs/tutorial-server.md", r"status 0$", r"runnable blocked .*redis-server .* status 0$", r"^OK status 0$",
            r"CPU: .* samples.* status 0$", r"calls .*keysCommand.* status 0$", r"status 0$")


main()
