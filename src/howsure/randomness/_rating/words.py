"""A rate in words. One that was never seen is a ceiling, and is never "never"."""

import math

from howsure._base.words import count, how_often, percent, rounded
from howsure.randomness._rating.rates import Chance, Rate

FEW = 10  # Fewer sightings than this say too little for "about".


def often(chance: Chance, rate: Rate) -> str:
    """How often something happens, to follow a verb.

    >>> from howsure.randomness._rating.rates import counted
    >>> def said(times):
    ...     fails, passes = (counted(each, 2500, stopped=False) for each in (times, 2500 - times))
    ...     return often(fails, Rate(fails, passes, "simulated"))
    >>> said(0)
    'at most once in 670 runs (0 of 2,500 trials)'
    >>> said(490), said(1010), said(2500)
    ('about 1 run in 5', 'about 40 runs in 100', 'in all 2,500 trials')
    """
    if rate.method == "certain":
        return "in every run" if chance.value else "in no run"
    if rate.method == "bound":
        otherwise = rate.passes if chance is rate.fails else rate.fails
        if otherwise.most < 0.5:  # Of the two bounds, it is the one that says more.
            return f"in at least {min(99, math.floor(100 * (1 - otherwise.most)))} runs in 100"
        return how_often(chance.most, bound=True)
    if rate.method == "simulated":
        trials = count(rate.runs, "trial")
        if not rate.runs:
            return "at an unknown rate"
        if chance.times < FEW:
            return f"{how_often(chance.most, bound=True)} ({chance.times} of {trials})"
        if chance.times == rate.runs:
            return f"in all {trials}"
    if chance.value < 0.001:
        return how_often(chance.value)
    if chance.value < 0.21:
        return f"about 1 run in {rounded(round(1 / chance.value))}"
    if chance.value < 0.99:
        return f"about {round(100 * chance.value)} runs in 100"
    return "in over 99 runs in 100"


def briefly(chance: Chance, rate: Rate) -> str:
    """The same for a figure, whose axis is in percent."""
    is_clear = rate.method == "exact" or chance.times >= FEW
    if is_clear and 0.01 <= chance.value <= 0.99:
        return percent(float(f"{chance.value:.2g}"))
    return often(chance, rate)
