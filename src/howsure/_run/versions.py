"""The one version to run: the current folder as it stands, a revision, or the working tree."""

import contextlib
import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from howsure._run import commands, judge
from howsure._run.commands import Run, RunError
from howsure._run.git import Repository, environment
from howsure._run.options import CheckoutOptions, PathLike
from howsure._run.processes import Family
from howsure._run.snapshot import edits, jupyters_files, snapshot

SHARED = (
    "The set-up started a server, but the two checkouts did not get one each, so both versions "
    "could have used the same one. It was ended. Give each checkout its own port or socket, or "
    "start the server in the command."
)


@dataclass
class Version:
    """Code that commands run in, with its set-up and the servers which that leaves running."""

    name: str  # "old" or "new"
    checkout: Repository | None = None  # None for the current folder, which is not pinned
    setup: str | list[str] | None = None
    revision: str | None = None  # as the user named it; None for the working tree
    commit: str = ""  # what the checkout holds; for the working tree, a snapshot of it
    _servers: Family | None = None

    @classmethod
    def empty(
        cls,
        stack: contextlib.ExitStack,
        repository: Repository,
        name: str,
        options: CheckoutOptions,
    ) -> "Version":
        """A private checkout that `switch` fills. It lasts as long as the stack."""
        given = options.get("setup")
        setup = None if given is None else commands.checked("setup", given)
        version = cls(name, stack.enter_context(repository.private_checkout()), setup)
        stack.callback(version.end_servers)
        return version

    @property
    def tree(self) -> Repository:
        """Its private checkout."""
        assert self.checkout, "The current folder is no checkout."
        return self.checkout

    @property
    def folder(self) -> Path:
        return self.checkout.path if self.checkout else Path.cwd()

    @property
    def title(self) -> str:
        """What to call it. A revision has its short hash, unless it is that hash."""
        if self.revision is None:
            return "working tree"
        short = self.commit[:8]
        return short if self.revision.startswith(short[:7]) else f"{self.revision} ({short})"

    def environment(self) -> dict[str, str]:
        """The variables of a command in its folder."""
        return environment() | {"PWD": str(self.folder)} if self.checkout else dict(os.environ)

    def fingerprint(self) -> str:
        """A digest of its files. In the current folder that is git's tracked files, or nothing."""
        if self.checkout:
            return self.checkout.git("rev-parse", "HEAD^{tree}")
        try:
            here = Repository.at(".")
            paths = jupyters_files(here, exclude=True)
            changes = here.git("diff-index", "--patch", "--binary", "HEAD", "--", *paths)
            state = here.git("rev-parse", "HEAD^{tree}"), changes
        except ValueError:
            return ""
        return hashlib.sha256(ascii(state).encode()).hexdigest()

    def edits(self) -> dict[str, str]:
        """If it is the working tree, the status and hash of each file that is not committed."""
        return edits(self.checkout) if self.checkout and self.revision is None else {}

    def switch(self, commit: str, *, afresh: bool = False) -> None:
        """Hold this commit and nothing else. With `afresh`, every file is written anew."""
        self.end_servers()
        if afresh:
            self.tree.git("read-tree", "--empty")
            self.tree.git("clean", "--quiet", "-ffdx", allow=1)
        self.tree.switch(commit)
        self.commit = commit

    def try_set_up(self, timeout: float | None = None) -> Run | None:
        """Run its set-up, if it has one. Servers that this starts live until the next switch."""
        if self.setup is None:
            return None
        self.end_servers()
        self._servers = Family()
        return commands.run(
            self.setup,
            cwd=self.folder,
            env=self.environment(),
            timeout=timeout,
            spare=self._servers,
        )

    def set_up(self) -> None:
        """Run any set-up, which must succeed."""
        run = self.try_set_up()
        if run and judge.ending(run) != "passed":
            raise RunError(
                f"The set-up of the {self.name} version {run.how_it_ended()}.{run.tail()}"
            )

    def end_servers(self) -> None:
        if self._servers:
            self._servers.end()
        self._servers = None

    def addresses(self) -> set[object]:
        """The ports and socket files at which its servers listen."""
        return self._servers.addresses() if self._servers else set()


def checked_out(
    stack: contextlib.ExitStack,
    repository: Repository,
    revisions: Mapping[str, str | None],
    options: CheckoutOptions,
) -> dict[str, Version]:
    """Each revision in a private checkout, not yet set up. None is the working tree."""
    versions = {}
    for name, revision in revisions.items():
        version = versions[name] = Version.empty(stack, repository, name, options)
        if revision is None:
            version.switch(snapshot(repository, version.tree, _outputs(options)))
        else:
            version.revision = str(revision)
            version.switch(repository.commit(name, revision))
    return versions


def _outputs(options: CheckoutOptions) -> Iterable[PathLike]:
    """The files in the working tree that are the job's own, and no part of the code."""
    yield from options.get("ignore", ())
    journal = options.get("journal")
    if isinstance(journal, str | os.PathLike):
        yield journal


def end_if_shared(versions: Collection[Version]) -> bool:
    """End the servers, unless each checkout has its own: on a fixed port, one would answer for all.

    Call it after a run in each checkout, when any server that the runs need is listening.
    """
    places = [version.addresses() for version in versions]
    unequal = len({len(each) for each in places}) > 1
    overlap = len(set().union(*places)) < sum(len(each) for each in places)
    if unequal or overlap:
        for version in versions:
            version.end_servers()
    return unequal or overlap
