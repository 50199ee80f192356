"""What did an earlier search find?"""

from howsure._run.journal import PathLike
from howsure.bisection._every_change import Changes
from howsure.bisection._searches.changes import ChangeSearch
from howsure.bisection._searches.driver import reopened
from howsure.bisection._searches.halving import Search
from howsure.bisection._searches.noisy import NoisySearch
from howsure.bisection._searches.steps import Searcher
from howsure.bisection._which_build import Trace
from howsure.bisection._which_flaky_build import NoisyTrace

Finding = Trace | NoisyTrace | Changes


def load(path: PathLike) -> Finding:
    """Reopen a search, finished or not, from its journal alone."""
    return finding(reopened(path))


def finding(search: Searcher) -> Finding:
    """A search as its result."""
    if isinstance(search, Search):
        return Trace(search)
    if isinstance(search, NoisySearch):
        return NoisyTrace(search)
    assert isinstance(search, ChangeSearch)
    return Changes(search)
