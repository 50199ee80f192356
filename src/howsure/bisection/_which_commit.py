"""Bisection of a git repository, in a private checkout."""

import contextlib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Literal

from howsure._base.arguments import seed_or_new, time_limit, whole
from howsure._base.words import quoted
from howsure._run import commands
from howsure._run.commands import Command
from howsure._run.git import Repository
from howsure._run.job import JournalOption
from howsure._run.journal import PathLike
from howsure._run.metrics import MEASURES, Meter
from howsure._run.patches import Patches, read_patches
from howsure._run.programs import PYTHONPATH, Benchmark
from howsure._run.progress import IN_NOTEBOOKS
from howsure._run.shell import must_show_failure
from howsure.bisection._reopen import finding
from howsure.bisection._searches.changes import ChangeSearch
from howsure.bisection._searches.commits import Recipe, Tester
from howsure.bisection._searches.driver import drive
from howsure.bisection._searches.halving import Search
from howsure.bisection._searches.history import Graph
from howsure.bisection._searches.noisy import NoisySearch
from howsure.bisection._searches.reruns import CONFIRM
from howsure.bisection._searches.sampling import MAX_RUNS
from howsure.bisection._searches.steps import Searcher

_SAMPLING = {"probability", "max_runs", "rarest", "interleave", "seed", "false_alarm"}
# For each (noisy, every): the search's name in a message, and its options.
OPTIONS = {
    (False, False): ("plain bisection", {"fulcrum", "confirm", "max_runs", "seed"}),
    (True, False): ("a noisy search", _SAMPLING | {"good_never_fails", "switch_cost"}),
    (False, True): (
        "a search for every change",
        {"survey", "tolerance", "confirm", "max_runs", "seed"},
    ),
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
    measure: Literal["time", "cpu", "memory"] | None = None,
    value: str | None = None,
    script: PathLike | None = None,
    pythonpath: Sequence[str] | None = None,
    every: bool = False,
    failure_pattern: str | None = None,
    failure_codes: Sequence[int] = (),
    setup: Command | None = None,
    patches: Patches = (),
    timeout: float | None = None,
    on_timeout: Literal["skip", "bad"] = "skip",
    setup_timeout: float | None = None,
    journal: JournalOption = None,
    progress: bool = IN_NOTEBOOKS,
    max_seconds: float | None = None,
    fulcrum: float | None = None,
    confirm: int | None = None,
    false_alarm: float | None = None,
    probability: float | None = None,
    max_runs: int | None = None,
    rarest: float | None = None,
    interleave: bool | None = None,
    seed: int | None = None,
    good_never_fails: bool | None = None,
    switch_cost: float | None = None,
    survey: int | None = None,
    tolerance: float | None = None,
) -> Any:
    """Find the commit at which a command's result changed.

    The command runs at the top of a temporary clone, so your own files are never touched. It must
    use the code in that clone, as in ``PYTHONPATH=src python check.py``, and a script that is not
    committed needs an absolute path.

    Reruns confirm the culprit. If they disagree, the search goes on as a noisy one, and the two
    stages together blame a commit that behaves like its parent at most 2% of the time.

    Parameters
    ----------
    repo : path
        The git repository.
    good, bad : str
        The older end and the newer end, by any name that git knows. The change may go either way,
        so this finds a fix as well as a break.
    command : str or list of str, optional
        The test, as a line for the shell or as a list of words. As in ``git bisect run``, exit code
        0 is a pass, 1 to 124 a failure, and 125 a commit that cannot be tested. A higher code, or a
        signal, stops the search with the command's output. Leave it out only to run a `script`.
    noisy : bool, default False
        Whether to search as `bisect_noisy` does, for a flaky test or a noisy score.
    metric : bool, default False
        Whether the result is a score that the command prints. A run that fails is then skipped. If
        the output is a known benchmark tool's, the score is its benchmark's. Otherwise it is the
        last number on standard output or, if that has none, on standard error. Times and sizes are
        converted to the first unit printed, and `fulcrum` is in that unit too.
    metric_pattern : str, optional
        A regular expression that chooses another number, on the last line that matches. The score
        is its first group, or else the number at or next after the match. It implies `metric`.
    results : path, optional
        A file to which the command writes its benchmark results.
    measure : {"time", "cpu", "memory"}, optional
        Judge a command's wall time, its CPU time or its peak memory. The last two cover the
        children that it waits for, and the peak is that of the largest one process. These vary
        from run to run, so it implies `noisy`, unless you give `fulcrum`, `confirm` or `tolerance`.
    value : str, optional
        The name of the score, among those that `howsure.regression.compare_revisions` would see: a
        value that is tracked, printed or written to `results`, or else ``"time"``. With this or
        with `results`, `measure`, `script` or `pythonpath`, each commit is run as that function
        runs it.
    script : path, optional
        A benchmark file to run in place of a command. Every commit gets your copy of it.
    pythonpath : sequence of str, optional
        The folders of the clone that hold your package; by default, ``src`` and the top folder.
    every : bool, default False
        Whether to find every change, as `find_changes` does. This follows first parents, so it
        names a merge. To look inside, bisect from the merge's first parent to the merge.
    failure_pattern : str, optional
        A regular expression for the failure that you mean. A run that fails without printing a
        match cannot be tested. Without it, howsure compares what failures print, and names no
        commit that fails for another reason than the failing end. It cannot be used with a score.
    failure_codes : sequence of int, optional
        Exit codes from 125 up that count as a failure, such as 255. A signal is 128 plus its
        number, so a segmentation fault is 139.
    setup : str or list of str, optional
        A command, such as a build, to run once after each switch of commit and after any patches.
        If it fails, the commit is skipped; an exit code from 126 up stops the search. With a set-up
        the clone is cleaned only at a switch, and without one it is cleaned before every run. A
        server that it starts lives until the next switch.
    patches : list or mapping, optional
        Fixes for an older breakage that hides the one you seek. Each is a commit, or a file from
        ``git diff`` or ``git format-patch``. A list is applied, in order, to every commit. A
        mapping such as ``{"fix.patch": "v1.0..v1.2"}`` applies each only within its range, and
        ``"..v1.2"`` has no start. A fix that is already there does no harm, but a commit with a
        conflict is skipped.
    timeout : float, optional
        The seconds after which a run is ended, along with all that it started.
    on_timeout : {"skip", "bad"}, default "skip"
        Whether a run that is out of time counts as untestable or as a failure. ``"bad"`` needs a
        `timeout`, and cannot be used with a score.
    setup_timeout : float, optional
        The seconds after which `setup` is ended, and the commit skipped.
    journal : path or bool, optional
        As in `bisect`. A journal belongs to one job: its commits, kind of search, commands, patches
        and time-outs.
    progress, max_seconds : optional
        As in `bisect`.
    fulcrum : float, optional
        As in `bisect`. It is for scores, and not for use with `noisy` or `every`.
    confirm : int, default 3
        As in `bisect`, and not for use with `noisy`. A merge must differ from each of its parents;
        with `every`, from the first. Each rerun has a fresh checkout and its own `setup`.
    false_alarm : float, default 0.05
        With `noisy`, which it implies, as in `bisect_noisy`. Merges and checkouts are treated as
        for `confirm`.
    probability : float, default 0.95
        With `noisy`, as in `bisect_noisy`.
    max_runs : int, default 2000
        The most runs to make, once the search is noisy or if it is for `every` change.
    rarest : float, default 0.02
        With `noisy`, as in `bisect_noisy`.
    interleave : bool, optional
        With `noisy`, as in `bisect_noisy`. Here it is on by default for a score, which is paired
        with one from the `good` commit.
    seed : int, optional
        Seeds the coin that orders reruns and pairs.
    good_never_fails : bool, default False
        With `noisy` but not `every`, as in `bisect_noisy`.
    switch_cost : float, optional
        With `noisy` but not `every`, as in `bisect_noisy`. By default it is timed as the search
        goes.
    survey : int, default 17
        With `every`, as in `find_changes`.
    tolerance : float, default 0
        With `every` but not `noisy`, as in `find_changes`.

    Returns
    -------
    Trace, NoisyTrace or Changes
        The result of `bisect`; with `noisy` or once a rerun has disagreed, that of `bisect_noisy`;
        with `every`, that of `find_changes`. Commits are given by their full hashes. ``.outputs``
        has what each run in ``.tested`` printed, up to the last 20,000 characters of each stream.

    Examples
    --------
    ``Repo`` is the throwaway repository in ``notebooks/scratch.py``. Give your own one's path.

    >>> from scratch import Repo
    >>> from howsure import bisection
    >>> repo = Repo()
    >>> good = repo.commit("Start", {"answer.txt": "42"})
    >>> culprit = repo.commit("Tidy up", {"answer.txt": "41"})
    >>> bad = repo.commit("Add notes", {"notes.txt": "None yet."})
    >>> bisection.bisect_git(repo, good, bad, "grep 42 answer.txt").culprit == culprit
    True
    """
    given = locals()
    names = {name for _, some in OPTIONS.values() for name in some}
    options = {name: given[name] for name in names if given[name] is not None}
    meter = Meter.checked(metric, metric_pattern, results, measure)
    if measure and value is None:
        value = MEASURES[measure]
    as_compared = any(each is not None for each in (value, script, results, pythonpath))
    if command is None and not as_compared:
        raise ValueError("Give a command to run at each commit, or a benchmark's script.")
    metric = meter.metric or as_compared
    repeats = bool(options.keys() & {"fulcrum", "confirm", "tolerance"})
    noisy = noisy or false_alarm is not None or (measure is not None and not repeats)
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
    if_noisy = {"max_runs": whole("max_runs", MAX_RUNS if max_runs is None else max_runs, 2)}
    if failure_pattern is not None:
        failure_pattern = _pattern(failure_pattern, metric)
        # Another flake must not make a commit untestable by failing its first run.
        (options if noisy else if_noisy)["stray_skips"] = 4
    codes = _codes(failure_codes)
    repository = Repository.at(repo)
    history = read_history(repository, good, bad, first_parent=every)
    if every and history.bases:
        raise ValueError(f"good ({good}) is not an ancestor of bad ({bad}); give one that is.")
    options["seed"] = seed_or_new(seed)
    search: Searcher
    if noisy:
        options.setdefault("interleave", metric)
    else:
        options.setdefault("confirm", CONFIRM)
    if every:
        search = ChangeSearch(history, noisy=noisy, **options)
    elif noisy:
        search = NoisySearch(history, **options)
    else:
        options.pop("max_runs", None)
        search = Search(history, **options)
    words = None if command is None else _command("command", command)
    if words and not metric:
        must_show_failure("command", words)
    benchmark = None
    if as_compared:
        with repository.private_checkout() as newest:
            newest.switch(history.builds[-1])
            benchmark = Benchmark(repository, [newest], script, words, pythonpath or PYTHONPATH)
        words = benchmark.command
    assert words
    commits = [*history.builds, *history.outside]
    recipe = Recipe(
        words,
        meter,
        value,
        benchmark,
        None if setup is None else _command("setup", setup),
        read_patches(repository, patches, commits),
        time_limit("timeout", timeout),
        time_limit("setup_timeout", setup_timeout),
        on_timeout,
        failure_pattern,
        codes,
    )
    job = {
        "command": words,
        **meter.job(),
        "setup": recipe.setup,
        "patches": [  # A journal's history has no commits outside the range.
            replace(patch, commits=patch.commits - history.outside).fingerprint()
            for patch in recipe.patches
        ],
        "timeout": recipe.timeout,
        "setup_timeout": recipe.setup_timeout,
        "on_timeout": on_timeout,
        **(benchmark.job | {"value": value} if benchmark else {}),
        **({"failure_pattern": failure_pattern} if failure_pattern else {}),
        **({"failure_codes": codes} if codes else {}),
    }
    with contextlib.ExitStack() as stack:
        tester = Tester(
            search, repository, recipe, stack, time_switches="switch_cost" not in options
        )
        return finding(
            drive(
                search,
                tester,
                journal=journal,
                recipe=job,
                progress=progress,
                max_seconds=max_seconds,
                if_noisy=if_noisy,
            )
        )


def _codes(given: Sequence[int]) -> list[int]:
    if not isinstance(given, list | tuple | set | range):
        raise ValueError(f"failure_codes is {quoted(given)}; give a list, such as [255].")
    return sorted({whole("failure_codes", code, 1, 255) for code in given})


def _pattern(given: str | re.Pattern[str], metric: bool) -> str:
    """A failure's pattern as text, with the flags of a compiled one."""
    if metric:
        raise ValueError("failure_pattern is for pass or fail; with a score, a failure is skipped.")
    try:
        pattern = re.compile(given)
        if pattern.search(""):
            raise re.error("this one matches any failure")
    except (re.error, TypeError) as error:
        raise ValueError(
            f"failure_pattern is {quoted(given)}; give a regular expression ({error})."
        ) from None
    flags = "".join(f for f in "isx" if given is pattern and pattern.flags & getattr(re, f.upper()))
    return f"(?{flags})" * bool(flags) + pattern.pattern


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
        above, _, subject = body.partition("\t")
        subjects[commit] = subject.replace("\r", " ")
        parents[commit] = above.split()
    _refuse_if_cut(repository, parents)
    return Graph(old, [base for base in bases if base != old], parents, subjects)


def _refuse_if_cut(repository: Repository, commits: Collection[str]) -> None:
    """A shallow clone hides the parents of its oldest commits, which then get their blame."""
    listing = repository.path / repository.git("rev-parse", "--git-path", "shallow")
    boundary = listing.read_text().split() if listing.exists() else []
    cut = [commit for commit in boundary if commit in commits]
    if cut:
        raise ValueError(
            f"This clone is shallow, and lacks the commits before {cut[0][:8]}, which is in the "
            "range. Run git fetch --unshallow; in GitHub Actions, check out with fetch-depth: 0."
        )
