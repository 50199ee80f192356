"""One measurement: its value in base units, what tells it from others, and which way is better."""

import functools
import itertools
import re
import statistics
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from howsure._base.tracked import finite
from howsure._base.vocabulary import SIZE_UNITS, TIME_UNITS, unit_of
from howsure._base.words import quoted

# Besides times and sizes, the units of what is spent, and of work done. Plurals lose their s.
_SPENT = {"alloc", "allocation", "cycle", "instruction"}
_DONE = {
    *("op", "operation", "it", "iter", "iteration", "item", "elem", "element", "call", "run"),
    *("req", "request", "query", "querie", "transaction", "tx", "msg", "message", "event"),
    *("row", "record", "sample", "frame", "token", "tok", "bit", "kbit", "mbit", "gbit", "flop"),
}
_RATES = {"fps", "qps", "rps", "tps", "iops", "bps", "kbps", "mbps", "gbps", "flops", "gflops"}


@dataclass(frozen=True)
class Measure:
    """What one process measured. `value` is None if it failed. An empty field is not known.

    Two measures are of one thing if they agree in name, unit, package, setting and version.
    """

    name: str
    value: float | None
    unit: str = "s"
    higher_is_better: bool | None = None  # None if no unit, format or user says
    package: str = ""
    setting: tuple[str, ...] = ()  # how it was run: its job, its environment, its machine
    version: str = ""  # of the benchmark's own code
    origin: str = ""  # such as its program, which tells it only from others of its own side
    printed: str = ""  # the unit as the tool wrote it
    number: float | None = None  # and the one number that it wrote, if that was all
    line: str = ""  # what it was read from, if that was in no known format


def measure(
    name: Any, value: Any, unit: str, higher_is_better: bool | None = None, **identity: Any
) -> Measure:
    """A value in base units: ns/op becomes s/op, and MB/s becomes B/s.

    Give `higher_is_better` only where the format or the user says. Otherwise the unit decides.
    """
    base, scale, _ = unit_of(unit)
    number = None if value is None else finite(name, value) * scale
    label = unicodedata.normalize("NFC", str(name))  # An accent has two spellings.
    higher = direction(unit) if higher_is_better is None else higher_is_better
    return Measure(label, number, base, higher, printed=unit, **identity)


def tracked(name: str, value: float, unit: str = "", higher: bool | None = None) -> Measure:
    """A value that the user's own code gave, in their own unit."""
    return Measure(name, value, unit, direction(unit) if higher is None else higher, printed=unit)


@functools.lru_cache(maxsize=4096)
def direction(unit: str) -> bool | None:
    """Whether higher is better in this unit: no for a cost, yes for work a second, else None.

    >>> [direction(unit) for unit in ("ms/op", "MB/s", "req/s", "errors/s", "hits/op", "%", "")]
    [False, True, True, None, None, None, None]
    """
    base, _, rate = unit_of(unit)
    what = base.partition("/")[0]
    word = what.lower().removesuffix("s")
    if rate:
        return True if what == "B" or word in _DONE or what.lower() in _RATES else None
    last = re.split("[-_ ]", what)[-1]  # Go's own are such as p99-ns and peak-RSS-bytes.
    return False if last in TIME_UNITS or last in SIZE_UNITS or word in _SPENT else None


def identified(*sides: Sequence[Measure]) -> list[list[Measure]]:
    """The measures of each side, or of each build, with a name of its own for each thing.

    A name gains just the fields in which those who share it differ. It leaves out the unit.

    >>> jobs = [Measure("put", 1, setting=("x64", job)) for job in ("net8", "net9")]
    >>> [each.name for each in identified([*jobs, Measure("get", 1, package="shop")])[0]]
    ['put [net8]', 'put [net9]', 'get']
    """
    kinds: dict[str, set[_Identity]] = defaultdict(set)
    mixed: set[str] = set()  # the names that have several origins within one side
    for side in sides:
        origins: dict[str, str] = {}
        for each in side:
            kinds[each.name].add(_identity(each))
            if each.origin and origins.setdefault(each.name, each.origin) != each.origin:
                mixed.add(each.name)
    labels = {
        name: _labels(name, found, name in mixed) for name, found in kinds.items() if len(found) > 1
    }

    def named(each: Measure) -> Measure:
        if each.name not in labels:
            return each
        return replace(each, name=labels[each.name][_identity(each)])

    return [[named(each) for each in side] for side in sides]


_Identity = tuple[str, str, str, tuple[str, ...]]


def _identity(each: Measure) -> _Identity:
    return each.package, each.version, each.origin, each.setting


def _labels(name: str, kinds: set[_Identity], by_origin: bool) -> dict[_Identity, str]:
    """What to call each thing that has this name."""
    packages, versions, _, settings = zip(*kinds, strict=True)
    by_package, by_version = _differ(packages), _differ(versions)
    places = [
        place
        for place in range(max(map(len, settings)))
        if _differ(setting[place] for setting in settings if place < len(setting))
    ]
    known = set(versions)
    digits = 8 if len({version[:8] for version in known}) == len(known) else None
    labels = {}
    for kind in kinds:
        package, version, origin, setting = kind
        fields = [setting[place] for place in places if place < len(setting)]
        if by_origin:
            fields.append(origin)
        if by_version and version:
            fields.append(f"version {version[:digits]}")
        label = f"{package}.{name}" if by_package and package else name
        labels[kind] = f"{label} [{', '.join(filter(None, fields))}]" if any(fields) else label
    return labels


def _differ(fields: Iterable[str]) -> bool:
    return len(set(fields) - {""}) > 1


def refuse_repeats(
    names: Iterable[str], mend: str = "give each a name of its own", file: str = ""
) -> None:
    """Refuse the results of one run in which two benchmarks cannot be told apart."""
    for name, times in Counter(names).items():
        if times > 1:
            cause = f"{times} benchmarks are called {quoted(name)}, and nothing tells them apart"
            raise ValueError(f"{file}: {cause}; {mend}." if file else f"{cause}; {mend}")


def refuse_shared(file: str, found: Iterable[object], mend: str) -> None:
    """Refuse a log with no packages in which a name seems to be several benchmarks'.

    Repeated runs repeat every name alike, and do not go back and forth between two levels in step.
    """
    values = defaultdict(list)
    for each in found:
        if isinstance(each, Measure) and each.value is not None and not each.package:
            values[each.name, each.unit, each.origin].append(each.value)
    usual = min(statistics.multimode(map(len, values.values())), default=0)
    for (name, *_), own in values.items():
        sign = ""
        if len(own) > usual and len(own) % usual == 0:
            sign = f"{len(own):,} results for {quoted(name)} and {usual:,} for others"
        elif _in_blocks(own):
            sign = f"results for {quoted(name)} in regular blocks at two levels"
        if sign:
            raise ValueError(
                f"{file} has {sign}, so several benchmarks may have that name; {mend}."
            )


def refuse_namesakes(files: Iterable[tuple[str, Iterable[object]]]) -> None:
    """Refuse the files of one side if a name's level goes with their paths, as by crate or program.

    Paths that differ only in their numbers are the runs of one thing, and it takes five to tell.
    """
    things: dict[tuple[str, str, _Identity], dict[str, dict[str, float]]]
    things = defaultdict(lambda: defaultdict(dict))
    for path, found in files:
        series = re.sub(r"\d+", "#", path)
        for each in found:
            if isinstance(each, Measure) and each.value is not None:
                things[each.name, each.unit, _identity(each)][series][path] = each.value
    for (name, *_), by_series in things.items():
        enough = [runs for runs in by_series.values() if len(runs) >= 5]
        if len(enough) < 2:
            continue
        lower = min(enough, key=lambda runs: max(runs.values()))
        upper = max(enough, key=lambda runs: min(runs.values()))
        low, high = max(lower.values()), min(upper.values())
        if high - low > 0.1 * abs(high):
            raise ValueError(
                f"{quoted(name)} is at one level in files such as {min(lower)}, and at another in "
                f"those such as {min(upper)}, so several benchmarks may have that name; give each "
                "a name of its own, or compare each set of files by itself."
            )


def _in_blocks(values: list[float]) -> bool:
    """Whether values lie at two distinct levels, in blocks as those of a few packages would.

    >>> [*map(_in_blocks, ([9, 9, 9, 2, 2, 2], [9, 2, 9, 2, 9, 2], [9, 2, 2, 9, 9, 2]))]
    [True, True, False]
    """
    ordered = sorted(values)
    if len(values) < 6:
        return False
    cut = max(range(3, len(values) - 2), key=lambda place: ordered[place] - ordered[place - 1])
    low, high = ordered[cut - 1], ordered[cut]
    if high - low <= max(0.1 * abs(high), 2 * (low - ordered[0])):
        return False
    blocks = itertools.groupby(values, key=lambda value: value >= high)
    kinds = {(upper, len(list(block))) for upper, block in blocks}
    shorter, longer = min(size for _, size in kinds), max(size for _, size in kinds)
    return len(kinds) == 2 and longer in (shorter, 2 * shorter, 3 * shorter)
