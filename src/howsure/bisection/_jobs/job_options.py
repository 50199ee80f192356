"""The keyword options of a bisection of a git repository."""

import re
from collections.abc import Sequence
from typing import Literal, TypedDict

from howsure._run.options import CheckoutOptions, MeterOptions, PathLike
from howsure._run.patches import Patches


class CommitOptions(TypedDict, total=False):
    """The keyword options of `bisect_git` that say how a commit is tested.

    Attributes
    ----------
    value : str, optional
        The name of the score, among those that `howsure.regression.compare_revisions` would see: a
        value that is tracked, printed or written to `results`, or else ``"time"``. With this or
        with `results`, `measure`, `script` or `pythonpath`, each commit is run as that function
        runs it.
    script : path, optional
        A benchmark file to run in place of a command. Every commit gets your copy of it.
    failure_pattern : str, optional
        A regular expression for the failure that you mean. A run that fails without printing a
        match cannot be tested. Without it, howsure compares what failures print, and names no
        commit that fails for another reason than the failing end. It cannot be used with a score.
    failure_codes : sequence of int, optional
        Exit codes from 125 up that count as a failure, such as 255. A signal is 128 plus its
        number, so a segmentation fault is 139.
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
    turns : bool, default True
        Whether a benchmark that calls `howsure.regression.seconds` takes turns with the reference
        build, in a search that interleaves. Give False if the two cannot be alive together.
    """

    value: str | None
    script: PathLike | None
    failure_pattern: str | re.Pattern[str] | None
    failure_codes: Sequence[int]
    patches: Patches
    timeout: float | None
    on_timeout: Literal["skip", "bad"]
    setup_timeout: float | None
    turns: bool


class SearchOptions(TypedDict, total=False):
    """The keyword options of `bisect_git` that steer its search. Each kind of search takes some.

    Attributes
    ----------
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
    good_never_fails : bool, default False
        With `noisy` but not `every`, as in `bisect_noisy`.
    switch_cost : float, optional
        With `noisy` but not `every`, as in `bisect_noisy`. By default it is timed as the search
        goes.
    survey : int, default 17
        With `every`, as in `find_changes`.
    tolerance : float, default 0
        With `every` but not `noisy`, as in `find_changes`.
    """

    fulcrum: float | None
    confirm: int | None
    false_alarm: float | None
    probability: float | None
    max_runs: int | None
    rarest: float | None
    interleave: bool | None
    good_never_fails: bool | None
    switch_cost: float | None
    survey: int | None
    tolerance: float | None


class GitOptions(CommitOptions, SearchOptions, MeterOptions, CheckoutOptions, total=False):
    """All the keyword options of `bisect_git`, which lists the groups that they come from."""
