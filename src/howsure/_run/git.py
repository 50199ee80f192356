"""Reading a user's repository, and private checkouts that never write to it."""

import contextlib
import functools
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from howsure._base.words import quoted
from howsure._run import interrupts, lfs, workspaces
from howsure._run.commands import RunError


@functools.cache
def _repository_variables() -> frozenset[str]:
    if not shutil.which("git"):
        raise RunError("git is not on the PATH; install it.")
    names = subprocess.check_output(["git", "rev-parse", "--local-env-vars"], text=True).split()
    return frozenset(name for name in names if not name.startswith("GIT_CONFIG"))


def environment() -> dict[str, str]:
    """Ours, for a command in a private checkout.

    Set in a hook, GIT_DIR and its kin would aim git at the user's files. Bytecode that is kept
    outside the tree would outlive a switch of commit.
    """
    unwanted = _repository_variables() | {"PYTHONPYCACHEPREFIX"}
    return {key: value for key, value in os.environ.items() if key not in unwanted}


@dataclass(frozen=True)
class Repository:
    """A git repository on disk."""

    path: Path
    origin: "Repository | None" = None  # what a private checkout borrows its objects from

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
            env=environment() | {lfs.NO_DOWNLOADS: "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        # Not in text mode, which would turn a carriage return into a new line.
        out, err = (text.decode(errors="surrogateescape") for text in (done.stdout, done.stderr))
        if done.returncode not in (0, allow):
            raise RunError(f"git {words[0]} said: {err.strip()}")
        return out.removesuffix("\n")

    def commit(self, name: str, revision: str) -> str:
        """The full hash of the commit that any revision name stands for."""
        try:
            # In two steps, because a suffix would become part of a search such as ":/message".
            found = self.git("rev-parse", "--verify", "--end-of-options", str(revision))
            if not found.startswith("^"):
                return self.git("rev-parse", "--verify", f"{found}^{{commit}}")
        except RunError:
            pass
        message = (
            f"{name} is {quoted(revision)}, which names no one commit in {self.path.name}; "
            "give a hash, a branch or a tag."
        )
        if self.git("rev-parse", "--is-shallow-repository") == "true":
            message += " This clone is shallow, so you may have to fetch it first."
        raise ValueError(message)

    def main_branch(self) -> str:
        """The first of its usual names that exists here, or else "main"."""
        names = "main", "master", "origin/main", "origin/master"
        known = (name for name in names if self.git("rev-parse", "--verify", "-q", name, allow=1))
        return next(known, "main")

    @contextlib.contextmanager
    def private_checkout(self) -> Iterator["Repository"]:
        """A temporary clone that borrows this repository's objects. `switch` fills its tree."""
        workspaces.clear_abandoned()
        with interrupts.orderly(), workspaces.workspace() as folder:
            yield self._lend(folder.resolve() / "checkout")

    def _lend(self, path: Path) -> "Repository":
        """A clone with no files yet, which borrows this repository's objects."""
        clone = Repository(path, self)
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
        lfs.lend(self.git, self.path, clone.path)
        return clone

    def switch(self, commit: str) -> None:
        """Make a private checkout hold this commit and nothing else, stale bytecode included.

        Submodules follow, but for those that are left empty in the user's own tree.
        """
        workspaces.make_removable(self.path)
        for path in self._submodules():
            shutil.rmtree(self.path / path, ignore_errors=True)
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.git("clean", "--quiet", "-ffdx")
        lfs.fill(self.git, self.path)
        for path, name in self._submodules().items():
            shutil.rmtree(self.path / path, ignore_errors=True)  # git cleans nothing in there
            (self.path / path).mkdir(exist_ok=True)
            self._fill(path, name)

    def restore(self, commit: str, *paths: str) -> None:
        """Make these files or folders of a private checkout just what they are in a commit."""
        options = "--staged", "--worktree", f"--source={commit}"
        self.git("restore", *options, "--", *paths)
        lfs.fill(self.git, self.path)

    def _submodules(self) -> dict[str, str]:
        """The name of each submodule of the commit that is checked out, by its path."""
        if not (self.path / ".gitmodules").is_file():
            return {}
        pattern = r"^submodule\..*\.path$"
        listing = self.git("config", "-z", "-f", ".gitmodules", "--get-regexp", pattern, allow=1)
        entries = [entry.partition("\n") for entry in listing.split("\0")]
        names = {path: key[len("submodule.") : -len(".path")] for key, _, path in entries}
        return {path: names[path] for path in self.links() if path in names}

    def links(self) -> list[str]:
        """The paths at which the index holds a commit of another repository."""
        files = self.git("ls-files", "--stage", "-z").split("\0")
        return [file.partition("\t")[2] for file in files if file.startswith("160000")]

    def _fill(self, path: str, name: str) -> None:
        """Check out a submodule: from the user's copy if it has the commit, else from its URL."""
        assert self.origin
        commit, theirs = self.git("rev-parse", f":0:{path}"), self.origin.path / path
        stored = self.origin.path / self.origin.git("rev-parse", "--git-common-dir") / "modules"
        for copy, sign in (theirs, ".git"), (stored / name, "objects"):
            if (copy / sign).exists() and Repository(copy).git(
                "rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}", allow=1
            ):
                Repository(copy)._lend(self.path / path).switch(commit)
                return
        if theirs.is_dir() and not any(theirs.iterdir()):
            return
        # A relative URL is relative to the user's remote, which this clone does not have.
        remote = self.origin.git("config", "remote.origin.url", allow=1) or str(self.origin.path)
        url = self.origin.git("config", f"submodule.{name}.url", allow=1)
        if url:
            self.git("config", f"submodule.{name}.url", url)
        config = self.path / ".git/config"
        settings = config.read_bytes()
        self.git("config", "--replace-all", "remote.origin.url", remote)
        try:
            update = "submodule update --quiet --init --recursive --force --checkout --"
            self.git(*update.split(), path)
        finally:
            config.write_bytes(settings)
        lfs.fill(Repository(self.path / path).git, self.path / path)
