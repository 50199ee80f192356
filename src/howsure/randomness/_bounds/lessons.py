"""What only teaches: a proposed test audited, what a design costs, and how chi-square fails."""

import textwrap
from collections import Counter
from dataclasses import replace
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure
from scipy.special import gammaln

from howsure._base.answer import Answer
from howsure._base.arguments import BadArgument, chance, not_negative, whole
from howsure._base.result import Lesson, figure_of
from howsure._base.words import count, how_often, percent, rounded
from howsure._display.style import BAD, GOOD, GUIDE, label, mark, panels, plain
from howsure._stats.distributions import Distribution
from howsure.randomness._bounds import drawing
from howsure.randomness._bounds.result import Bounds, Verdict
from howsure.randomness._shared.drawing import key_on_top


def _wait(a_day: float) -> str:
    """The mean time between false alarms."""
    if a_day >= 1:
        return f"{rounded(a_day)} a day"
    if a_day < 1e-14:
        return "none in a billion years"
    if a_day > 1 / 730:
        return f"one every {rounded(1 / a_day)} days"
    return f"one every {rounded(1 / a_day / 365.25)} years"


def _rate(chance: float, exact: bool) -> str:
    if chance < 1e-15:
        return "practically never"
    if chance > 0.01 and exact:
        return f"{percent(chance, certain=False)} of runs"
    return textwrap.fill(how_often(chance, bound=not exact), 24)


def audit(
    test: Bounds, widest: Bounds | None, wrong: dict[str, Distribution], runs_a_day: int, seed: int
) -> Lesson:
    """A test's two error rates, with one correct sample and the widest bounds on offer."""
    box, reference, alarm = test._box, test._reference, test.false_alarm_rate
    counts = np.random.default_rng(whole("seed", seed)).multinomial(test.draws, reference.chances)
    misses = {name: test.miss(each) for name, each in wrong.items()}
    wait = _wait(alarm * whole("runs_a_day", runs_a_day, 1))
    if not test.exact:
        wait = f"at most {wait}"
    outline = {} if widest is None else {"widest": widest._box.upper, None: widest._box.lower}

    def draw() -> Figure:
        title = f"A correct function fails {how_often(alarm, bound=not test.exact)}"
        slips = [name for name, miss in misses.items() if miss > 0.5]
        if slips:
            title = f"Blind spot: “{slips[0]}” usually passes"
        figure, (axes,) = panels(title, height=4.4, right=2.05)
        drawing.band(axes, box, reference)
        for key, limit in outline.items():
            shares = limit / test.draws - drawing.origin_of(box, reference)
            axes.plot(*drawing.steps(shares), ":", color=GUIDE, linewidth=1.2, label=key)
        drawing.seen(axes, box, reference, counts, "a sample")
        drawing.wrong_ones(axes, box, reference, wrong)
        digits = f" ({alarm:.4e})" if 1e-15 < alarm < 0.01 else ""
        notes = [
            (f"False alarm{digits}\n{_rate(alarm, test.exact)}", GOOD),
            (f"At {runs_a_day:,g} runs a day\n{textwrap.fill(wait, 24)}", GOOD),
        ]
        for (name, miss), (color, _) in zip(misses.items(), cycle(drawing.WRONG_STYLES)):
            notes.append((f"“{plain(name, 18)}” passes\n{_rate(miss, test.exact)}", color))
        top, units = 0, ("axes fraction", "offset points")
        for text, color in notes:
            axes.annotate(text, (1, 1), (10, top), *units, color=color, va="top", size=9.5)
            top -= 12 * text.count("\n") + 22
        key_on_top(axes)
        return figure

    flakes = f"{test._headline()}: at {runs_a_day:,g} CI runs a day, that is {wait}."
    seen = Verdict(replace(test, _wrong=wrong), test.draws, counts, Counter())
    limits = {"widest_least": widest._box.lower, "widest_most": widest._box.upper} if widest else {}
    return Lesson(
        Answer(flakes, test._misses(misses)), lambda: seen.to_frame().assign(**limits), draw
    )


def cost(test: Bounds, tolerance: float, microseconds: float) -> Lesson:
    """What a designed test costs in draws and in time."""
    time = rounded(test.draws * float(not_negative("microseconds", microseconds)) / 1000)
    draws = count(test.draws, "draw")
    missed = how_often(test._miss, bound=True)
    return Lesson(
        Answer(
            f"Catching any outcome that is off by {tolerance:g} takes {draws}, or about {time} ms.",
            f"The test {test._flakes()}, and passes such a wrong one {missed}.",
        ),
        test.to_frame,
        lambda: figure_of(test, **test._drawn() | {"title": f"{draws}, about {time} ms"}),
    )


def chi_square(draws: int, rare: float, nominal: float) -> Lesson:
    """The real false-alarm rate of the chi-square test on three outcomes, one of them rare."""
    if chance("rare", rare) >= 0.1:
        raise BadArgument("rare", rare, "give a chance below {}", 0.1)
    if not 1e-12 <= chance("nominal", nominal) <= 0.1:
        raise BadArgument("nominal", nominal, "give a rate from {} to {}", 1e-12, 0.1)
    # The statistic and the chance of every sample that could matter.
    n, chances = whole("draws", draws, 10, 100_000), np.array([0.9, 0.1 - rare, rare])
    spans = []
    for mean in n * chances[1:]:
        reach = 10 * np.sqrt(mean) + 40
        spans.append(np.arange(max(0, int(mean - reach)), min(n, int(mean + reach)) + 1))
    second, third = (grid.ravel() for grid in np.meshgrid(*spans))
    counts = np.array([n - second - third, second, third])[:, second + third <= n].T
    weights = np.exp(gammaln(n + 1) + (counts * np.log(chances) - gammaln(counts + 1)).sum(1))
    statistic = ((counts - n * chances) ** 2 / (n * chances)).sum(1)

    def real(claimed: float) -> float:
        return float(weights[statistic > -2 * np.log(claimed)].sum())  # two degrees of freedom

    claims, times = np.geomspace(1e-12, 0.1, 45), rounded(real(nominal) / nominal)
    curve = [real(claimed) for claimed in claims]

    def draw() -> Figure:
        figure, (axes,) = panels(f"Chi-square flakes {times} times as often as it claims")
        axes.loglog(claims, claims, "--", color=GOOD)
        axes.loglog(claims, curve, color=BAD, linewidth=2)
        axes.set(xlim=(0.1, 1e-12), xlabel="false-alarm rate claimed")
        axes.set(ylim=(1e-12, 1), ylabel="real rate")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_ticks([1e-3, 1e-6, 1e-9, 1e-12], ["1e-3", "1e-6", "1e-9", "1e-12"])
            axis.set_ticks([], minor=True)
        label(axes, "as claimed; designed bounds stay below this", 1e-7, 1e-7, GOOD, -6, -6)
        label(axes, "chi-square", 1e-5, real(1e-5), BAD, 6, 8)
        mark(axes, f"{real(nominal):.1e}", nominal, real(nominal))
        return figure

    return Lesson(
        f"A chi-square test that claims to fail a correct function {how_often(nominal)} really "
        f"does so {how_often(real(nominal))}: {times} times as often.",
        lambda: {"claimed": claims, "real": curve},
        draw,
    )
