"""Which build did it?"""

from howsure.bisection.files import read_builds
from howsure.bisection.git import bisect_git
from howsure.bisection.plain import bisect, what_next
from howsure.bisection.trace import Trace

__all__ = ["Trace", "bisect", "bisect_git", "read_builds", "what_next"]
