"""Bisection of a git repository, in a private checkout."""

import contextlib
from collections.abc import Mapping
from typing import Any, Unpack

from howsure._base.arguments import BadArgument, seed_or_new, whole
from howsure._run.git import Repository
from howsure._run.options import Command, PathLike, check_names
from howsure.bisection._changes.search import ChangeSearch
from howsure.bisection._jobs.job import drive
from howsure.bisection._jobs.job_commits import Tester
from howsure.bisection._jobs.job_options import GitOptions, SearchOptions
from howsure.bisection._jobs.job_range import read_range
from howsure.bisection._jobs.job_recipe import Recipe, is_scored
from howsure.bisection._jobs.records import finding
from howsure.bisection._noisy.sampling import MAX_RUNS
from howsure.bisection._noisy.search import NoisySearch
from howsure.bisection._plain.search import Search
from howsure.bisection._shared.builds import History
from howsure.bisection._shared.reruns import CONFIRM
from howsure.bisection._shared.steps import Searcher

_SAMPLING = {"probability", "max_runs", "rarest", "interleave", "false_alarm"}
# For each (noisy, every): the search's name in a message, and the `SearchOptions` that it takes.
_TAKES = {
    (False, False): ("plain bisection", {"fulcrum", "confirm", "max_runs"}),
    (True, False): ("a noisy search", _SAMPLING | {"good_never_fails", "switch_cost"}),
    (False, True): ("a search for every change", {"survey", "tolerance", "confirm", "max_runs"}),
    (True, True): ("a noisy search for every change", _SAMPLING | {"survey"}),
}
STRAY_SKIPS = 4  # that are forgiven, so that another flake cannot make a commit untestable at once


def bisect_git(
    repo: PathLike,
    good: str,
    bad: str,
    command: Command | None = None,
    *,
    noisy: bool = False,
    every: bool = False,
    seed: int | None = None,
    **options: Unpack[GitOptions],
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
    every : bool, default False
        Whether to find every change, as `find_changes` does. This follows first parents, so it
        names a merge. To look inside, bisect from the merge's first parent to the merge.
    seed : int, optional
        Seeds the coin that orders reruns and pairs.
    **options
        `GitOptions`, which is made of these groups:

        - `CommitOptions`, for how a commit is tested: ``failure_pattern``, ``failure_codes``,
          ``patches``, ``timeout``, ``on_timeout``, ``setup_timeout``, ``value``, ``script`` and
          ``turns``.
        - `SearchOptions`: ``fulcrum``, ``confirm``, ``false_alarm``, ``probability``, ``max_runs``,
          ``rarest``, ``interleave``, ``good_never_fails``, ``switch_cost``, ``survey`` and
          ``tolerance``.
        - `howsure.MeterOptions`, for a score: ``metric``, ``metric_pattern``, ``results`` and
          ``measure``. A run that fails is then skipped. Scores are converted to the first unit
          printed, and ``fulcrum`` is in that unit too. ``measure`` implies `noisy`, unless you give
          ``fulcrum``, ``confirm`` or ``tolerance``.
        - `howsure.CheckoutOptions`: ``setup`` and ``pythonpath``. The set-up runs after each switch
          of commit and any patches, and if it fails, the commit is skipped. Without one, the clone
          is cleaned before every run.
        - `howsure.JobOptions`: ``journal``, ``progress`` and ``max_seconds``, as in `bisect`. A
          journal belongs to one job: its commits, kind of search, commands, patches and time-outs.

    Returns
    -------
    Trace, NoisyTrace or Changes
        The result of `bisect`; with `noisy` or once a rerun has disagreed, that of `bisect_noisy`;
        with `every`, that of `find_changes`. Commits are given by their full hashes. ``.outputs``
        has what each run in ``.tested`` printed, up to the last 20,000 characters of each stream.

    Examples
    --------
    ``Repo`` is a throwaway repository, from ``notebooks/support/scratch.py``. Give your own path.

    >>> from support.scratch import Repo
    >>> from howsure import bisection
    >>> repo = Repo()
    >>> good = repo.commit("Start", {"answer.txt": "42"})
    >>> culprit = repo.commit("Tidy up", {"answer.txt": "41"})
    >>> bad = repo.commit("Add notes", {"notes.txt": "None yet."})
    >>> bisection.bisect_git(repo, good, bad, "grep 42 answer.txt").culprit == culprit
    True
    """
    check_names("bisect_git", options, GitOptions)
    settings = _given_settings(options)
    noisy = noisy or _implies_noise(options)
    _check_settings(settings, noisy=bool(noisy), every=bool(every), scored=is_scored(options))
    if_noisy = {"max_runs": whole("max_runs", settings.get("max_runs", MAX_RUNS), 2)}
    if options.get("failure_pattern") is not None:
        (settings if noisy else if_noisy)["stray_skips"] = STRAY_SKIPS
    defaults = {"interleave": is_scored(options)} if noisy else {"confirm": CONFIRM}
    settings = {**defaults, **settings, "seed": seed_or_new(seed)}

    repository = Repository.at(repo)
    history = read_range(repository, good, bad, first_parent=every)
    if every and history.bases:
        raise BadArgument("good", good, f"give an ancestor of bad ({bad})")
    start = _search(history, settings, noisy=noisy, every=every)
    recipe = Recipe.checked(repository, history, command, options)
    with contextlib.ExitStack() as stack:
        time_switches = "switch_cost" not in settings
        tester = Tester(start, repository, recipe, stack, time_switches=time_switches)
        search = drive(start, tester, options, recipe=recipe.job(history), if_noisy=if_noisy)
    return finding(search)


def _given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    names = sorted(SearchOptions.__optional_keys__)
    return {name: options[name] for name in names if options.get(name) is not None}


def _implies_noise(options: GitOptions) -> bool:
    """A process's time and memory vary from run to run, unless an option says that they repeat."""
    given = _given_settings(options).keys()
    said_to_repeat = bool(given & {"fulcrum", "confirm", "tolerance"})
    return "false_alarm" in given or (options.get("measure") is not None and not said_to_repeat)


def _check_settings(settings: dict[str, Any], *, noisy: bool, every: bool, scored: bool) -> None:
    kind, allowed = _TAKES[noisy, every]
    for name, value in settings.items():
        if name not in allowed:
            raise BadArgument(name, value, f"it is not an option of {kind}, so leave it out")
        if name in ("fulcrum", "interleave", "tolerance") and value is not False and not scored:
            raise BadArgument(name, value, "it is for scores, so ask for a metric or leave it out")


def _search(history: History, settings: dict[str, Any], *, noisy: bool, every: bool) -> Searcher:
    if every:
        return ChangeSearch(history, noisy=noisy, **settings)
    if noisy:
        return NoisySearch(history, **settings)
    return Search(history, settings.get("fulcrum"), settings["confirm"], seed=settings["seed"])
