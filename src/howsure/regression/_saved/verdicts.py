"""Verdicts on two samples of fixed size. See "Saved results" in docs/regression-proofs.md."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import bdtr, ndtri

from howsure._stats.bets import spread
from howsure._stats.ranks import holm, rank_test
from howsure.regression._shared.change import VERBS, Change
from howsure.regression._shared.rules import ENDLESS, LEAVING_ZERO, WILD, WITHIN, Rules


def judge(changes: Sequence[Change], rules: Rules) -> list[Change]:
    """The changes with their verdicts."""
    judged = [_with_limits(change, rules) for change in changes]
    tested = [i for i, change in enumerate(changes) if min(map(len, change.samples)) > 1]
    tests = [_test(changes[i], rules) for i in tested]
    found = holm([p for p, _ in tests], rules.false_alarm)
    for place, (i, (p, rose)) in enumerate(zip(tested, tests, strict=True)):
        change = replace(judged[i], p_value=p)
        if place in found:
            change = replace(change, verdict="increase" if rose else "decrease")
        elif 2 * len(tests) * _least_p(*map(len, change.samples)) <= rules.false_alarm:
            change = replace(change, verdict="no change")  # The samples could have shown one.
        if change.higher_is_better is None:
            change = _either_way(change, rules)
        elif rules.tolerance is not None:
            change = _against_tolerance(change, rules)
        unearned = change.lost and not change.worse and not change.hinges
        judged[i] = replace(change, verdict="inconclusive") if unearned else change
    return judged


def _with_limits(change: Change, rules: Rules) -> Change:
    if rules.tolerance is None or not all(change.samples):
        return change
    limits = rules.limits(change.name, change.unit, bool(change.higher_is_better))
    limits.badness(change.name, min(map(min, change.samples)))  # It refuses negative values.
    return replace(change, limits=limits)


@functools.lru_cache
def _least_p(m: int, n: int) -> float:
    """The one-sided p-value that the test gives two samples of these sizes that do not overlap."""
    return rank_test(range(m), range(m, m + n))[0] / 2 * (1 - 1e-12)


def _test(change: Change, rules: Rules) -> tuple[float, bool]:
    """The two-sided p-value of a change beyond min_effect, and whether it is a rise."""
    old, new = change.samples
    p, rose = rank_test(old, new)
    if not rules.min_effect:
        return p, rose
    margin = rules.min_effect * (1 + 1e-9)  # A change of exactly min_effect does not count.
    if not rose:  # With a tolerance, a fall is a division.
        margin = -margin if rules.tolerance is None else 1 / (1 + margin) - 1
    p, still_rose = rank_test([value + margin * abs(value) for value in old], new)
    return (p if still_rose == rose else 1), rose


def _logs(change: Change) -> tuple[np.ndarray, np.ndarray]:
    """Each side's values as logs in which higher is worse."""
    assert change.limits
    old, new = ([change.limits.badness(change.name, x) for x in side] for side in change.samples)
    return np.array(old), np.array(new)


def _ways(change: Change, rules: Rules) -> list[Change]:
    """The value with its direction; or, if it has none, with each in turn."""
    if change.higher_is_better is not None:
        return [change]
    return [_with_limits(replace(change, higher_is_better=way), rules) for way in (False, True)]


def _either_way(change: Change, rules: Rules) -> Change:
    """A value with no direction passes only if it would pass with each. See "No direction"."""
    if rules.tolerance is None:
        return replace(change, hinges=change.verdict in VERBS)
    verdicts = {_against_tolerance(each, rules).verdict for each in _ways(change, rules)}
    moved = verdicts & VERBS.keys()
    verdict = WITHIN if verdicts == {WITHIN} else min(moved, default="inconclusive")
    return replace(change, verdict=verdict, hinges=len(verdicts) > 1)


def _against_tolerance(change: Change, rules: Rules) -> Change:
    """As in a live trial, a typical run that is under the tolerance is no failure."""
    _, far = _far(change)
    runs = len(change.samples[1])
    if _usually_zero(change):
        under = far == 0 or _few(far, runs, LEAVING_ZERO, rules.miss)
    else:
        under = _under(change, rules.miss)
    few = not rules.rare or _few(far, runs, rules.rare, rules.miss)
    # A few new runs against many old ones would lean hard on both having the same shape.
    smaller = min(map(len, change.samples))
    enough = _least_p(smaller, smaller) <= rules.miss
    if under and few and enough:
        return replace(change, verdict=WITHIN)
    return change if change.worse and not under else replace(change, verdict="inconclusive")


def _under(change: Change, miss: float) -> bool:
    """Whether new ranks below old made worse by the tolerance, and its mean log is under it too."""
    assert change.limits
    delta = change.limits.ceiling
    old, new = _logs(change)
    two_sided, rose = rank_test((old + delta).tolist(), new.tolist())
    old, new = old.clip(-ENDLESS, ENDLESS), new.clip(-ENDLESS, ENDLESS)
    usual = np.median(old)
    shift = (new - usual).clip(-WILD, WILD).mean() - (old - usual).clip(-WILD, WILD).mean()
    return bool(not rose and two_sided / 2 <= miss and shift < delta)


def _few(far: int, runs: int, rho: float, miss: float) -> bool:
    """Whether so few far runs would be that unlikely, if each run were far with chance rho."""
    return bool(bdtr(far, runs, rho) <= miss)


def _usually_zero(change: Change) -> bool:
    """Whether three runs of four are zero on each side. See "Zeros" in the proofs."""
    mostly = all(4 * np.count_nonzero(side) <= len(side) for side in change.samples)
    return mostly and not (change.higher_is_better and any(change.samples[0]))


def _far(change: Change) -> tuple[int, int]:
    """How many old runs, and how many new ones, are far worse than a usual old one."""
    assert change.limits
    old, new = _logs(change)
    line = np.quantile(old, 0.5, method="higher") + math.log(change.limits.far)
    return int((old > line).sum()), int((new > line).sum())


def only_rare_is_open(changes: Sequence[Change], rules: Rules) -> bool:
    """Whether some values have no verdict, and all of them would pass on their typical run."""
    open_ = [change for change in changes if change.verdict == "inconclusive"]
    moved = any(change.worse or (change.open and change.verdict in VERBS) for change in changes)
    if not open_ or not rules.rare or moved:
        return False
    return all(change.verdict == WITHIN for change in judge(open_, replace(rules, rare=None)))


def beyond_help(change: Change, rules: Rules) -> str:
    """Why more processes would not bring this value to a pass, if they would not."""
    if change.verdict == "inconclusive" and change.lost:
        return "A value whose new runs fail, even now and then, cannot pass; mend those first."
    if not change.limits or change.verdict != "inconclusive":
        return ""
    old, new = (far / len(side) for far, side in zip(_far(change), change.samples, strict=True))
    enough = len(change.samples[1]) >= 20  # Of fewer, one stray run would be a large share.
    if enough and new > (rules.rare or 0.05) / 2 and (rules.rare or new > 2 * old):
        return (
            "Where this many runs are far slower than usual, saved results cannot tell whether "
            "the version is to blame; a live trial can."
        )
    return ""


def processes_needed(changes: Sequence[Change], rules: Rules) -> int:
    """The processes a side that the values with no verdict call for; 0 if more would not help."""
    open_ = [c for c in changes if c.verdict == "inconclusive" and all(c.samples)]
    open_ = [change for change in open_ if not beyond_help(change, rules)]
    rows = sum(change.verdict not in ("added", "removed") for change in changes)
    risk = rules.false_alarm / (2 * max(rows, 1))
    if rules.tolerance is not None:
        risk = min(risk, rules.miss)
    if not open_:
        return 0
    needed = [next(n for n in itertools.count(2) if _least_p(n, n) <= risk or n == 500)]
    if rules.tolerance is not None:
        needed += [_to_settle(way, rules, risk) for each in open_ for way in _ways(each, rules)]
    return max(needed)


def _to_settle(change: Change, rules: Rules, risk: float) -> int:
    """The processes a side that settle one value against its tolerance about five times in six."""
    assert change.limits
    needed = [1.5 * min(map(len, change.samples))]
    if rules.rare:
        needed.append(math.log(rules.miss) / math.log1p(-rules.rare))
    old, new = (np.sort(side[np.isfinite(side)]) for side in _logs(change))
    if min(len(old), len(new)) > 1:
        noise = math.hypot(spread(old.tolist()), spread(new.tolist()))
        shift = np.median(new) - np.median(old)
        to_pass = change.limits.ceiling - shift, rules.miss
        to_fail = shift - change.limits.floor, risk
        sizes = [
            ((1 - ndtri(error)) * noise / gap) ** 2 for gap, error in (to_pass, to_fail) if gap > 0
        ]
        needed.append(min(sizes, default=0))
    return math.ceil(max(needed))
