"""What the pairs of a proof show, in words."""

import numpy as np

from howsure._base.words import count, typed_percent
from howsure.bisection._noisy.proof import Duel
from howsure.bisection._noisy.sampling import Sampler
from howsure.bisection._shared.result import written


def promise(search: Sampler) -> str:
    """What a proof guarantees."""
    blaming = (
        f"The chance of blaming a {search.history.noun} that behaves like its parent is at most "
        f"{typed_percent(search.false_alarm)}"
    )
    if "after_reruns" in search.settings:
        return f"{blaming} in all, though results did not repeat and the search became a noisy one."
    return f"{blaming}, however the machine drifts."


def shown(search: Sampler, candidate: int, unit: str) -> str:
    """A candidate against each of its parents, from their pairs alone."""
    duels = search.proof.duels.get(candidate, [])
    return "; ".join(_duel(search, duel, unit) for duel in duels if duel.pairs)


def _duel(search: Sampler, duel: Duel, unit: str) -> str:
    old, new = np.array(duel.pairs).T
    parent, pairs = f"its parent {search.history.name(duel.parent)}", count(len(old), "pair")
    if not search.metric:
        fails, others = int((new == 0).sum()), int((old == 0).sum())
        return (
            f"in {pairs} of runs it failed {count(fails, 'time')}, and {parent} failed {others:,}"
        )
    step = f"{np.median(new - old):+,.4g}{unit}"
    if min(old.min(), new.min()) > 0:
        step = f"{np.median(new / old) - 1:+,.1%}"
    usual = written(float(np.median(old)), digits=4)
    return f"in {pairs} of runs it scored {step} against {parent}, whose median was {usual}{unit}"


def unproved(search: Sampler, candidate: int, unit: str) -> str:
    """How far the proof of a candidate has come."""
    duels = search.proof.duels.get(candidate, [])
    so_far = shown(search, candidate, unit)
    stuck = [duel for duel in duels if duel.skips > len(duel.pairs)]
    if stuck:
        parent = search.history.name(stuck[0].parent)
        return f"not proved, as it or its parent {parent} cannot be tested"
    return f"not proved: {so_far}" if so_far else "not proved"
