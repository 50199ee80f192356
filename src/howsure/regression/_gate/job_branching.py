"""Where a branch left another. In a shallow clone, git's own answer may be too old a commit."""

from howsure._run.git import Repository


def merge_base(repository: Repository, commit: str, *others: str) -> str | None:
    """The newest commit that this one shares with any of the others, if that can be known."""
    base = repository.git("merge-base", commit, *others, allow=1)
    if not base:
        return None
    # A newer one could hide only behind a commit whose parents were left out of the clone.
    shallow = repository.git("rev-parse", "--is-shallow-repository") == "true"
    if shallow and repository.git("rev-list", "--max-parents=0", commit, *others, f"^{base}"):
        return None
    return base


def fork_point(repository: Repository, commit: str) -> str:
    """Where a commit's history left the main branch, here or on origin: its name, or a hash."""
    main = repository.main_branch()
    tips = {main: repository.commit("old", main)}
    remote = repository.git("rev-parse", "--verify", "--quiet", f"origin/{main}", allow=1)
    if remote:
        tips[f"origin/{main}"] = remote
    base = merge_base(repository, commit, *tips.values())
    if base is None:
        raise ValueError(
            f"This clone does not show where the new side left {main}. If it is shallow, run git "
            "fetch --unshallow; or name the old revision."
        )
    names = [name for name, tip in tips.items() if tip == base]
    return names[0] if names else repository.git("rev-parse", "--short=8", base)
