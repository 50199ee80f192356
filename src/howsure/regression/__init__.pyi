from ._gate.cost import RunsNeeded, runs_needed
from ._gate.job import compare, load
from ._gate.job_options import RevisionOptions, TrialOptions
from ._gate.job_revisions import compare_revisions, test
from ._saved.compare import compare_files
from ._shared.result import Comparison
from ._track import group, needed, seconds, track

__all__ = [
    "Comparison",
    "RevisionOptions",
    "RunsNeeded",
    "TrialOptions",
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
