"""The values in what a command printed or wrote: a known tool's results, or else one number."""

import contextlib
import itertools
import re
import secrets
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from howsure._base.arguments import parse_number
from howsure._base.vocabulary import seconds_in, unit_of
from howsure._base.words import quoted, shortened
from howsure._read.benchmarks import Measure, direction, identified, measure, refuse_repeats
from howsure._read.reading import Reading, read, read_printed
from howsure._read.sources import Inputs, one_input
from howsure._read.tables import MAX_BYTES
from howsure._run.commands import KEPT_BYTES, Run, RunError
from howsure._run.shell import words_for

MEASURES = {"time": "time", "cpu": "CPU time", "memory": "peak memory"}  # and their values' names
# Where a duration such as 1m02.5s or 1:02.5 stands in a line. 12:30:05 may be a time of day.
_DURATION = re.compile(r"(?<![\w.:])(?:(?:\d+h)?\d+m[\d.]+(s)|(?:\d+:)?\d+:\d\d\.\d+)")
_UNIT_BEFORE = re.compile(r"(?i)(\w+(?:/| per )s(?:ec(?:ond)?)?)\W*$")  # as in Requests/sec: 120
_TIMEIT = r"^\d+ loops?, best of \d+: "
_SUMMARY = re.compile(
    r'^ok\s+\S+\s+[\d.]+s|\d+ (passed|skipped|deselected)\b.* in [\d.]+s|"Elapsed":'
)
_ONE_A_RUN = {"Criterion", "cargo bench"}  # tools that give one result for each benchmark
_NUMBER = re.compile(
    r"(?<![\w.,])([-+\N{MINUS SIGN}]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:e[-+]?\d+)?|(?:nan|inf)\b)"
    r"(?=[ \t]*([^\W\d]+(?:(?:/| per (?=sec))[^\W\d]+)?)|)",  # and the word after it
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Meter:
    """Where a command's values are: in what it prints, on a line with a pattern, or in a file."""

    metric: bool = False
    metric_pattern: str | None = None
    results: str | None = None
    measure: str | None = None  # what to take from the process itself

    @staticmethod
    def checked(metric: Any, metric_pattern: Any, results: Any, measure: Any = None) -> "Meter":
        if measure not in (None, *MEASURES):
            raise ValueError(f"measure is {quoted(measure)}; give 'time', 'cpu' or 'memory'.")
        if measure and (metric or metric_pattern or results):
            raise ValueError(
                "measure is of the process, not of what it prints or writes; drop one."
            )
        if metric_pattern is not None:
            if results is not None:
                raise ValueError("metric_pattern is for what a command prints, not for results.")
            metric_pattern = getattr(metric_pattern, "pattern", metric_pattern)
            try:
                re.compile(metric_pattern)
            except (re.error, TypeError) as error:
                raise ValueError(
                    f"metric_pattern is {quoted(metric_pattern)}; give a regular expression "
                    f"({error})."
                ) from None
        file = None if results is None else str(results)
        return Meter(bool(metric or metric_pattern or file), metric_pattern, file, measure)

    def job(self) -> dict[str, Any]:
        """Its part of a journal's job."""
        chosen = {
            "metric_pattern": self.metric_pattern,
            "results": self.results,
            "measure": self.measure,
        }
        return {"metric": self.metric} | {key: value for key, value in chosen.items() if value}

    @property
    def kept(self) -> int:
        """How much of the output to keep: a benchmark that was cut off would go unjudged."""
        return MAX_BYTES if self.metric else KEPT_BYTES

    @contextlib.contextmanager
    def watching(self, folder: Path) -> Iterator[None]:
        """Around a run: make sure that any results file is that run's, and then put it back."""
        if self.results is None:
            yield
            return
        file = self._file(folder)
        if file.is_symlink() or (file.exists() and not file.is_file()):
            raise ValueError(f"results is {quoted(self.results)}; name a plain file.")
        earlier = file.with_name(f"{file.name}.before-howsure-{secrets.token_hex(3)}")
        try:
            with contextlib.suppress(FileNotFoundError):
                file.rename(earlier)
            yield
        finally:
            file.unlink(missing_ok=True)
            with contextlib.suppress(FileNotFoundError):
                earlier.rename(file)

    def _file(self, folder: Path) -> Path:
        return folder / Path(self.results or "").expanduser()

    def launching(self, command: str | list[str], usage: Path) -> str | list[str]:
        """The command, run so that it leaves what `used` needs in a file."""
        if self.measure in (None, "time"):
            return command
        return [
            sys.executable,
            "-IS",
            str(Path(__file__).with_name("usage.py")),
            str(usage),
            *words_for(command),
        ]

    def used(self, run: Run, usage: Path) -> Measure:
        """The measure that was asked for."""
        name = MEASURES[self.measure or "time"]
        if name == "time":
            return measure(name, run.seconds, "s")
        seconds, peak, floor = map(float, usage.read_text().split())
        if self.measure == "cpu":
            return measure(name, seconds, "s")
        if peak < 1.2 * floor:
            raise RunError(f"its peak is under {1.2 * floor / 1e6:.0f} MB, too small to measure.")
        return replace(measure(name, peak, "B"), printed="MB")

    def read(self, run: Run, folder: Path) -> list[Measure]:
        """The values of a run in this folder, each with a name of its own."""
        if self.results and not self._file(folder).is_file():
            raise RunError(f"it did not write {self.results}.{run.tail()}")
        try:
            reading = self._reading(run, folder)
        except ValueError as error:
            hint = "" if self.results else " To read one number instead, give a metric pattern."
            raise RunError(f"{error}{hint}") from None
        failed = [f"{quoted(each.name)} failed" for each in reading.measures if each.value is None]
        faults = failed + reading.remarks("fault")
        if faults:
            raise RunError(f"it reported that {faults[0]}.{run.tail()}")
        values = _one_each(reading.measures)
        if not values:
            if self.results:
                raise RunError(f"{self.results} holds no benchmark's result.{run.tail()}")
            return [printed_number(run, self.metric_pattern)]
        # hyperfine's name is a command, which may differ between the versions.
        if reading.tools == {"hyperfine"} and len(values) == 1:
            return [replace(values[0], name="time")]
        return values

    def _reading(self, run: Run, folder: Path) -> Reading:
        if self.results:
            file = replace(one_input(self._file(folder)), name=self.results)
            reading = read("results", Inputs(self.results, [file]), "benchmarks")
        else:
            reading = read_printed("" if self.metric_pattern else run.stdout)
        once = Reading([part for part in reading.parts if part.tool in _ONE_A_RUN])
        (named,) = identified([each for each in once.measures if each.unit != "B/s"])
        mend = "rename one, or run one target"
        refuse_repeats((each.name for each in named), mend, self.results or "its output")
        return reading


def _one_each(measures: list[Measure]) -> list[Measure]:
    """The median of each benchmark's repeats. A benchmark's further units are added to its name."""
    repeats = defaultdict(list)
    for each in identified(measures)[0]:
        repeats[each.name, each.unit].append(each)
    values: dict[str, Measure] = {}
    for (name, unit), found in repeats.items():
        name = f"{name} ({unit})" if name in values else name
        middle = statistics.median(each.value for each in found if each.value is not None)
        values[name] = replace(found[0], name=name, value=middle)
    return list(values.values())


def printed_number(run: Run, pattern: str | None = None) -> Measure:
    """The one number on standard output or else on standard error, with its unit and its line.

    With a pattern, the last line that matches it counts, and the number is the one at or next after
    the end of the match, or of its first group.

    >>> found = printed_number(Run(0, "test_2 took 1,250ms for 3 files", ""), "took")
    >>> found.value, found.unit, found.printed
    (1.25, 's', 'ms')
    """
    if pattern is None and len(re.findall(_TIMEIT, run.stdout, re.MULTILINE)) == 1:
        pattern = _TIMEIT
    line, found = _only_number(run) if pattern is None else _matched_number(run, pattern)
    number = parse_number(found[1])
    if number is None or abs(number) > 1e290:
        raise RunError(
            f"the number printed is {quoted(found[1])}; print one finite number, with a decimal "
            f"point and no commas.{run.tail()}"
        )
    # A bare number leaves no doubt about what was read.
    shown = "" if line.strip() == found[1] else shortened(" ".join(line.split()), 120)
    unit = _unit(found[2] or "")
    before = None if unit else _UNIT_BEFORE.search(found.string[: found.start()][-80:])
    score = measure("value", number, unit, direction(before[1]) if before else None)
    return replace(score, line=shown, number=float(number))


def _only_number(run: Run) -> tuple[str, re.Match[str]]:
    """The line that has the only number, and that number in it."""
    numbers = _first_numbers(run.stdout) or _first_numbers(run.stderr)
    if not numbers:
        raise RunError(f"the command printed no number.{run.tail()}")
    if any(_SUMMARY.search(line) for line in run.stdout.splitlines()[-5:]):
        raise RunError(
            "the command printed no benchmark's results, only its test runner's own time. For "
            "pytest, add --benchmark-json FILE, and name that file as results. For Go, make -bench "
            f"match a benchmark.{run.tail()}"
        )
    if len(numbers) > 1:
        first, second = (found[1] for _, found in numbers)
        raise RunError(
            f"the command printed several numbers, such as {first} and {second}, in no known "
            f"format; print just one, or give a metric pattern: the words before it.{run.tail()}"
        )
    return numbers[0]


def _first_numbers(text: str) -> list[tuple[str, re.Match[str]]]:
    """Up to two numbers, each with its line."""
    lines = text.splitlines()
    numbers = ((line, found) for line in lines for found in _NUMBER.finditer(_in_seconds(line)))
    return list(itertools.islice(numbers, 2))


def _matched_number(run: Run, pattern: str) -> tuple[str, re.Match[str]]:
    """The last line that matches, and the number that the match points to."""
    for line in reversed([*run.stderr.splitlines(), *run.stdout.splitlines()]):
        match = re.search(pattern, line)
        if not match:
            continue
        end = match.end(1 if match.lastindex and match[1] is not None else 0)
        place = len(_in_seconds(line[:end]))
        for found in _NUMBER.finditer(_in_seconds(line)):
            if found.end(2 if _unit(found[2] or "") else 1) >= place:
                return line, found
        raise RunError(f"the line {quoted(line)} has no number at or after {quoted(pattern)}.")
    raise RunError(
        f"the command printed no number on a line that matches {quoted(pattern)}.{run.tail()}"
    )


def _unit(word: str) -> str:
    """The word after a number, if it scales that number."""
    base, _, rate = unit_of(word)
    return word if rate or base.partition("/")[0] in ("s", "B", *"kKMGT") else ""


def _in_seconds(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        seconds = seconds_in(found[0])
        return found[0] if seconds is None else f"{seconds:.9f}{found[1] or ''}"

    return _DURATION.sub(plain, text)


def converted(number: float, unit: str, wanted: str) -> float:
    """A number in another unit. Tools such as timeit change units as they go."""
    given, target = unit_of(unit), unit_of(wanted)
    if given.base != target.base:
        first, second = (quoted(each) if each else "no unit" for each in (wanted, unit))
        raise RunError(f"one number has {first} and another {second}; print all in one unit.")
    if given.scale == target.scale:
        return number
    return float(f"{number * (given.scale / target.scale):.15g}")  # so that equals stay equal


def line_read(line: str) -> str:
    """A sentence on where a number came from."""
    return f"The number was read from the line “{line}”."
