"""Which build did it?"""

from howsure._read.builds import read_builds
from howsure.bisection.findings import Changes, NoisyTrace
from howsure.bisection.flaky import bisect_noisy, find_changes
from howsure.bisection.git import bisect_git
from howsure.bisection.gitlog import read_bisect_log
from howsure.bisection.jobs import load
from howsure.bisection.plain import bisect, what_next
from howsure.bisection.trace import Trace

__all__ = [
    "Changes",
    "NoisyTrace",
    "Trace",
    "bisect",
    "bisect_git",
    "bisect_noisy",
    "find_changes",
    "load",
    "read_bisect_log",
    "read_builds",
    "what_next",
]
