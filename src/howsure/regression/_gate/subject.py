"""What a trial compares, as its journal's `details` keep it."""

from dataclasses import dataclass, field
from typing import TypedDict


class Search(TypedDict):
    """What `howsure bisect` needs to find the commit behind a regression."""

    ends: list[str]  # the first commit and the last
    uncommitted: bool  # whether the new side has edits on top of the last
    options: list[str]


@dataclass(frozen=True)
class Subject:
    """The two versions, and what there is to say of them before any run."""

    names: dict[str, str]  # of the "old" version and the "new"
    compared: str = ""  # for revisions, a sentence that names their commits
    revisions: bool = False  # If not, a name may be a command line.
    same: bool = False  # whether two revisions have the same content
    fault: str = ""  # why nothing can pass
    notes: list[str] = field(default_factory=list)
    verbatim: str = ""  # a remark that may quote a command
    bisect: Search | None = None
