"""How a commit is tested: a user's options, checked, and as a journal knows them."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from howsure._base.arguments import BadArgument, time_limit, whole
from howsure._run import commands
from howsure._run.git import Repository
from howsure._run.metrics import MEASURES, Meter
from howsure._run.options import Command
from howsure._run.patches import Patch, read_patches
from howsure._run.programs import PYTHONPATH, Benchmark
from howsure._run.shell import must_show_failure
from howsure._run.versions import checked_out
from howsure.bisection._jobs.job_options import GitOptions
from howsure.bisection._shared.builds import Graph


@dataclass(frozen=True)
class Recipe:
    """How a commit is tested."""

    command: str | list[str]
    meter: Meter
    value: str | None  # the name of the score, among several
    benchmark: Benchmark | None  # if the command is run as a comparison runs it
    setup: str | list[str] | None
    patches: Sequence[Patch]
    timeout: float | None
    setup_timeout: float | None
    on_timeout: str
    failure_pattern: str | None  # what a failure must print, to count as one
    failure_codes: Sequence[int]  # the exit codes above 124 that are failures too
    turns: bool

    @classmethod
    def checked(
        cls, repository: Repository, history: Graph, command: Command | None, options: GitOptions
    ) -> Self:
        meter, scored = _meter(options), is_scored(options)
        words = None if command is None else _command("command", command)
        benchmark = None
        if _is_run_as_compared(options):
            benchmark = _benchmark(repository, history.builds[-1], words, options)
            words = benchmark.command
        if words is None:
            raise ValueError("Give a command to run at each commit, or a benchmark's script.")
        if not scored:
            must_show_failure("command", words)
        value, setup = options.get("value"), options.get("setup")
        if value is None and meter.measure:
            value = MEASURES[meter.measure]
        commits = [*history.builds, *history.outside]
        return cls(
            command=words,
            meter=meter,
            value=value,
            benchmark=benchmark,
            setup=None if setup is None else _command("setup", setup),
            patches=read_patches(repository, options.get("patches", ()), commits),
            timeout=time_limit("timeout", options.get("timeout")),
            setup_timeout=time_limit("setup_timeout", options.get("setup_timeout")),
            on_timeout=_on_timeout(options),
            failure_pattern=_pattern(options.get("failure_pattern"), scored=scored),
            failure_codes=_codes(options.get("failure_codes", ())),
            turns=bool(options.get("turns", True)),
        )

    def job(self, history: Graph) -> dict[str, Any]:
        """What must be the same for a journal's runs to count."""
        # A journal's history has no commits outside the range.
        inside = [replace(each, commits=each.commits - history.outside) for each in self.patches]
        job = {
            "command": self.command,
            **self.meter.job(),
            "setup": self.setup,
            "patches": [patch.fingerprint() for patch in inside],
            "timeout": self.timeout,
            "setup_timeout": self.setup_timeout,
            "on_timeout": self.on_timeout,
        }
        if self.benchmark:
            job |= self.benchmark.job | {"value": self.value}
        if not self.turns:
            job["turns"] = False
        if self.failure_pattern:
            job["failure_pattern"] = self.failure_pattern
        if self.failure_codes:
            job["failure_codes"] = self.failure_codes
        return job


def is_scored(options: GitOptions) -> bool:
    """Whether a run gives a score, and not a pass or a failure."""
    return _meter(options).metric or _is_run_as_compared(options)


def _is_run_as_compared(options: GitOptions) -> bool:
    names = "value", "script", "results", "measure", "pythonpath"
    return any(options.get(name) is not None for name in names)


def _meter(options: GitOptions) -> Meter:
    return Meter.checked(
        options.get("metric"),
        options.get("metric_pattern"),
        options.get("results"),
        options.get("measure"),
    )


def _benchmark(
    repository: Repository, newest: str, command: Command | None, options: GitOptions
) -> Benchmark:
    folders = options.get("pythonpath") or PYTHONPATH
    with contextlib.ExitStack() as stack:
        version = checked_out(stack, repository, {"new": newest}, {})["new"]
        return Benchmark(repository, [version.tree], options.get("script"), command, folders)


def _on_timeout(options: GitOptions) -> str:
    given = options.get("on_timeout", "skip")
    if given not in ("skip", "bad"):
        raise BadArgument("on_timeout", given, "give 'skip' or 'bad'")
    if given == "bad" and (is_scored(options) or not options.get("timeout")):
        raise BadArgument("on_timeout", given, "that needs a timeout, and is not for a metric")
    return given


def _codes(given: Sequence[int]) -> list[int]:
    if not isinstance(given, list | tuple | set | range):
        raise BadArgument("failure_codes", given, "give a list, such as [255]")
    return sorted({whole("failure_codes", code, 1, 255) for code in given})


def _pattern(given: str | re.Pattern[str] | None, *, scored: bool) -> str | None:
    """A failure's pattern as text, with the flags of a compiled one."""
    if given is None:
        return None
    if scored:
        mend = "it is for pass or fail, and with a score a failure is skipped"
        raise BadArgument("failure_pattern", given, mend)
    try:
        pattern = re.compile(given)
    except (re.error, TypeError) as error:
        mend = f"give a regular expression ({error})"
        raise BadArgument("failure_pattern", given, mend) from None
    if pattern.search(""):
        raise BadArgument("failure_pattern", given, "this one matches any failure, so narrow it")
    if isinstance(given, str):
        return given
    letters = {"i": re.IGNORECASE, "s": re.DOTALL, "x": re.VERBOSE}
    flags = "".join(letter for letter, flag in letters.items() if pattern.flags & flag)
    return f"(?{flags}){pattern.pattern}" if flags else pattern.pattern


def _command(name: str, command: Command) -> str | list[str]:
    """A list of words may begin with VARIABLE=value, as a line in a shell may."""
    words = commands.checked(name, command)
    return ["env", *words] if isinstance(words, list) and re.match(r"\w+=", words[0]) else words
