"""The options of a backtest, beyond those of every job."""

from collections.abc import Sequence
from typing import Any

from howsure._run.options import CheckoutOptions, JobOptions, PathLike


class BacktestOptions(JobOptions, total=False):
    """The keyword options of every backtest, with `howsure.JobOptions`.

    Attributes
    ----------
    executor : concurrent.futures.Executor or Dask client
        Runs checks in parallel. A check's two versions may then run at the same time.
    reruns : int or None
        By default a check that fails on the new version is rerun on both, up to 200 times, until
        it is proved to have regressed or to flake as it did. For checks that cost too much, give
        the most reruns. A failure that repeats so often is then believed, and any other is excused.
    timeout : float or None
        A check that takes more seconds than this is stopped, and fails.
    """

    executor: Any
    reruns: int | None
    timeout: float | None


class RevisionOptions(BacktestOptions, CheckoutOptions, total=False):
    """The options of a backtest of revisions, with `BacktestOptions` and `howsure.CheckoutOptions`.

    Attributes
    ----------
    repo : path
        Any folder of the repository; by default, the current one.
    old_tests : list of str
        Files or folders, such as ``["tests"]``, that the new version takes from the old.
    """

    repo: PathLike
    old_tests: Sequence[str]
