"""The figures of sizing."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure._base.words import count, doubt, percent, typed_percent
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
from howsure.sizing.answers import Evidence, Recommendation, spread
from howsure.sizing.chances import detection_probability
from howsure.sizing.lessons import Belief, Detection, Growth, Search, Wandering


def _chance_axes(axes: Axes, widest: float, x: str, y: str) -> None:
    axes.set(xlim=(0, widest), ylim=(0, 1.06), xlabel=x, ylabel=y)
    count_axis(axes.xaxis)
    percent_axis(axes.yaxis)


def _curve(axes: Axes, total: int, broken: int, widest: int, *, exact: bool = True) -> None:
    _chance_axes(axes, widest, "checks in the sample", "chance of detection")
    if exact:
        samples = spread(widest, *spread(min(widest, 5 * total // max(broken, 1)), points=30))
        axes.plot(samples, detection_probability(total, broken, samples), color=GOOD, linewidth=2)


def recommendation(answer: Recommendation) -> Figure:
    figure, (axes,) = panels(
        f"A sample of {answer.sample:,} catches {answer.broken:,} broken among "
        f"{count(answer.total, 'check')} {typed_percent(answer.confidence)} of the time"
    )
    _curve(axes, answer.total, answer.broken, min(answer.total, max(10, 2 * answer.sample)))
    guide(axes, f"{typed_percent(answer.confidence)} asked for", answer.confidence)
    axes.vlines(answer.sample, 0, answer.detection, color=GUIDE, linewidth=1, linestyle=":")
    mark(axes, count(answer.sample, "check"), answer.sample, answer.detection)
    return figure


def evidence(answer: Evidence) -> Figure:
    figure, (axes,) = panels(
        f"{count(answer.found, 'failure')} in a sample of {answer.sample:,}: at most "
        f"{answer.max_broken:,} of {count(answer.total, 'check')} broken"
    )
    curve = answer.to_frame().set_index("broken")["chance_of_so_few_failures"]
    widest = curve.index[-1]
    seen = f"at most {count(answer.found, 'failure')}" if answer.found else "no failure"
    _chance_axes(axes, widest, "checks that are really broken", f"chance of seeing {seen}")
    axes.plot(curve.index, curve, color=GOOD, linewidth=2)
    if answer.max_broken < widest:
        axes.axvspan(answer.max_broken + 0.5, widest, color=BAD, alpha=0.1, linewidth=0)
        label(axes, "ruled out", (answer.max_broken + widest) / 2, 0.6, BAD)
    guide(axes, typed_percent(doubt(answer.confidence)), doubt(answer.confidence))
    mark(axes, f"at most {answer.max_broken:,}", answer.max_broken, curve[answer.max_broken])
    return figure


def detection(lesson: Detection) -> Figure:
    chance = lesson.chance_text
    figure, (axes,) = panels(
        f"A sample of {lesson.sample:,} catches {lesson.broken:,} broken among "
        f"{count(lesson.total, 'check')} {'' if lesson.exact else 'about '}{chance} of the time"
    )
    _curve(axes, lesson.total, lesson.broken, lesson.widest, exact=lesson.exact)
    points = lesson.to_frame()
    axes.vlines(points["sample"], points["low"], points["high"], color=SEEN, linewidth=1)
    axes.plot(points["sample"], points["simulated"], "o", color=SEEN, markersize=3.5, clip_on=False)
    simulated = f"dots: {count(lesson.experiments, 'simulated release')} each, with 95% error bars"
    label(axes, simulated, lesson.widest, 0.06, SEEN, -4)
    if lesson.exact:
        label(axes, "line: exact", lesson.widest, 0.13, GOOD, -4)
    mark(axes, f"{lesson.sample:,}: {chance}", lesson.sample, lesson.chance, BAD)
    return figure


def search(lesson: Search) -> Figure:
    goal, last = lesson.goal, lesson.steps[-1]
    left = f"{count(last.high - last.low + 1, 'size')} left"
    figure, (top, bottom) = panels(
        f"After {count(len(lesson.steps), 'step')}: "
        + (left if last.low < last.high else f"the answer is {last.low:,}"),
        rows=(3, 2),
        height=4.8,
    )
    _curve(top, goal.total, goal.broken, goal.total)
    guide(
        top, f"{typed_percent(goal.confidence)} asked for", goal.confidence, right=True, below=True
    )
    top.set(xlabel="")
    top.tick_params(labelbottom=False)
    rows = goal.total.bit_length()
    bottom.set(xlim=top.get_xlim(), ylim=(rows + 0.7, 0.3), ylabel="step")
    bottom.set_xlabel("checks in the sample (bar: sizes left; ▲ enough; ▼ too few)")
    count_axis(bottom.xaxis)
    count_axis(bottom.yaxis, most=6)
    numbers = range(1, len(lesson.steps) + 1)
    lows, highs = [step.low for step in lesson.steps], [step.high for step in lesson.steps]
    bottom.hlines(numbers, lows, highs, color=GUIDE, alpha=0.4, linewidth=6)
    for enough, style, color in (True, "^", GOOD), (False, "v", BAD):
        tried = lesson.to_frame().set_axis(numbers)
        tried = tried[(tried["sample"] >= goal.sample) == enough]
        top.plot(tried["sample"], tried["chance"], style, color=color)
        bottom.plot(tried["sample"], tried.index, style, color=color)
    mark(top, f"{last.sample:,}: {100 * last.chance:.2f}%", last.sample, last.chance)
    return figure


def wandering(lesson: Wandering) -> Figure:
    goal, ends = lesson.goal, lesson.to_frame()
    short = ends["sample"] < goal.sample
    figure, (paths, axes) = panels(
        f"{short.sum()} of {len(ends)} searches on simulated values settle below the confidence "
        "asked for",
        columns=(2, 3),
        gap=0.35,
    )
    for steps in {tuple(step.sample for step in s): s for s in lesson.searches}.values():
        tried = [step.sample for step in steps]
        color = BAD if steps[-1].low < goal.sample else GOOD
        paths.plot(range(1, len(tried) + 1), tried, ".-", color=color, linewidth=0.8, alpha=0.6)
    paths.set(xlabel="step", ylabel="sample tried")
    paths.set_ylim(0.4 * ends["sample"].min(), 1.5 * ends["sample"].max())
    guide(paths, "exact", goal.sample)
    count_axis(paths.xaxis)
    count_axis(paths.yaxis)
    settled = ends.value_counts().reset_index()
    for below, style, color in (True, "v", BAD), (False, "^", GOOD):
        some = settled[(settled["sample"] < goal.sample) == below]
        sizes = 15 + 8 * some["count"]
        axes.scatter(some["sample"], some["detection"], sizes, color, marker=style)
    axes.margins(0.12)
    axes.update_datalim([(goal.sample, goal.confidence)])
    axes.set(xlabel="where it settled (larger mark: more searches)", ylabel="true detection")
    count_axis(axes.xaxis, most=5)
    percent_axis(axes.yaxis)
    guide(axes, f"{typed_percent(goal.confidence)} asked for", goal.confidence)
    return figure


def growth(lesson: Growth) -> Figure:
    sample, part = lesson.limits
    figure, (left, right) = panels(
        "A share broken needs a fixed sample; a count broken needs a fixed share",
        columns=(1, 1),
        gap=0.35,
    )
    table = lesson.to_frame()
    by_share, by_count = table[table["fixed"] == "share"], table[table["fixed"] == "count"]
    left.semilogx(by_share["total"], by_share["sample"], color=GOOD, linewidth=2)
    right.semilogx(by_count["total"], by_count["sample"] / by_count["total"], color=GOOD, lw=2)
    left.set(ylim=(0, 1.2 * sample), ylabel="checks in the sample")
    right.set(ylim=(0, 1.2 * part), ylabel="share of all checks in the sample")
    left.set_xlabel(f"all checks, {typed_percent(lesson.share)} of them broken")
    right.set_xlabel(f"all checks, {lesson.broken:,} of them broken")
    guide(left, f"levels off at {sample:,}", sample, right=True)
    guide(right, f"stays near {percent(part)}", part, right=True)
    count_axis(left.yaxis)
    percent_axis(right.yaxis)
    for axes in left, right:
        count_axis(axes.xaxis, most=3)
    return figure


def belief(lesson: Belief) -> Figure:
    figure, (axes,) = panels(
        f"A clean sample takes the chance that nothing is broken from "
        f"{typed_percent(lesson.prior)} to {lesson.chance_text}"
    )
    curves = lesson.to_frame()
    _chance_axes(axes, 1, "chance of a healthy release before the sample", "after a clean sample")
    percent_axis(axes.xaxis)
    axes.plot([0, 1], [0, 1], "--", color=GUIDE, linewidth=1)
    label(axes, "nothing learned", 0.55, 0.55, GUIDE, 6, -4)
    if lesson.broken > 1:
        axes.plot(curves["prior"], curves["healthy_if_one_broken"], "-.", color=OTHERS[0])
        label(axes, "if a bug breaks 1 check", 0.2, lesson.after(0.2, 1), OTHERS[0], 22, -4)
    axes.plot(curves["prior"], curves["healthy"], color=GOOD, linewidth=2)
    bug = f"if a bug breaks {count(lesson.broken, 'check')}"
    label(axes, bug, 0.4, lesson.after(0.4, lesson.broken), GOOD, -4, 4)
    mark(axes, lesson.chance_text, lesson.prior, lesson.after(lesson.prior, lesson.broken))
    return figure
