"""What only teaches: simulation beside the exact curve, the search, growth, and the prior."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from scipy.special import betaincinv

from howsure._base.arguments import not_negative, whole
from howsure._base.result import Lesson, frame
from howsure._base.words import beside, count, percent, typed_percent
from howsure._display.style import (
    BAD,
    GOOD,
    GUIDE,
    OTHERS,
    SEEN,
    count_axis,
    guide,
    label,
    mark,
    panels,
    percent_axis,
)
from howsure.sizing._samples.chances import (
    chance_healthy,
    checked,
    detection_probability,
    sample_size,
    simulate,
    spread,
)
from howsure.sizing._samples.drawing import chance_axes, detection_curve
from howsure.sizing._samples.result import Recommendation, growth_table


def detection(
    total: int, broken: int, sample: int, experiments: int, seed: int, exact: bool
) -> Lesson:
    """The chance that one sample detects a bug, on a curve that is simulated, exact, or both."""
    total, broken, sample = checked(total, broken, sample)
    experiments = whole("experiments", experiments, 1, 10**6)

    def simulated(size: int) -> float:
        stream = whole("seed", seed) * 10**13 + int(size)  # one for each sample size
        return simulate(total, broken, size, experiments=experiments, seed=stream)

    chance = detection_probability(total, broken, sample) if exact else simulated(sample)
    share = percent(chance, certain=not exact or sample + broken > total)
    releases = count(experiments, "simulated release")
    sure = sample_size(total, max(1, broken), miss=0.001)
    widest = int(min(total, max(10, sure, 1.2 * sample)))
    samples = spread(widest, sample, points=21)[1:]
    shares = np.array([simulated(size) for size in samples])
    hits = np.round(shares * experiments)
    points = {  # with exact (Clopper-Pearson) 95% intervals
        "sample": samples,
        "simulated": shares,
        "low": np.nan_to_num(betaincinv(hits, experiments - hits + 1, 0.025), nan=0),
        "high": np.nan_to_num(betaincinv(hits + 1, experiments - hits, 0.975), nan=1),
    }

    def draw() -> Figure:
        figure, (axes,) = panels(
            f"A sample of {sample:,} catches {broken:,} broken among {count(total, 'check')} "
            f"{'' if exact else 'about '}{share} of the time"
        )
        detection_curve(axes, total, broken, widest, exact=exact)
        axes.vlines(samples, points["low"], points["high"], color=SEEN, linewidth=1)
        axes.plot(samples, shares, "o", color=SEEN, markersize=3.5, clip_on=False)
        label(axes, f"dots: {releases} each, with 95% error bars", widest, 0.06, SEEN, -4)
        if exact:
            label(axes, "line: exact", widest, 0.13, GOOD, -4)
        mark(axes, f"{sample:,}: {share}", sample, chance, BAD)
        return figure

    return Lesson(
        f"With {broken:,} of {count(total, 'check')} broken, a sample of {sample:,} holds a broken "
        f"one {f'{share} of the time' if exact else f'in {share} of {releases}'}.",
        lambda: points | {"exact": detection_probability(total, broken, samples)},
        draw,
    )


@dataclass(frozen=True)
class Step:
    """One try in the search for the sample size, and the sizes left after it."""

    sample: int
    chance: float
    low: int
    high: int


def halve(
    goal: Recommendation, experiments: int = 0, tolerance: float = 0, seed: int = 0
) -> list[Step]:
    """Search by halving: on exact chances, or on simulated ones until one is within tolerance."""
    low, high, steps = 1, goal.total, list[Step]()
    while low < high or not steps:
        sample = (low + high) // 2
        if experiments:
            stream = 100 * seed + len(steps)
            seen = simulate(goal.total, goal.broken, sample, experiments=experiments, seed=stream)
            enough = seen >= goal.confidence
        else:
            seen = detection_probability(goal.total, goal.broken, sample)
            enough = sample >= goal.sample  # so that a tie is settled exactly
        if experiments and round(abs(seen - goal.confidence), 12) <= tolerance:
            low = high = sample
        elif enough:
            high = sample
        else:
            low = min(sample + 1, high)
        steps.append(Step(sample, seen, low, high))
    return steps


def search(goal: Recommendation, steps: list[Step]) -> Lesson:
    """The first steps of the exact search."""
    last, numbers = steps[-1], range(1, len(steps) + 1)

    def draw() -> Figure:
        left = f"{count(last.high - last.low + 1, 'size')} left"
        state = left if last.low < last.high else f"the answer is {last.low:,}"
        title = f"After {count(len(steps), 'step')}: {state}"
        figure, (top, bottom) = panels(title, rows=(3, 2), height=4.8)
        detection_curve(top, goal.total, goal.broken, goal.total)
        asked = f"{typed_percent(goal.confidence)} asked for"
        guide(top, asked, goal.confidence, right=True, below=True)
        top.set(xlabel="")
        top.tick_params(labelbottom=False)
        bottom.set(xlim=top.get_xlim(), ylim=(goal.total.bit_length() + 0.7, 0.3), ylabel="step")
        bottom.set_xlabel("checks in the sample (bar: sizes left; ▲ enough; ▼ too few)")
        count_axis(bottom.xaxis)
        count_axis(bottom.yaxis, most=6)
        tried = frame(steps).set_axis(numbers)
        bottom.hlines(numbers, tried["low"], tried["high"], color=GUIDE, alpha=0.4, linewidth=6)
        for enough, style, color in (True, "^", GOOD), (False, "v", BAD):
            some = tried[(tried["sample"] >= goal.sample) == enough]
            top.plot(some["sample"], some["chance"], style, color=color)
            bottom.plot(some["sample"], some.index, style, color=color)
        mark(top, f"{last.sample:,}: {100 * last.chance:.2f}%", last.sample, last.chance)
        return figure

    verdict = "enough" if last.sample >= goal.sample else "too few"
    answer = f"from {last.low:,} to {last.high:,}" if last.low < last.high else f"{last.low:,}"
    return Lesson(
        f"Step {len(steps)}: a sample of {last.sample:,} detects the bug "
        f"{beside(last.chance, goal.confidence)} of the time, which is {verdict}, so the answer is "
        f"{answer}.",
        lambda: steps,
        draw,
    )


def wandering(goal: Recommendation, seed: int, experiments: int, tolerance: float) -> Lesson:
    """The same search on simulated values, with a hundred seeds."""
    noise = whole("experiments", experiments, 1, 10**5), float(not_negative("tolerance", tolerance))
    searches = [halve(goal, *noise, 100 * seed + place) for place in range(100)]
    sizes = np.array([steps[-1].low for steps in searches])
    chances = detection_probability(goal.total, goal.broken, sizes)
    ends, short = frame({"sample": sizes, "detection": chances}), sizes < goal.sample

    def draw() -> Figure:
        figure, (paths, axes) = panels(
            f"{short.sum()} of 100 searches on simulated values settle on too small a sample",
            columns=(2, 3),
            gap=0.35,
        )
        for tried, steps in {tuple(step.sample for step in s): s for s in searches}.items():
            color = BAD if steps[-1].low < goal.sample else GOOD
            paths.plot(range(1, len(tried) + 1), tried, ".-", color=color, linewidth=0.8, alpha=0.6)
        paths.set(xlabel="step", ylabel="sample tried", ylim=(0.4 * sizes.min(), 1.5 * sizes.max()))
        guide(paths, "exact", goal.sample)
        count_axis(paths.xaxis)
        count_axis(paths.yaxis)
        settled = ends.value_counts().reset_index()
        for below, style, color in (True, "v", BAD), (False, "^", GOOD):
            some = settled[(settled["sample"] < goal.sample) == below]
            axes.scatter(
                some["sample"], some["detection"], 15 + 8 * some["count"], color, marker=style
            )
        axes.margins(0.12)
        axes.update_datalim([(goal.sample, goal.confidence)])
        axes.set(xlabel="where it settled (larger mark: more searches)", ylabel="true detection")
        count_axis(axes.xaxis, most=5)
        percent_axis(axes.yaxis)
        guide(axes, f"{typed_percent(goal.confidence)} asked for", goal.confidence)
        return figure

    worst = f", as low as {percent(chances.min())}" if short.any() else ""
    return Lesson(
        f"100 searches on simulated values settled from {sizes.min():,} to {sizes.max():,}, where "
        f"the exact answer is {goal.sample:,}; {short.sum()} fell short of "
        f"{typed_percent(goal.confidence)}{worst}.",
        ends.copy,
        draw,
    )


def growth(share: float, broken: int, miss: float) -> Lesson:
    """How the sample grows with the total, for a fixed share broken and for a fixed count."""
    huge = 10**12
    sample = sample_size(huge, share=share, miss=miss)
    part = sample_size(huge, broken, miss=miss) / huge
    # Multiples of 1 / share, where rounding the broken count down makes no saw teeth.
    counts = np.unique(np.geomspace(1, 10**4, 25).round())
    totals = np.minimum([np.ceil(counts / share), 5 * broken * counts], huge).astype(np.int64)
    by_share = growth_table(totals[0], share=share, miss=miss).assign(fixed="share")
    by_count = growth_table(totals[1], broken, miss=miss).assign(fixed="count")

    def draw() -> Figure:
        title = "A share broken needs a fixed sample; a count broken needs a fixed share"
        figure, (left, right) = panels(title, columns=(1, 1), gap=0.35)
        left.semilogx(by_share["total"], by_share["sample"], color=GOOD, linewidth=2)
        right.semilogx(by_count["total"], by_count["sample"] / by_count["total"], color=GOOD, lw=2)
        left.set(ylim=(0, 1.2 * sample), ylabel="checks in the sample")
        right.set(ylim=(0, 1.2 * part), ylabel="share of all checks in the sample")
        left.set_xlabel(f"all checks, {typed_percent(share)} of them broken")
        right.set_xlabel(f"all checks, {broken:,} of them broken")
        guide(left, f"levels off at {sample:,}", sample, right=True)
        guide(right, f"stays near {percent(part)}", part, right=True)
        count_axis(left.yaxis)
        percent_axis(right.yaxis)
        for axes in left, right:
            count_axis(axes.xaxis, most=3)
        return figure

    return Lesson(
        f"For a miss of {typed_percent(miss)} as the total grows, catching "
        f"{typed_percent(share)} broken levels off at {count(sample, 'check')}, while catching "
        f"{broken:,} broken takes {percent(part)} of them all.",
        lambda: [*by_share.to_dict("records"), *by_count.to_dict("records")],
        draw,
    )


def belief(total: int, sample: int, prior: float, broken: int) -> Lesson:
    """The chance that nothing is broken after a clean sample, which depends on a prior."""

    def after(prior: float, broken: int = broken) -> float:
        return chance_healthy(total, sample, prior=prior, broken=broken)

    healthy = percent(after(prior), certain=prior == 1 or sample + broken > total)
    priors = np.linspace(0.001, 1, 60).tolist()
    curve, if_one = [after(each) for each in priors], [after(each, 1) for each in priors]

    def draw() -> Figure:
        figure, (axes,) = panels(
            "A clean sample takes the chance that nothing is broken from "
            f"{typed_percent(prior)} to {healthy}"
        )
        chance_axes(
            axes, 1, "chance of a healthy release before the sample", "after a clean sample"
        )
        percent_axis(axes.xaxis)
        axes.plot([0, 1], [0, 1], "--", color=GUIDE, linewidth=1)
        label(axes, "nothing learned", 0.55, 0.55, GUIDE, 6, -4)
        if broken > 1:
            axes.plot(priors, if_one, "-.", color=OTHERS[0])
            label(axes, "if a bug breaks 1 check", 0.2, after(0.2, 1), OTHERS[0], 22, -4)
        axes.plot(priors, curve, color=GOOD, linewidth=2)
        label(axes, f"if a bug breaks {count(broken, 'check')}", 0.4, after(0.4), GOOD, -4, 4)
        mark(axes, healthy, prior, after(prior))
        return figure

    return Lesson(
        f"If {typed_percent(prior)} of releases are healthy and the others break "
        f"{count(broken, 'check')}, then a release that passes {sample:,} of {total:,} is healthy "
        f"{healthy} of the time.",
        lambda: {"prior": priors, "healthy": curve, "healthy_if_one_broken": if_one},
        draw,
    )
