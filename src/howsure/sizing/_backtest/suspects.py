"""The step types in which regressions gather. See "Suspects" in docs/sizing-methods.md."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from howsure._stats.hypergeometric import Sampling

BLAME = 0.05  # the chance of naming a step type when the regressions have nothing to do with any


class Lead(NamedTuple):
    """A step type to look at."""

    step: str
    regressed: int  # of its users
    ran: int  # its users that could have regressed
    clear: bool  # whether chance does not explain that


def leads(users: Mapping[str, set[str]], pool: set[str], regressed: Collection[str]) -> list[Lead]:
    """The step type that best explains the regressions, then the best for the rest, and so on.

    `users` has the checks of each step type, and `pool` those that could have regressed.
    """
    found: list[Lead] = []
    while True:
        left = pool.intersection(regressed)
        scores = {}
        for step, checks in users.items():
            hits, ran = len(checks & left), len(checks & pool)
            if hits:
                _, p_value = Sampling(len(pool), len(left), ran, hits - 1).chances()  # Fisher's
                scores[step] = (p_value, -hits / ran, hits, ran)
        if not scores:
            return found
        best = min(scores.values())
        p_value, _, hits, ran = best
        tied = [step for step, score in scores.items() if score == best]
        if p_value * len(users) > BLAME:
            return found or [Lead(step, hits, ran, False) for step in tied if p_value < 0.5]
        found += [Lead(step, hits, ran, True) for step in tied]
        pool = pool.difference(*(users[step] for step in tied))
