"""One promise of a plan: a group of checks, the bug to catch in it, and how it is covered.

The proofs are in docs/sizing-methods.md, under "A budget".
"""

from typing import NamedTuple

from howsure.sizing._samples.chances import detection_probability, max_broken, sample_size

ALL = "all checks"


class Group(NamedTuple):
    """All checks, or a step type's users.

    Its `always` cheapest are run, and its `left_out` slowest are not. Those between are its pool.
    In a plan, its first `sample` members are a uniform sample of the pool, and its last `always`
    members are the cheapest.
    """

    name: str
    size: int
    broken: int
    sample: int
    always: int = 0
    left_out: int = 0

    @property
    def pool(self) -> int:
        """The checks from which the sample is drawn."""
        return self.size - self.always - self.left_out

    @property
    def certain(self) -> bool:
        """Whether fewer checks go unrun than the bug breaks."""
        return self.size - self.always - self.sample < self.broken

    def detection(self, broken: int) -> float:
        """The chance of running one of so many broken checks, if they lie where it is least."""
        in_reach = broken - self.left_out
        if in_reach <= 0:
            return 0.0
        if in_reach > self.pool:
            return 1.0
        return detection_probability(self.pool, in_reach, self.sample)

    def sized(self, miss: float) -> "Group":
        """With the smallest sample that lets its bug by no more often than this."""
        in_reach = self.broken - self.left_out
        if in_reach > self.pool:
            return self._replace(sample=0)
        return self._replace(sample=sample_size(self.pool, in_reach, miss=miss))

    def bound(self, members: list[str], against: set[str], confidence: float) -> int:
        """The most broken checks not ruled out, if those `against` it count as broken."""
        among_cheapest = len(against.intersection(members[len(members) - self.always :]))
        in_pool = 0
        if self.pool:
            found = len(against.intersection(members[: self.sample]))
            in_pool = max_broken(self.pool, self.sample, found, confidence=confidence)
        return self.left_out + in_pool + among_cheapest
