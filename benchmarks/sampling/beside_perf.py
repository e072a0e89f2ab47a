"""`tally record --pid` beside `perf record --call-graph dwarf`, on a Redis that is under load on loopback.

It needs perf, and Debian's redis-tools. Run it as root to compare the kernel's frames too.
"""

import argparse
import collections
import contextlib
import json
import os
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

PERF = ["perf", "record", "--quiet", "--no-buildid", "-e", "cpu-clock", "-F", "1000", "--call-graph", "dwarf"]
TOP = 20
MOST_POINTS, MOST_WAIT_ERROR, MOST_SLOWDOWN, LEAST_SIZE_RATIO = 3, 0.10, 0.03, 20


@contextlib.contextmanager
def running(*command: object) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def cpu_seconds(pid: int) -> float:
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


class Redis:
    def __init__(self, stack: contextlib.ExitStack, folder: Path) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        # The server and the checker are one program, and the server's own package would start a service.
        (folder / "redis-server").symlink_to(str(shutil.which("redis-check-rdb")))
        self.pid = stack.enter_context(running(
            folder / "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder,
            "--pidfile", folder / "pid", "--enable-debug-command", "local")).pid
        for _ in range(200):
            if (folder / "pid").exists():
                break
            time.sleep(0.05)
        else:
            sys.exit("Redis did not start")
        self.link = stack.enter_context(socket.create_connection(("127.0.0.1", port))).makefile("rwb")
        client = stack.enter_context(running("redis-benchmark", "-h", "127.0.0.1", "-p", port, "-n", 2 * 10**9,
                                             "-r", 10000, "-q", "set", "key:__rand_int__", "value"))
        # The rate depends far more on whether these two share a processor than on any profiler.
        os.sched_setaffinity(self.pid, {min(os.sched_getaffinity(0))})
        os.sched_setaffinity(client.pid, {max(os.sched_getaffinity(0))})
        time.sleep(0.5)

    def ask(self, command: str) -> str:
        self.link.write(command.encode() + b"\r\n")
        self.link.flush()
        line = self.link.readline()
        return (self.link.read(int(line[1:]) + 2) if line.startswith(b"$") else line).decode()

    def figure(self, section: str, before: str) -> float:
        return float(re.findall(before + r"([\d.]+)", self.ask(f"info {section}"))[0])

    def progress(self, tool: int) -> tuple[float, float, float, float]:
        """The time, the server's CPU time, the tool's, and the requests so far."""
        requests = self.figure("stats", "total_commands_processed:")
        return time.monotonic(), cpu_seconds(self.pid), cpu_seconds(tool), requests


def plain(function: str) -> str:
    """The two tools choose differently among the aliases of libc's functions, and the compiler's clones."""
    return re.sub(r"^_*(GI_+)?(libc_)?|[.@].*", "", function)


def shares(stacks: list[tuple[set[str], float]]) -> dict[str, float]:
    whole = sum(weight for _, weight in stacks)
    found: dict[str, float] = collections.defaultdict(float)
    for functions, weight in stacks:
        for function in functions:
            found[function] += 100 * weight / whole
    return found


def compare_profiles(tally: str, redis: Redis, folder: Path, seconds: float) -> bool:
    """Both tools watch the same stretch of time."""
    ours, theirs = folder / "run.json", folder / "perf.data"
    with running(*PERF, "-p", redis.pid, "-o", theirs, "sleep", seconds) as perf:
        subprocess.run([tally, "record", "--cpu", f"--pid={redis.pid}", f"--duration={seconds}", f"--out={ours}"],
                       check=True, stderr=subprocess.DEVNULL)
        perf.wait()
    script = subprocess.run(["perf", "script", "--no-inline", "-F", "ip,sym", "-i", theirs], check=True,
                            capture_output=True, text=True).stdout
    by_perf = shares([({plain(line.split()[1]) for line in sample.strip().splitlines()}, 1)
                      for sample in script.split("\n\n") if sample.strip()])
    # Without the kernel's samples, perf's shares are of the time in user space alone.
    by_tally = shares([({plain(frame["function"]) for frame in stack["frames"] if not frame.get("inlined")},
                        stack["time"]) for stack in json.loads(ours.read_text())["cpu"]["stacks"]
                       if stack.get("samples")])
    # tally ends a stack at main.
    named = [name for name in by_perf if name not in ("[unknown]", "start", "start_main", "start_call_main",
                                                      "start_main_impl")]
    top = sorted(named, key=lambda name: -by_perf[name])[:TOP]
    print(f"  {'with callees':36}{'perf':>7}{'tally':>7}")
    for name in top:
        print(f"  {name:36}{by_perf[name]:6.1f}%{by_tally[name]:6.1f}%")
    worst = max(abs(by_perf[name] - by_tally[name]) for name in top)
    ratio = theirs.stat().st_size / ours.stat().st_size
    print(f"Largest difference in the top {TOP}: {worst:.1f} points (at most {MOST_POINTS})")
    print(f"Size of {seconds:g} s: {ours.stat().st_size / 1e6:.1f} MB, and perf's {theirs.stat().st_size / 1e6:.0f} MB:"
          f" 1/{ratio:.0f} (at most 1/{LEAST_SIZE_RATIO})")
    return worst <= MOST_POINTS and ratio >= LEAST_SIZE_RATIO


def plant_waits(tally: str, redis: Redis, folder: Path) -> bool:
    """Redis times its own DEBUG SLEEP, which it runs between the requests of the load."""
    errors = []
    for length, count in ((0.05, 10), (0.005, 100), (0.0005, 500)):
        redis.ask("config resetstat")
        with subprocess.Popen([tally, "record", "--wall", f"--pid={redis.pid}", f"--out={folder}/wall.json"],
                              stderr=subprocess.PIPE) as recorder:
            assert recorder.stderr
            recorder.stderr.readline()
            for _ in range(count):
                redis.ask(f"debug sleep {length}")
                time.sleep(0.001)
            recorder.terminate()
            recorder.communicate()
        found = sum(stack["time"] for stack in json.loads((folder / "wall.json").read_text())["wall"]["stacks"]
                    if any(frame["function"] == "debugCommand" for frame in stack["frames"]))
        errors.append(found / 1e3 / redis.figure("commandstats", r"cmdstat_debug:calls=\d+,usec=") - 1)
        print(f"{count} planted waits of {length * 1e3:g} ms: {errors[-1]:+.1%} (within {MOST_WAIT_ERROR:.0%})")
    return max(map(abs, errors)) <= MOST_WAIT_ERROR


def measure_slowdown(tally: str, redis: Redis, folder: Path, rounds: int) -> bool:
    """The tools take short turns in a random order, and each is set against the same round's turn with none."""
    tools: dict[str, list[object]] = {
        "none": ["sleep", 9],
        "tally --cpu": [tally, "record", "--cpu", "--pid", redis.pid],
        "tally --wall": [tally, "record", "--wall", "--pid", redis.pid],
        "perf": [*PERF, "-p", redis.pid, "-o", folder / "perf.data"],
    }
    costs: dict[str, list[tuple[float, float, float]]] = {name: [] for name in tools}
    order = random.Random(1)
    for _ in range(rounds):
        for name in order.sample(list(tools), len(tools)):
            with running(*tools[name]) as tool:
                time.sleep(0.15)
                start = redis.progress(tool.pid)
                time.sleep(0.25)
                elapsed, cpu, own, requests = (now - then for now, then in zip(redis.progress(tool.pid), start))
                assert tool.poll() is None, f"{name} has failed"
            costs[name].append((elapsed / requests, cpu / requests, own / elapsed))
    medians = {}
    for name in list(tools)[1:]:
        rises = [[cost[i] / bare[i] - 1 for cost, bare in zip(costs[name], costs["none"])] for i in range(2)]
        low, medians[name], high = statistics.quantiles(rises[0], n=4)
        print(f"{name}: time per request {medians[name]:+.1%} (quartiles {low:+.1%} to {high:+.1%}),"
              f" the server's CPU time {statistics.median(rises[1]):+.1%};"
              f" it takes {statistics.median(cost[2] for cost in costs[name]):.1%} of a processor itself")
    return medians["tally --cpu"] <= MOST_SLOWDOWN


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tally")
    parser.add_argument("--seconds", type=float, default=60, help="of the recording that is compared")
    parser.add_argument("--rounds", type=int, default=40, help="of the slowdown's measurement")
    parser.add_argument("--only", choices=["profiles", "waits", "slowdown"])
    options = parser.parse_args()
    for program in ("perf", "redis-check-rdb", "redis-benchmark"):
        if not shutil.which(program):
            sys.exit(f"{program} is not installed; install linux-perf and redis-tools")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        redis = Redis(stack, folder)
        met = []
        if options.only in (None, "profiles"):
            met.append(compare_profiles(options.tally, redis, folder, options.seconds))
        if options.only in (None, "waits"):
            met.append(plant_waits(options.tally, redis, folder))
        if options.only in (None, "slowdown"):
            met.append(measure_slowdown(options.tally, redis, folder, options.rounds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
