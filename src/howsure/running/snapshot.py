"""A user's working tree as a commit, made in a private checkout so that theirs is untouched."""

import shutil

from howsure.running.git import Repository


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
    checkout.git("--work-tree", str(repository.path), "add", "--all")
    tree = checkout.git("write-tree")
    (ours / "index").unlink()
    author = "-c", "user.name=howsure", "-c", "user.email=howsure@localhost"
    head = repository.commit("HEAD", "HEAD")
    return checkout.git(*author, "commit-tree", "--no-gpg-sign", "-p", head, "-m", "Snapshot", tree)
