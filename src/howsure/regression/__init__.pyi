from ._comparison.result import Comparison
from ._runs_needed import RunsNeeded, runs_needed
from ._saved_results import compare_files
from ._track import group, needed, seconds, track
from ._two_revisions import compare_revisions, test
from ._two_versions import compare, load

__all__ = [
    "Comparison",
    "RunsNeeded",
    "compare",
    "compare_files",
    "compare_revisions",
    "group",
    "load",
    "needed",
    "runs_needed",
    "seconds",
    "test",
    "track",
]
