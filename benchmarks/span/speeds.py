"""Prints a cost over two timer reads, at the machine's full speed and in its slow spells.

The timer does not feel a slow spell, so the ratio depends on it. Each process also times some fixed
work, and is sorted by that, never by its own ratio.
"""

import os
import statistics
import subprocess
from typing import Callable, NamedTuple

PROCESSES = 31
FULL_SPEED, SLOW_SPELL = 1.15, 1.4  # the fixed work's time over its least


class Row(NamedTuple):
    label: str
    targets: tuple[float, ...]  # at full speed, and then in slow spells
    run: Callable[[], str]
    results: list[list[float]]


rows: list[Row] = []


def output(*command: object, **variables: str) -> str:
    env = {**os.environ, "TALLY_OUT": "/dev/null", **variables}
    return subprocess.run([*map(str, command)], env=env, check=True, capture_output=True, text=True).stdout


def add_row(label: str, targets: tuple[float, ...], *command: object, **variables: str) -> None:
    """The command prints a ratio and the fixed work's time. Of two threads, the slower counts."""
    rows.append(Row(label, targets, lambda: output(*command, **variables), []))


def cell(ratios: list[float], targets: tuple[float, ...]) -> str:
    if not ratios:
        return f"{'not seen':>12}{'':22}"
    ratio = statistics.median(ratios)
    verdict = f"{'meets' if ratio <= targets[0] else 'MISSES'} {targets[0]}" if targets else ""
    return f"{ratio:12.2f} {f'({len(ratios)})':5} {verdict:15}"


def print_table() -> None:
    """The rows take turns, so that each meets every spell."""
    for row in rows * PROCESSES:
        row.results.append(max([*map(float, line.split())] for line in row.run().splitlines()))
    least = min(work for row in rows for _, work in row.results)
    print(f"{'Median ratio (processes)':32}{'full speed':>12}{'':22}{'slow spells':>12}")
    for label, targets, _, runs in rows:
        fast = [ratio for ratio, work in runs if work <= FULL_SPEED * least]
        slow = [ratio for ratio, work in runs if work >= SLOW_SPELL * least]
        print(f"{label:32}{cell(fast, targets)}{cell(slow, targets[1:])}".rstrip())
    print(f"The fixed work took at least {least:.2f} ns. If another run shows less, this one never met full speed.")
