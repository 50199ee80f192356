"""Reading a user's repository, and private checkouts that never write to it."""

import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from howsure.running.commands import RunError
from howsure.words import quoted


@functools.cache
def _repository_variables() -> frozenset[str]:
    if not shutil.which("git"):
        raise RunError("git is not on the PATH; install it.")
    names = subprocess.check_output(["git", "rev-parse", "--local-env-vars"], text=True).split()
    return frozenset(name for name in names if not name.startswith("GIT_CONFIG"))


def environment() -> dict[str, str]:
    """Ours, less GIT_DIR and its kin: set in a hook, they would aim git at the user's files."""
    return {key: value for key, value in os.environ.items() if key not in _repository_variables()}


@dataclass(frozen=True)
class Repository:
    """A git repository on disk."""

    path: Path

    @classmethod
    def at(cls, repo: str | os.PathLike[str]) -> "Repository":
        """The repository that holds this folder."""
        folder = cls(Path(repo).expanduser().absolute())
        try:
            bare = folder.git("rev-parse", "--is-bare-repository") == "true"
            root = folder.git("rev-parse", "--absolute-git-dir" if bare else "--show-toplevel")
        except RunError as error:
            raise ValueError(
                f"repo is {os.fspath(repo)!r}; give the folder of a git repository. {error}"
            ) from None
        return cls(Path(root))

    def git(self, *words: str, allow: int = 0) -> str:
        """What a git command prints; `allow` is an exit code that is not an error."""
        done = subprocess.run(
            ["git", "-C", self.path, "-c", f"core.hooksPath={os.devnull}", *words],
            env=environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
        if done.returncode not in (0, allow):
            raise RunError(f"git {words[0]} said: {done.stderr.strip()}")
        return done.stdout.removesuffix("\n")

    def commit(self, name: str, revision: str) -> str:
        """The full hash of the commit that any revision name stands for."""
        try:
            # In two steps, because a suffix would become part of a search such as ":/message".
            found = self.git("rev-parse", "--verify", "--end-of-options", str(revision))
            if not found.startswith("^"):
                return self.git("rev-parse", "--verify", f"{found}^{{commit}}")
        except RunError:
            pass
        raise ValueError(
            f"{name} is {quoted(revision)}, which names no one commit in {self.path.name}; "
            "give a hash, a branch or a tag."
        )

    @contextlib.contextmanager
    def private_checkout(self) -> Iterator["Repository"]:
        """A temporary clone that borrows this repository's objects. `switch` fills its tree."""
        with tempfile.TemporaryDirectory(prefix="howsure-") as folder:
            clone = Repository(Path(folder).resolve() / "checkout")
            self.git("clone", "--quiet", "--shared", "--no-checkout", "--", ".", str(clone.path))
            # git does not share a shallow repository's objects by itself.
            objects = self.path / self.git("rev-parse", "--git-path", "objects")
            (clone.path / ".git/objects/info/alternates").write_text(f"{objects.resolve()}\n")
            # No command run in the clone can push to the user's repository.
            clone.git("config", "--remove-section", f"remote.{clone.git('remote')}")
            # A partial clone gets the files that it lacks from its own remote.
            for line in self.git(
                "config", "--get-regexp", r"^remote\..*\.promisor$", "true", allow=1
            ).splitlines():
                remote = line.split()[0].removesuffix(".promisor")
                clone.git("config", f"{remote}.promisor", "true")
                clone.git("config", f"{remote}.url", self.git("config", f"{remote}.url"))
                clone.git("config", f"{remote}.pushurl", os.devnull)
            yield clone

    def switch(self, commit: str) -> None:
        """Make a private checkout hold this commit and nothing else, stale bytecode included."""
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.git("clean", "--quiet", "-ffdx")
