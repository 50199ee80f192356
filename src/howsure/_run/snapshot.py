"""A user's working tree as a commit, made in a private checkout so that theirs is untouched."""

import functools
import shutil

from howsure._run.git import Repository


def snapshot(repository: Repository, checkout: Repository) -> str:
    """Commit the working tree, with its untracked files, in the checkout; return the hash."""
    status = repository.git("--no-optional-locks", "status", "--porcelain=v2").splitlines()
    for line in status:
        if line.startswith("1 ") and line.split()[2][0] == "S" and line.split()[2][2] == "M":
            raise ValueError(
                f"The submodule {line.split(maxsplit=8)[8]} has edits; commit them there."
            )
    theirs = repository.path / repository.git("rev-parse", "--git-path", "index")
    exclude = repository.path / repository.git("rev-parse", "--git-path", "info/exclude")
    ours = checkout.path / ".git"
    (ours / "info").mkdir(exist_ok=True)
    # Their index knows the files that are tracked though ignored, and which files are unchanged.
    for file in theirs, *theirs.parent.glob("sharedindex.*"), exclude:
        if file.exists():
            shutil.copy2(file, ours / "info" if file is exclude else ours)
    in_their_tree = functools.partial(checkout.git, "--work-tree", str(repository.path))
    for entry in checkout.git("ls-files", "-vz").split("\0"):  # Edits can be hidden from git.
        if entry[:1] in ("h", "s", "S") and (repository.path / entry[2:]).exists():
            for flag in "--no-assume-unchanged", "--no-skip-worktree":
                in_their_tree("update-index", flag, "--", entry[2:])
    in_their_tree("add", "--all")
    tree = checkout.git("write-tree")
    (ours / "index").unlink()
    author = "-c", "user.name=howsure", "-c", "user.email=howsure@localhost"
    head = repository.commit("HEAD", "HEAD")
    return checkout.git(*author, "commit-tree", "--no-gpg-sign", "-p", head, "-m", "Snapshot", tree)
