"""What `cargo bench` prints: libtest's lines, which bencher and Criterion can print too."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from howsure._read.benchmarks import Measure, measure, refuse_repeats, refuse_shared
from howsure._read.results import File, Found, Remark

RESULT = re.compile(r"bench: +(\d[\d,.]*) (\w+/iter) \(\+/- [\d,.]+\)(?: = (\d+) MB/s)?")
_STARTED = re.compile(r"test (.*?\S) +\.\.\.(?: (.*)|$)")
_RUNNING = re.compile(r"^ *Running .*deps[/\\](\w+)-([0-9a-f]+)\b.*$", re.MULTILINE)
_MEND = "rename one, or keep cargo's Running lines in the log with 2>&1"


def from_text(file: File) -> Iterator[Found]:
    yield from by_target(file, _lines)


def by_target(file: File, read: Callable[[str], Iterator[Found]]) -> Iterator[Found]:
    """What `read` finds in the output of each target. Cargo names it, with its build's hash."""
    before, *parts = _RUNNING.split(file.text)
    found = list(_unnumbered(file, read(before)))
    refuse_shared(file.name, found, _MEND)
    yield from found
    builds: set[tuple[str, str, str]] = set()
    for target, build, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        found = list(_unnumbered(file, read(text)))
        measures = [each for each in found if isinstance(each, Measure)]
        refuse_repeats((each.name for each in measures if each.unit != "B/s"), file=file.name)
        builds.update((target, each.name, build) for each in measures)
        yield from (replace(each, package=target) for each in measures)
        yield from (each for each in found if not isinstance(each, Measure))
    refuse_repeats((f"{target}.{name}" for target, name, _ in builds), file=file.name)
    if "\nerror: bench failed" in file.text:
        yield Remark("fault", "cargo bench failed")


def _unnumbered(file: File, found: Iterator[Found]) -> Iterator[Found]:
    """Criterion numbers a title that repeats, or is cut to repeat, so its place is all it has."""
    names = set()
    for each in found:
        if isinstance(each, Measure):
            first = each.name.removesuffix(" #2")
            if first != each.name and first in names:
                refuse_repeats([first, first], file=file.name)
            names.add(each.name)
        yield each


def _lines(text: str) -> Iterator[Found]:
    """What a benchmark prints may stand between its name and its result."""
    name = ""  # of the benchmark whose result is still to come
    for line in text.splitlines():
        started = _STARTED.match(line)
        if started:
            if name:
                yield measure(name, None, "s/iter")
            name, line = started[1], started[2] or ""
        result = RESULT.search(line)
        if name and result:
            yield measure(name, float(result[1].replace(",", "")), result[2])
            if result[3]:
                yield measure(name, float(result[3]), "MB/s")
            name = ""
        elif name and line.startswith("ignored"):
            yield Remark("skipped", name)
            name = ""
        elif line == "ok":  # It was a test.
            name = ""
    if name:
        yield measure(name, None, "s/iter")
