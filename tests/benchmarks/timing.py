"""Timing for the benchmarks. Rivals take turns, so that a change in the machine hits them alike."""

import statistics
import time


def medians(*rivals, repeats=15):
    """Each function's median time in seconds, after one warm-up."""
    times = [[] for _ in rivals]
    for _ in range(repeats + 1):
        for rival, taken in zip(rivals, times, strict=True):
            start = time.perf_counter()
            rival()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def row(*cells):
    """Print a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(title, *cells):
    print(f"\n{title}\n")
    row(*cells)
    row(*["---"] * len(cells))
