"""Which build did it?"""

from howsure._read.builds import read_builds
from howsure.bisection._every_change import Changes, find_changes
from howsure.bisection._git_log import read_bisect_log
from howsure.bisection._history.job import read_history
from howsure.bisection._history.result import Scan
from howsure.bisection._history.scan import scan
from howsure.bisection._reopen import load
from howsure.bisection._which_build import Trace, bisect, what_next
from howsure.bisection._which_commit import bisect_git
from howsure.bisection._which_flaky_build import NoisyTrace, bisect_noisy

__all__ = [
    "Changes",
    "NoisyTrace",
    "Scan",
    "Trace",
    "bisect",
    "bisect_git",
    "bisect_noisy",
    "find_changes",
    "load",
    "read_bisect_log",
    "read_builds",
    "read_history",
    "scan",
    "what_next",
]
