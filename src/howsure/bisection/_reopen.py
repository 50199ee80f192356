"""What did an earlier search find?"""

from howsure._run import cache
from howsure._run.journal import PathLike
from howsure.bisection._every_change import Changes
from howsure.bisection._searches.changes import ChangeSearch
from howsure.bisection._searches.driver import KIND, reopened
from howsure.bisection._searches.halving import Search
from howsure.bisection._searches.noisy import NoisySearch
from howsure.bisection._searches.steps import Searcher
from howsure.bisection._which_build import Trace
from howsure.bisection._which_flaky_build import NoisyTrace

Finding = Trace | NoisyTrace | Changes


def load(path: PathLike | None = None) -> Finding:
    """Reopen a search, finished or not, from its journal alone.

    Nothing is run. To go on with an unfinished search, repeat the call that started it.

    Parameters
    ----------
    path : path, optional
        The journal. A result's ``.journal`` says where it is. By default the newest in your cache
        folder, where the ``howsure`` command keeps its own; a line then says which job it is.

    Returns
    -------
    Trace, NoisyTrace or Changes
        The search as it stands, as the kind of result that it first gave. Builds that are neither
        numbers nor text come back as their text.

    Examples
    --------
    >>> import tempfile
    >>> from howsure import bisection
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = f"{folder}/search.jsonl"
    ...     trace = bisection.bisect(range(100), lambda build: build < 70, journal=path)
    ...     bisection.load(path).culprit
    70
    """
    # A search by hand starts a journal as soon as it is shown.
    return finding(reopened(cache.newest(KIND, empty=False) if path is None else path))


def finding(search: Searcher) -> Finding:
    """A search as its result."""
    if isinstance(search, Search):
        return Trace(search)
    if isinstance(search, NoisySearch):
        return NoisyTrace(search)
    assert isinstance(search, ChangeSearch)
    return Changes(search)
