"""A user's working tree as a commit, made in a private checkout so that theirs is untouched."""

import functools
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from howsure._run.git import Repository
from howsure._run.options import PathLike
from howsure._run.progress import notebook


def jupyters_files(repository: Repository, *, exclude: bool = False) -> list[str]:
    """Pathspecs for what Jupyter saves as a job runs: checkpoints, and the running notebook."""
    magic = "exclude," if exclude else ""
    top = repository.path.resolve()
    specs = [f":({magic}glob)**/.ipynb_checkpoints/**"]
    in_vs_code = notebook() and notebook().get_ipython().user_ns.get("__vsc_ipynb_file__")
    own = Path(in_vs_code or os.environ.get("JPY_SESSION_NAME", "")).resolve()
    if own.suffix == ".ipynb" and own.is_relative_to(top):
        specs.append(f":({magic}literal){own.relative_to(top)}")
    return specs


def edits(checkout: Repository) -> dict[str, str]:
    """The status and hash of each file that the snapshot in this checkout adds or changes."""
    words = checkout.git("diff-tree", "-r", "-z", "HEAD~", "HEAD").split("\0")
    return {
        name: how[-1] + how.split()[3] for how, name in zip(words[:-1:2], words[1::2], strict=True)
    }


def snapshot(repository: Repository, checkout: Repository, ignore: Iterable[PathLike]) -> str:
    """Commit the working tree in the checkout, and return the hash.

    Untracked files come along, but for those to `ignore`: a job's own outputs are not its input.
    """
    # Only of submodules: to judge an edited file, LFS would store it in the user's repository.
    status, links = ["--no-optional-locks", "--literal-pathspecs", "status"], repository.links()
    for line in (
        repository.git(*status, "--porcelain=v2", "--", *links).split("\n") if links else ()
    ):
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
    with (ours / "info/exclude").open("a") as patterns:
        for path in (Path(each).expanduser().resolve() for each in ignore):
            top = repository.path.resolve()
            if path.is_relative_to(top):
                patterns.write("\n/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", str(path.relative_to(top))))
    in_their_tree = functools.partial(checkout.git, "--work-tree", str(repository.path))
    for entry in checkout.git("ls-files", "-vz").split("\0"):  # Edits can be hidden from git.
        if entry[:1] in ("h", "s", "S") and (repository.path / entry[2:]).exists():
            for flag in "--no-assume-unchanged", "--no-skip-worktree":
                in_their_tree("update-index", flag, "--", entry[2:])
    in_their_tree("add", "--all")
    head = repository.commit("HEAD", "HEAD")
    in_their_tree("reset", "--quiet", head, "--", *jupyters_files(repository))
    tree = checkout.git("write-tree")
    (ours / "index").unlink()
    author = "-c", "user.name=howsure", "-c", "user.email=howsure@localhost"
    return checkout.git(*author, "commit-tree", "--no-gpg-sign", "-p", head, "-m", "Snapshot", tree)
