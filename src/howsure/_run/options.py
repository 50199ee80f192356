"""The options that jobs share. Each is typed and documented here, and nowhere else."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, TypedDict

from howsure._base.words import listed

PathLike = str | os.PathLike[str]
JournalOption = PathLike | bool | None  # a file; True for one in the cache; or none
Command = str | Sequence[PathLike]  # A string goes to the shell; a list does not.


class JobOptions(TypedDict, total=False):
    """The keyword options of every long job.

    Attributes
    ----------
    journal : path, bool or None
        A file that keeps each run as it ends, so that a stopped job can go on, and `load` can
        reopen it. True picks a file in your cache folder, and False keeps none.
    progress : bool or None
        Whether to show progress and the job's other remarks. With None, a bar appears once the job
        proves slow.
    max_seconds : float or None
        Start no run after this long, and give the answer so far.
    """

    journal: JournalOption
    progress: bool | None
    max_seconds: float | None


class CheckoutOptions(JobOptions, total=False):
    """The keyword options of a job that runs revisions in private checkouts, with `JobOptions`.

    Attributes
    ----------
    setup : str or list of str
        A command to run in each checkout first, such as a build. A server that it starts lives for
        as long as that checkout's runs.
    pythonpath : list of str
        The folders of a checkout that come first on Python's path; by default, ``src`` and the top.
        A run that imports the repository's code from anywhere else stops the job.
    ignore : list of paths
        Untracked files of your working tree to leave out, such as the job's own outputs.
    """

    setup: Command | None
    pythonpath: Sequence[str]
    ignore: Collection[PathLike]


class MeterOptions(TypedDict, total=False):
    """The keyword options that say where a command's values are.

    Attributes
    ----------
    metric : bool
        Read the values from what it prints: a known tool's benchmarks, or else its one number.
    metric_pattern : str
        A regular expression. The value is the number at or after its last match.
    results : path
        The file to which the command writes its benchmarks' results.
    measure : {"time", "cpu", "memory"}
        Measure the command's own wall time, CPU time or peak memory.
    """

    metric: bool
    metric_pattern: str | None
    results: PathLike | None
    measure: Literal["time", "cpu", "memory"] | None


def check_names(function: str, options: Mapping[str, Any], group: Any) -> None:
    """Refuse a keyword that is not in the group, as Python would for a signature."""
    known = sorted(group.__optional_keys__)
    for name in options:
        if name not in known:
            raise TypeError(
                f"{function}() got an unexpected keyword argument {name!r}; its options are "
                f"{listed(known, len(known))}."
            )
