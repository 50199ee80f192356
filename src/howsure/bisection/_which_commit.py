"""Bisection of a git repository, in a private checkout."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any, Literal

from howsure._base.arguments import either, time_limit
from howsure._base.words import quoted
from howsure._run import commands
from howsure._run.commands import Command
from howsure._run.git import Repository
from howsure._run.job import JournalOption
from howsure._run.journal import PathLike
from howsure._run.metrics import Meter
from howsure._run.patches import Patches, read_patches
from howsure._run.programs import PYTHONPATH, Benchmark
from howsure.bisection._reopen import finding
from howsure.bisection._searches.changes import ChangeSearch
from howsure.bisection._searches.commits import Recipe, Tester
from howsure.bisection._searches.driver import drive
from howsure.bisection._searches.halving import Search
from howsure.bisection._searches.history import Graph
from howsure.bisection._searches.noisy import NoisySearch

_SAMPLING = {"probability", "max_runs", "rarest", "interleave", "seed"}
# For each (noisy, every): the search's name in a message, and its options.
OPTIONS = {
    (False, False): ("plain bisection", {"fulcrum", "confirm"}),
    (True, False): ("a noisy search", _SAMPLING | {"good_never_fails", "switch_cost"}),
    (False, True): ("a search for every change", {"survey", "tolerance", "max_runs"}),
    (True, True): ("a noisy search for every change", _SAMPLING | {"survey"}),
}


def bisect_git(
    repo: PathLike,
    good: str,
    bad: str,
    command: Command | None = None,
    *,
    noisy: bool = False,
    metric: bool = False,
    metric_pattern: str | None = None,
    results: PathLike | None = None,
    value: str | None = None,
    script: PathLike | None = None,
    pythonpath: Sequence[str] | None = None,
    every: bool = False,
    setup: Command | None = None,
    patches: Patches = (),
    timeout: float | None = None,
    on_timeout: Literal["skip", "bad"] = "skip",
    setup_timeout: float | None = None,
    journal: JournalOption = None,
    progress: bool = False,
    fulcrum: float | None = None,
    confirm: int | None = None,
    probability: float | None = None,
    confidence: float | None = None,
    max_runs: int | None = None,
    rarest: float | None = None,
    interleave: bool | None = None,
    seed: int | None = None,
    good_never_fails: bool | None = None,
    switch_cost: float | None = None,
    survey: int | None = None,
    tolerance: float | None = None,
) -> Any:
    """Find the commit, by its full hash, at which a command's result changed.

    `good` is the older end and `bad` the newer; the change may go either way. The command runs at
    the top of a private checkout, so your files are never touched. Its exit code is read as
    `git bisect run` reads it. With `metric`, the result is a score, and a run that fails is
    skipped. The score is a benchmark's, if the command prints a known tool's results; else the
    last number printed, or the one that `metric_pattern` finds.

    `value` names the score, among those that `regression.compare_revisions` would see: tracked,
    printed, written to the file `results`, or else "time". The command, or `script` in its place,
    is then run as it is there, with `pythonpath`.

    The search, its further `options` and its result are those of `bisect` (fulcrum, confirm); with
    `noisy`, of `bisect_noisy`; with `every`, of `find_changes`, along first parents. A noisy metric
    is interleaved with the good commit, and the cost of a switch is timed, by default.

    `patches` (files or commits, or a mapping from each to a range) are applied after each switch,
    and then `setup` runs; a commit where either fails is skipped. Time-outs are in seconds.
    """
    given = locals() | {"probability": either("probability", probability, confidence)}
    names = {name for _, some in OPTIONS.values() for name in some}
    options = {name: given[name] for name in names if given[name] is not None}
    meter = Meter.checked(metric, metric_pattern, results)
    as_compared = any(each is not None for each in (value, script, results, pythonpath))
    if command is None and not as_compared:
        raise ValueError("Give a command to run at each commit, or a benchmark's script.")
    metric = meter.metric or as_compared
    name, allowed = OPTIONS[bool(noisy), bool(every)]
    if wrong := sorted(options.keys() - allowed):
        raise ValueError(
            f"{wrong[0]} is not an option of {name}, which takes {', '.join(sorted(allowed))}."
        )
    wrong = [
        k for k in ("fulcrum", "interleave", "tolerance") if options.get(k, False) is not False
    ]
    if wrong and not metric:
        raise ValueError(f"{wrong[0]} is for metrics; ask for a metric too, or drop it.")
    if on_timeout not in ("skip", "bad"):
        raise ValueError(f"on_timeout is {quoted(on_timeout)}; give 'skip' or 'bad'.")
    if on_timeout == "bad" and (metric or not timeout):
        raise ValueError("on_timeout can be 'bad' only with a timeout, and not for a metric.")
    repository = Repository.at(repo)
    history = read_history(repository, good, bad, first_parent=every)
    if every and history.bases:
        raise ValueError(f"good ({good}) is not an ancestor of bad ({bad}); give one that is.")
    if noisy:
        options.setdefault("interleave", metric)
    if "probability" in options:
        options["confidence"] = options.pop("probability")  # as journals spell it
    search: Any = (
        ChangeSearch(history, noisy=noisy, **options)
        if every
        else (NoisySearch if noisy else Search)(history, **options)
    )
    words = None if command is None else _command("command", command)
    benchmark = None
    if as_compared:
        with repository.private_checkout() as newest:
            newest.switch(history.builds[-1])
            benchmark = Benchmark(repository, [newest], script, words, pythonpath or PYTHONPATH)
        words = benchmark.command
    assert words
    recipe = Recipe(
        words,
        meter,
        value,
        benchmark,
        None if setup is None else _command("setup", setup),
        read_patches(repository, patches, history.builds),
        time_limit("timeout", timeout),
        time_limit("setup_timeout", setup_timeout),
        on_timeout,
    )
    job = {
        "command": words,
        **meter.job(),
        "setup": recipe.setup,
        "patches": [patch.fingerprint() for patch in recipe.patches],
        "timeout": recipe.timeout,
        "setup_timeout": recipe.setup_timeout,
        "on_timeout": on_timeout,
        **(benchmark.job | {"value": value} if benchmark else {}),
    }
    with contextlib.ExitStack() as stack:
        tester = Tester(
            search, repository, recipe, stack, time_switches="switch_cost" not in options
        )
        return finding(drive(search, tester, journal=journal, recipe=job, progress=progress))


def _command(name: str, command: Command) -> str | list[str]:
    """A list of words may begin with VARIABLE=value, as a line in a shell may."""
    words = commands.checked(name, command)
    return ["env", *words] if isinstance(words, list) and re.match(r"\w+=", words[0]) else words


def read_history(
    repository: Repository, good: str, bad: str, *, first_parent: bool = False
) -> Graph:
    """The commits that `bad` has and `good` lacks; or just the line of its first parents."""
    old, new = repository.commit("good", good), repository.commit("bad", bad)
    bases = repository.git("merge-base", "--all", old, new, allow=1).split()
    if old == new:
        raise ValueError(f"good ({good}) and bad ({bad}) are the same commit; give two ends.")
    if new in bases:
        raise ValueError(
            f"bad ({bad}) is older than good ({good}); give the older end first. "
            "The search finds a fix as well as a break."
        )
    if not bases:
        raise ValueError(
            f"good ({good}) and bad ({bad}) share no history. "
            "In a shallow clone, run git fetch --unshallow."
        )
    listing = repository.git(
        "rev-list", "--reverse", "--date-order", "--format=%P%x09%s", "--encoding=UTF-8",
        *["--first-parent"] * first_parent, new, f"^{old}", "--",
    )  # fmt: skip
    parents, subjects = {}, {}
    lines = listing.encode(errors="replace").decode().split("\n")
    for head, body in zip(lines[::2], lines[1::2], strict=True):
        commit = head.split()[1]
        above, _, subjects[commit] = body.partition("\t")
        parents[commit] = above.split()
    return Graph(old, [base for base in bases if base != old], parents, subjects)
