"""Did some outcomes fall to one side more than chance allows?

If two samplers are alike, then given the pool of all their draws, every way to deal it out to the
two sides is as likely as any other. So each test here may choose its sets by looking at the pool.
The names are those of "Outcomes that fall to one side" in docs/randomness-methods.md.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainccinv, rel_entr

from howsure._stats.arrays import Counts, Floats

TESTS = 3  # single outcomes, the rarest together, and strangers; they share the level equally


class Split(NamedTuple):
    """Outcomes whose draws together are split too unevenly. The most telling comes first."""

    columns: Counts


@dataclass(frozen=True, eq=False)
class Pool:
    """How often each outcome came up: a row for old and a row for new, with the numbers first."""

    counts: Counts
    numbers: int
    level: float  # how often samplers that are alike may show any split

    @cached_property
    def c(self) -> Counts:
        """Each outcome's draws, on both sides together."""
        return np.asarray(self.counts.sum(0))

    @cached_property
    def total(self) -> int:
        return int(self.c.sum())

    @cached_property
    def q(self) -> float:
        """The old side's share of the pool."""
        return int(self.counts[0].sum()) / self.total

    @cached_property
    def _on_one_side(self) -> Any:
        return self.counts.min(0) == 0

    def one_sided(self) -> Split | None:
        """Outcomes that one side gives often and the other never, if there are any."""
        return self._single(self._on_one_side) or self._strangers()

    def uneven(self) -> Split | None:
        """Those, or any other outcomes that the sides give unequally often."""
        return self.one_sided() or self._single(~self._on_one_side) or self._rarest()

    def missable(self, miss: float) -> float:
        """An outcome this likely on one side and absent on the other shows but for `miss`."""
        chances = []
        for draws in self.counts.sum(1).tolist():
            c = np.arange(1, draws + 1)
            shows = c * math.log(self.total / draws) >= self._needed(c / self.total)
            if not shows.any():
                return 1.0
            least = int(c[shows.argmax()])
            chances.append(float(betainccinv(least, draws - least + 1, miss)))
        return max(chances)

    def _surprise(self, x: Counts, c: Counts) -> Floats:
        """S, for a set with c draws of which x are old. Chance goes so far exp(-S) of the time."""
        return np.asarray(rel_entr(x, c * self.q) + rel_entr(c - x, c * (1 - self.q)))

    def _needed(self, weight: Any) -> Any:
        """The surprise that fails a set with this part of one test's level, on either side."""
        return np.log(2 * TESTS / (self.level * weight))

    def _single(self, among: Any) -> Split | None:
        columns = np.flatnonzero(among & (self.c > 1))
        c = self.c[columns]
        excess = self._surprise(self.counts[0, columns], c) - self._needed(c / self.total)
        if not (excess >= 0).any():
            return None
        return Split(columns[[excess.argmax()]])

    def _rarest(self) -> Split | None:
        """Running totals for outcomes that are no numbers, from the rarest in the pool upward."""
        order = self.numbers + np.argsort(self.c[self.numbers :], kind="stable")
        if len(order) < 3:
            return None
        # Outcomes that tie go in together, for their order here depends on their sides.
        ends = np.flatnonzero(np.diff(self.c[order], append=0))
        x, c = np.cumsum(self.counts[0, order])[ends], np.cumsum(self.c[order])[ends]
        # A set and the rest of the pool are uneven together, so the keener bound of the two holds.
        rest = self._surprise(self.counts[0].sum() - x, self.total - c)
        surprise = np.maximum(self._surprise(x, c), rest)
        if surprise.max() < self._needed(1 / len(ends)):
            return None
        return self._led_by_worst(order[: ends[surprise.argmax()] + 1])

    def _strangers(self) -> Split | None:
        """Outcomes that are no numbers, each too rare to judge, but too many on one side only."""
        repeated = self.c > 1
        repeated[: self.numbers] = False
        c = self.c[repeated]
        strangers = repeated & self._on_one_side
        w, mu = int(strangers.sum()), float((self.q**c + (1 - self.q) ** c).sum())
        if w <= mu:
            return None
        surprise = rel_entr(w, mu) - w + mu
        if surprise < math.log(TESTS * (self.total + 1) / self.level):
            return None
        old, new = (np.flatnonzero(strangers & (side > 0)) for side in self.counts)
        return self._led_by_worst(max(old, new, key=len))

    def _led_by_worst(self, columns: Counts) -> Split:
        surprise = self._surprise(self.counts[0, columns], self.c[columns])
        return Split(columns[np.argsort(-surprise, kind="stable")])
