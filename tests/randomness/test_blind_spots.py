"""Each printed blind spot, held against the worst function that keeps the bounds.

The worst counts come from a linear program on the table of bounds. A function with those shares
passes often, so it must be inside the blind spot. One just outside must all but never pass.
"""

import functools
import re

import numpy as np
import pytest
from scipy import optimize, stats

from howsure.randomness import Bounds, check, design, margin_bounds

LOOT = {"common": 700, "good": 250, "rare": 49, "jackpot": 1}
STEPS = dict(enumerate([1, 10, 40, 30, 15, 4]))
BY_OUTCOME = {
    "tolerance": lambda: design(LOOT, tolerance=0.05),
    "margins": lambda: margin_bounds(LOOT, 2000, 0.1, 0.01),
    "check": lambda: check(["common"] * 200, LOOT, tolerance=0.5).bounds,
    "running totals": lambda: design(STEPS, wrong=dict(enumerate([4, 20, 45, 20, 10, 1]))),
    "sorted totals": lambda: design(
        LOOT, wrong={"common": 60, "good": 30, "rare": 9, "jackpot": 1}
    ),
    "scipy": lambda: design(stats.poisson(3), tolerance=0.1),
    "scipy totals": lambda: design(stats.binom(8, 0.4), wrong=stats.binom(8, 0.45)),
}
BY_RANGE = {
    "margins": (stats.uniform(), lambda d: margin_bounds(d, 1000, 0.5, 0.01)),
    "narrow margins": (stats.norm(), lambda d: margin_bounds(d, 100_000, 0.05, 0.001)),
    "each range": (
        stats.uniform(),
        lambda d: design(
            d, wrong=stats.rv_histogram(([20, 0, 19], [0, 0.5, 0.525, 1]), density=False)
        ),
    ),
    "tolerance": (stats.expon(), lambda d: design(d, tolerance=0.1)),
    "default": (stats.norm(), design),
    "wide discrete": (stats.geom(1e-3), lambda d: design(d, tolerance=0.2)),
    "wide discrete margins": (stats.randint(0, 10**6), lambda d: margin_bounds(d, 5000, 0.2, 0.01)),
}


table_of = functools.cache(Bounds.to_frame)


def examples(text):
    """Of each example in a sentence: the chance that could pass, the right one, and one caught."""
    pattern = r"in ([\d.]+)% of its draws, not ([\d.]+)%, could pass \(at ([\d.]+)% it is caught"
    return np.array(re.findall(pattern, str(text)), dtype=float) / 100


def printed(test):
    """How far off the first example must be, to be caught."""
    _, right, caught = examples(test)[0]
    return abs(caught - right)


def extreme(test, score):
    """The shares of the cells that keep the bounds and have the highest score."""
    table = table_of(test)
    rows = np.tri(len(table)) if test.cumulative else np.eye(len(table))
    limits = optimize.LinearConstraint(rows, table["least"], table["most"])
    total = optimize.LinearConstraint(np.ones(len(table)), test.draws, test.draws)
    best = optimize.milp(-np.asarray(score, float), constraints=[limits, total])
    return best.x / test.draws if best.success else None


def passes(test, chances):
    """An upper bound from SciPy's binomial: the chance of keeping the hardest bound."""
    table = table_of(test)
    watched = (np.cumsum(chances) if test.cumulative else chances).clip(0, 1)
    enough = stats.binom.sf(table["least"] - 1, test.draws, watched)
    return min(enough.min(), stats.binom.cdf(table["most"], test.draws, watched).min())


def pushed(shares, part, chance):
    """The shares, scaled so that those in `part` have this chance together."""
    shares = shares.clip(0) + 1e-15
    return shares * np.where(part, chance / shares[part].sum(), (1 - chance) / shares[~part].sum())


def assert_blind_spot(test, parts):
    """Each part is some cells, with the right chances of events that can be made to be them."""
    size, worst = test._blind(1e-9), 0  # what a tolerance is held against
    table = test.blind_spot()
    widest = np.maximum(table["highest"] - table["chance"], table["chance"] - table["lowest"]).max()
    if test.cumulative or not test._reference.spread:
        assert printed(test) == pytest.approx(widest, rel=0.15)
    for part, rights in parts:
        for side in -1, 1:
            shares = extreme(test, side * part)
            for right in rights:
                worst = max(worst, side * (shares[part].sum() - right))
                beyond = right + side * size
                if 0 <= beyond <= 1:
                    chances = pushed(shares, part, beyond)
                    # Where it takes several bounds together, SciPy's binomial is too coarse.
                    assert passes(test, chances) <= 1.0001e-9 or test._box.passes(chances) <= 1e-9
    assert size / 8 < worst <= size


@pytest.mark.parametrize("kind", BY_OUTCOME)
def test_no_outcome_can_be_further_off_than_is_printed(kind):
    test = BY_OUTCOME[kind]()
    assert test.cumulative == ("totals" in kind)
    chances = test._reference.chances
    cells = np.eye(len(chances), dtype=bool)
    assert_blind_spot(test, zip(cells, chances[:, None], strict=True))
    free = [extreme(test, -1 * cell) @ cell < 1e-9 for cell in cells]
    said = re.search(r"never gives (?:one of (\d+))?", str(test))
    assert sum(free) == (int(said[1] or 1) if said else 0)


@pytest.mark.parametrize("kind", BY_RANGE)
def test_no_chance_of_being_below_a_value_can_be_further_off_than_is_printed(kind):
    reference, make = BY_RANGE[kind]
    test = make(reference)
    assert test.cumulative == ("margins" not in kind and kind != "each range")
    assert "gives values up to" in str(test)
    edges, parts = test._reference.edges, []
    step = 1 if hasattr(reference, "pmf") else 1e-9
    for i in range(0, len(edges) - 1, len(edges) // 12):
        # A cell's draws may all lie at either end of it.
        places = edges[i - 1] + step if i else edges[0], edges[i], edges[i + 1] - step
        part = np.arange(len(edges)) <= i
        parts.append((part, reference.cdf([x for x in places if x < np.inf])))
    assert_blind_spot(test, parts)


def test_half_the_range_off_by_a_quarter_passes_margins_and_is_inside_their_blind_spot():
    test = margin_bounds(stats.uniform(), 10_000, 0.5, 0.01)
    assert test.miss(stats.rv_histogram(([3, 1], [0, 0.5, 1]))) > 0.99
    assert printed(test) > 0.25


def test_a_fault_inside_the_ranges_passes_and_is_owned_up_to():
    values = np.random.default_rng(0).random(20_000)
    verdict = check((np.floor(values * 10**7) + 0.5) / 10**7, stats.uniform(), tolerance=0.2)
    assert verdict.passed
    assert "any fault inside one of the 60 ranges" in str(verdict)


def test_a_likely_value_is_not_counted_with_the_tail_below_it():
    assert check([0] * 1000, stats.binom(2, 1 - 1e-7)).outcome == "failed"


def test_an_impossible_outcome_as_likely_as_is_printed_does_not_get_by():
    test = design({"only": 1})
    assert (1 - printed(test)) ** test.draws <= 1e-9


@pytest.mark.parametrize("reference", [LOOT, dict.fromkeys("ab", 1), dict.fromkeys(range(100), 1)])
def test_the_default_blind_spot_holds_for_the_commonest_and_the_rarest_outcome(reference):
    test = design(reference)
    said, chances = examples(test), test._reference.chances
    for cell, (unseen, right, caught) in (chances.argmax(), said[0]), (chances.argmin(), said[-1]):
        part = np.arange(len(chances)) == cell
        assert right == pytest.approx(chances[cell])
        assert passes(test, pushed(chances, part, caught)) <= 1e-9
        assert test.miss(dict(zip(reference, pushed(chances, part, unseen), strict=True))) > 0.4
