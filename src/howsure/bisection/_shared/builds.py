"""Builds and which of them contain which: a straight line, or a graph with merges."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._base.arguments import BadArgument
from howsure._base.words import elided, shortened

Places = NDArray[np.int64]  # positions in a history, ascending
Parent = int | str  # a position, or the hash of a commit that is outside the history
MAX_BUILDS = 10**7


class History:
    """Builds in a line, oldest first: each contains all before it."""

    noun = "build"

    def __init__(self, builds: Iterable[Any]) -> None:
        if isinstance(builds, str | set | frozenset) or not isinstance(builds, Iterable):
            raise BadArgument("builds", builds, "give a list of builds, oldest first")
        self.builds: Sequence[Any] = builds if isinstance(builds, range) else tuple(builds)
        if not 2 <= len(self.builds) <= MAX_BUILDS:
            raise ValueError(
                f"builds has {len(self.builds):,}; give from 2 to {MAX_BUILDS:,}, oldest first, "
                "with both ends."
            )
        self.last = len(self.builds) - 1
        # The builds that must be like the first for the change to lie after them.
        self.bases: Sequence[int] = ()

    def suspects(self) -> Places:
        """Every build that could be the culprit."""
        return np.arange(1 + len(self.bases), self.last + 1)

    def within(self, build: int, places: Places) -> NDArray[np.bool_]:
        """For each of the places, whether this build contains it. A build contains itself."""
        return places <= build

    def mass(self, places: Places, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each of the places, the total weight of the places that it contains."""
        return np.cumsum(weights)

    def parents(self, build: int) -> Sequence[int]:
        """The builds just before this one."""
        return [build - 1]

    def true_parents(self, build: int) -> list[Parent]:
        """As `parents`, with no stand-in for one that is outside the history."""
        return [build - 1]

    def stored(self) -> dict[str, Any]:
        """The history as JSON, for `restored`. Builds that JSON cannot hold become their text."""
        if isinstance(self.builds, range):
            return {"range": [self.builds.start, self.builds.stop, self.builds.step]}
        return {"builds": [as_json(build) for build in self.builds]}

    def name(self, build: Parent) -> str:
        """The build's short name. Pages show it, so a path loses the folders that it shares."""
        if isinstance(build, str):
            return build[:8]
        text = str(self.builds[build])
        if os.path.isabs(text):
            text = os.path.relpath(text, self._folder)
        return elided(text, 60)

    @cached_property
    def _folder(self) -> str:
        paths = filter(os.path.isabs, map(str, self.builds))
        return os.path.commonpath([os.path.dirname(os.path.normpath(path)) for path in paths])

    def describe(self, build: Parent) -> str:
        """The build as a sentence names it."""
        return self.name(build)

    def original(self, build: Parent) -> Any:
        """The build as the caller knows it."""
        return build if isinstance(build, str) else self.builds[build]


class Graph(History):
    """Commits with merges: the good end, any merge bases, then the rest with parents first."""

    noun = "commit"

    def __init__(
        self,
        good: str,
        bases: Sequence[str],
        parents: Mapping[str, Sequence[str]],
        subjects: Mapping[str, str],
    ) -> None:
        super().__init__([good, *bases, *parents])
        self.bases = range(1, 1 + len(bases))
        self._subjects, self._named = subjects, parents
        place = {commit: i for i, commit in enumerate(self.builds) if commit in parents}
        self._parents = [
            [place[parent] for parent in parents.get(commit, ()) if parent in place]
            for commit in self.builds
        ]

    def within(self, build: int, places: Places) -> NDArray[np.bool_]:
        from scipy.sparse.csgraph import breadth_first_order

        seen = np.zeros(len(self.builds), dtype=bool)
        seen[breadth_first_order(self._edges, build, return_predecessors=False)] = True
        return seen[places]

    @cached_property
    def _edges(self) -> Any:
        from scipy.sparse import csr_matrix

        starts = np.cumsum([0, *map(len, self._parents)])
        parents = np.array([parent for some in self._parents for parent in some], dtype=np.int32)
        return csr_matrix((np.ones(len(parents)), parents, starts), shape=(self.last + 1,) * 2)

    def parents(self, build: int) -> Sequence[int]:
        return self._parents[build] or [0]  # The good end stands in for a parent that it contains.

    def true_parents(self, build: int) -> list[Parent]:
        named = dict.fromkeys(self._named[self.builds[build]])
        return [self.builds.index(each) if each in self.builds else each for each in named] or [0]

    @property
    def outside(self) -> set[str]:
        """The parents that are not among the builds."""
        return {parent for some in self._named.values() for parent in some} - set(self.builds)

    def stored(self) -> dict[str, Any]:
        first = 1 + len(self.bases)
        parents = {
            self.builds[i]: [self.builds[parent] for parent in self._parents[i]]
            for i in range(first, self.last + 1)
        }
        ends = {"good": self.builds[0], "bases": list(self.builds[1:first])}
        return ends | {"parents": parents, "subjects": dict(self._subjects)}

    def mass(self, places: Places, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        order, spans, merges, merged = self._tree
        own = np.zeros(len(order))
        own[places] = weights
        own += np.bincount(merges, own[merged], len(own))
        # Sum along each path to the root: a commit counts from where its subtree starts to its end.
        changes = -np.bincount(order + spans, own, len(own) + 1).astype(np.float64)
        changes[order] += own
        return np.cumsum(changes)[order[places]]

    @cached_property
    def _tree(self) -> tuple[Places, Places, Places, Places]:
        """The tree in which each commit hangs from its fullest parent.

        That is each commit's place in a depth-first walk and the size of its subtree; then pairs of
        a merge and a commit that it adds to those of that parent.
        """
        last_use = {parent: i for i, parents in enumerate(self._parents) for parent in parents}
        ancestors: dict[int, int] = {}  # as bits, kept only while a child still needs them
        above = [0] * len(self.builds)
        pairs = [np.zeros((2, 0), dtype=np.int64)]
        for i, parents in enumerate(self._parents):
            bits = 0
            for parent in parents:
                bits |= ancestors[parent]
            if len(parents) == 1:
                above[i] = parents[0]
            elif parents:
                above[i] = fullest = max(parents, key=lambda parent: ancestors[parent].bit_count())
                added = _ones(bits ^ ancestors[fullest])
                pairs.append(np.stack([np.full_like(added, i), added]))
            ancestors[i] = bits | 1 << i
            for parent in parents:
                if last_use[parent] == i:
                    ancestors.pop(parent, None)
        merges, merged = np.concatenate(pairs, axis=1)
        spans, order, free = [1] * len(above), [0] * len(above), [1] * len(above)
        for i in range(self.last, 0, -1):
            spans[above[i]] += spans[i]
        for i in range(1, len(above)):
            order[i] = free[above[i]]
            free[above[i]], free[i] = order[i] + spans[i], order[i] + 1
        return np.array(order), np.array(spans), merges, merged

    def name(self, build: Parent) -> str:
        return str(self.original(build)[:8])

    def describe(self, build: Parent) -> str:
        subject = self._subjects.get(self.original(build))
        return f"{self.name(build)} (“{shortened(subject, 72)}”)" if subject else self.name(build)


def as_json(build: Any) -> Any:
    """A build as a journal holds it: a number, or else its text."""
    if isinstance(build, np.number):
        build = build.item()
    return build if isinstance(build, int | float) else str(build)


def restored(stored: Mapping[str, Any]) -> History:
    """The history that `stored` wrote."""
    if "parents" in stored:
        return Graph(**stored)
    return History(range(*stored["range"]) if "range" in stored else stored["builds"])


def _ones(bits: int) -> Places:
    low = max(0, (bits & -bits).bit_length() - 1)
    data = (bits >> low).to_bytes((bits.bit_length() - low + 7) // 8, "little")
    return low + np.flatnonzero(np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little"))
