"""Patches and commits that are laid over each tested commit, to mend an older breakage."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from howsure._base.words import quoted
from howsure._run.commands import RunError
from howsure._run.git import Repository
from howsure._run.options import PathLike

Patches = PathLike | Iterable[PathLike] | Mapping[PathLike, str | None]


@dataclass(frozen=True)
class Patch:
    """A diff or a commit, and the commits that it is for."""

    name: str
    source: bytes | str  # a file's content, or a commit's hash
    commits: frozenset[str]

    def fingerprint(self) -> str:
        """What a journal needs to tell that a job's patches are the same."""
        source = self.source if isinstance(self.source, bytes) else self.source.encode()
        return hashlib.sha256(source + " ".join(sorted(self.commits)).encode()).hexdigest()

    def apply(self, checkout: Repository) -> None:
        """Lay it over a private checkout. A change that is already there does no harm."""
        if isinstance(self.source, str):
            checkout.git("cherry-pick", "--no-commit", "--mainline=1", self.source)
            return
        file = checkout.path.parent / "patch"
        file.write_bytes(self.source)
        try:
            checkout.git("apply", "--3way", "--whitespace=nowarn", str(file))
        except RunError as error:
            try:
                checkout.git("apply", "--reverse", "--check", str(file))
            except RunError:
                raise error from None


def read_patches(repository: Repository, patches: Patches, builds: Iterable[str]) -> list[Patch]:
    """Each is a patch file or a revision; a mapping gives each a range such as "v1..v2"."""
    if isinstance(patches, str | os.PathLike):
        patches = [patches]
    if not isinstance(patches, Iterable):
        raise ValueError(f"patches is {quoted(patches)}; give a list of patch files or commits.")
    found, everything = [], frozenset(builds)
    for given in patches:
        span = patches[given] if isinstance(patches, Mapping) else None
        commits = everything if span is None else everything & _range(repository, span)
        if not commits:
            raise ValueError(f"The range {quoted(span)} has none of the commits being searched.")
        file = Path(str(given)).expanduser()
        if os.path.isfile(file):
            try:
                repository.git("apply", "--numstat", str(file.absolute()))
            except RunError as error:
                raise ValueError(
                    f"{given} is not a patch; make one with git diff. {error}"
                ) from None
            found.append(Patch(file.name, file.read_bytes(), commits))
        else:
            try:
                commit = repository.commit("patch", str(given))
            except ValueError:
                raise ValueError(
                    f"The patch {str(given)!r} is neither a file nor a commit."
                ) from None
            found.append(Patch(commit[:8], commit, commits))
    return found


def _range(repository: Repository, span: str) -> set[str]:
    """The commits of `old..new` as git reads it; "..new" has all that `new` contains."""
    old, dots, new = str(span).partition("..")
    if not dots or new.startswith("."):
        raise ValueError(f"A patch's range is {quoted(span)}; write it as old..new.")
    ends = [repository.commit("The end of a patch's range", new or "HEAD")]
    ends += ["^" + repository.commit("The start of a patch's range", old)] if old else []
    return set(repository.git("rev-list", *ends, "--").split())
