"""sample_size beside a binary search over SciPy, and the time of the notebook's tables."""

from bisect import bisect_left
from functools import partial

from scipy.stats import hypergeom
from timing import header, medians, row

from howsure import sizing


def with_scipy(total, broken):
    return bisect_left(range(total + 1), 0.95, key=lambda n: hypergeom.sf(0, total, broken, n))


def tables():
    totals = [1_000, 10_000, 100_000, 1_000_000]
    sizing.growth_table(totals, share=0.01)
    sizing.growth_table(totals, broken=20)
    return [sizing.max_broken(2000, 277, found) for found in (0, 1, 3)]


header("sample_size", "total", "broken", "howsure, ms", "SciPy, ms", "times faster")
for total in 10**6, 10**9:
    for broken in 1, 20, total // 100:
        rivals = [partial(size, total, broken) for size in (sizing.sample_size, with_scipy)]
        ours, theirs = medians(*rivals, repeats=15 if total < 10**9 else 1)
        row(
            f"{total:,}",
            f"{broken:,}",
            f"{1e3 * ours:.3f}",
            f"{1e3 * theirs:,.1f}",
            f"{theirs / ours:,.0f}",
        )
print(f"\nAll the notebook's tables: {1e3 * medians(tables)[0]:.1f} ms")
