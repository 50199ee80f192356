"""The commits between two ends, from git."""

from collections.abc import Collection

from howsure._run.git import Repository
from howsure.bisection._shared.builds import Graph


def read_range(repository: Repository, good: str, bad: str, *, first_parent: bool = False) -> Graph:
    """The commits that `bad` has and `good` lacks; or just the line of its first parents."""
    old, new = repository.commit("good", good), repository.commit("bad", bad)
    bases = repository.git("merge-base", "--all", old, new, allow=1).split()
    if old == new:
        raise ValueError(f"good ({good}) and bad ({bad}) are the same commit; give two ends.")
    if new in bases:
        raise ValueError(
            f"bad ({bad}) is older than good ({good}); give the older end first. "
            "The search finds a fix as well as a break."
        )
    if not bases:
        raise ValueError(
            f"good ({good}) and bad ({bad}) share no history. "
            "In a shallow clone, run git fetch --unshallow."
        )
    how = ["--reverse", "--date-order", "--format=%P%x09%s", "--encoding=UTF-8"]
    if first_parent:
        how.append("--first-parent")
    listing = repository.git("rev-list", *how, new, f"^{old}", "--")
    parents, subjects = {}, {}
    lines = listing.encode(errors="replace").decode().split("\n")
    for head, body in zip(lines[::2], lines[1::2], strict=True):
        commit = head.split()[1]
        above, _, subject = body.partition("\t")
        subjects[commit] = subject.replace("\r", " ")
        parents[commit] = above.split()
    _refuse_if_cut(repository, parents)
    return Graph(old, [base for base in bases if base != old], parents, subjects)


def _refuse_if_cut(repository: Repository, commits: Collection[str]) -> None:
    """A shallow clone hides the parents of its oldest commits, which then get their blame."""
    listing = repository.path / repository.git("rev-parse", "--git-path", "shallow")
    boundary = listing.read_text().split() if listing.exists() else []
    cut = [commit for commit in boundary if commit in commits]
    if cut:
        raise ValueError(
            f"This clone is shallow, and lacks the commits before {cut[0][:8]}, which is in the "
            "range. Run git fetch --unshallow; in GitHub Actions, check out with fetch-depth: 0."
        )
