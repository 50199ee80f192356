"""Which build did it?"""

from howsure._read.builds import read_builds
from howsure.bisection._changes.result import Changes
from howsure.bisection._history.job import read_history
from howsure.bisection._history.result import Scan
from howsure.bisection._history.scan import scan
from howsure.bisection._jobs.job_builds import bisect, bisect_noisy, find_changes
from howsure.bisection._jobs.job_git import bisect_git
from howsure.bisection._jobs.job_git_log import read_bisect_log
from howsure.bisection._jobs.job_journal import load
from howsure.bisection._jobs.job_options import CommitOptions, GitOptions, SearchOptions
from howsure.bisection._noisy.result import NoisyTrace
from howsure.bisection._plain.curves import most_runs, suspects_left
from howsure.bisection._plain.result import Trace, what_next

__all__ = [
    "Changes",
    "CommitOptions",
    "GitOptions",
    "NoisyTrace",
    "Scan",
    "SearchOptions",
    "Trace",
    "bisect",
    "bisect_git",
    "bisect_noisy",
    "find_changes",
    "load",
    "most_runs",
    "read_bisect_log",
    "read_builds",
    "read_history",
    "scan",
    "suspects_left",
    "what_next",
]
