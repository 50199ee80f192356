"""A live trial as it stands, as a Comparison."""

import math
import shlex
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from howsure._base.answer import Step
from howsure._base.words import count, duration, how_often, listed, quoted, rounded, typed_percent
from howsure._stats.medians import median_interval, relative
from howsure.regression._gate.either_way import EitherWay
from howsure.regression._gate.forecast import pairs_left
from howsure.regression._gate.gate import Gate
from howsure.regression._gate.interval import interval
from howsure.regression._gate.shapes import WRONG_WAY
from howsure.regression._gate.subject import Search, Subject
from howsure.regression._gate.suite import Trial
from howsure.regression._shared import labels, remarks
from howsure.regression._shared.change import Change
from howsure.regression._shared.remarks import Remark
from howsure.regression._shared.result import Comparison, Context
from howsure.regression._shared.rules import RARE, WITHIN, Rules


def comparison(
    trial: Trial,
    subject: Subject,
    seed: int,
    journal: Path | None,
    *,
    named_by_commands: bool,
    earlier: int = 0,
) -> Comparison:
    """The trial so far, of which `earlier` pairs were resumed.

    With `named_by_commands`, the name of a value may be a command line, as hyperfine's are.
    """
    changes = tuple(_change(trial, name) for name in trial.seen["new"] | trial.seen["old"])
    called = labels.of_values((change.name for change in changes), commands=named_by_commands)
    old, new = subject.names["old"], subject.names["new"]
    sides = old, new
    if not subject.revisions:
        sides = labels.of_version("old", old), labels.of_version("new", new)

    said: list[Remark] = [*subject.notes]
    if not subject.fault:
        said += _gaps(trial, called)
        said += _way_forward(trial, changes, resumable=bool(journal) and not subject.revisions)
    if subject.bisect:
        said += _to_bisect(changes, subject.bisect)
    verbatim = [subject.verbatim]
    if trial.line:
        verbatim.append(f"The number was read from the line “{trial.line}”.")

    context = Context(
        sides,
        called,
        assumptions=_assumptions(trial.rules),
        same=subject.same,
        faults=(subject.fault,) if subject.fault else (),
        remarks=tuple(said),
        account=_account(trial, subject, earlier),
        verbatim=tuple(verbatim),
    )
    rules = trial.rules
    runs = 2 * trial.pairs
    return Comparison(old, new, runs, rules.false_alarm, seed, journal, changes, rules, context)


def _change(trial: Trial, name: str) -> Change:
    """One value's verdict and size."""
    higher = trial.is_higher(name)
    change = Change(name, trial.units[name], "inconclusive", higher)
    if name not in trial.seen["old"]:
        return replace(change, verdict="added", new=trial.seen["new"][name])
    if name not in trial.seen["new"]:
        return replace(change, verdict="removed", old=trial.seen["old"][name])
    whole = trial.values[name]
    value = whole.deciding if isinstance(whole, EitherWay) else whole
    if not value.pairs:
        return change
    change = replace(_sized(change, value.pairs, trial.change(name)), p_value=whole.p_value)
    if isinstance(value, Gate):
        hinges = isinstance(whole, EitherWay) and whole.hinges
        return _gated(replace(change, hinges=hinges), value, lost=name in trial.lost)
    verdict = value.verdict(higher)
    hinges = higher is None and verdict in ("increase", "decrease")
    return replace(change, verdict=verdict, evidence=value.evidence, hinges=hinges)


def _sized(change: Change, pairs: Sequence[tuple[float, float]], middle: float) -> Change:
    old, new = zip(*pairs, strict=True)
    _, low, high = median_interval([relative(*pair) for pair in pairs])
    difference = None
    if min(*old, *new) <= 0:
        difference = median_interval([after - before for before, after in pairs])
    return replace(
        change,
        old=statistics.median(old),
        new=statistics.median(new),
        change=middle,
        low=min(low, middle),
        high=max(high, middle),
        difference=difference,
        samples=(old, new),
    )


def _gated(change: Change, gate: Gate, *, lost: bool) -> Change:
    """The change with a gate's verdict. A value that some new runs `lost` gets no pass."""
    verdict = gate.verdict()
    low, high = (change.low, change.high) if change.difference else interval(gate)
    return replace(
        change,
        verdict="inconclusive" if verdict == WITHIN and lost else verdict,
        low=min(low, change.change),
        high=max(high, change.change),
        evidence=gate.evidence,
        limits=gate.limits,
    )


def _account(trial: Trial, subject: Subject, earlier: int) -> str:
    """What was run."""
    text = f"{subject.compared} This took {count(2 * trial.pairs, 'run')}.".lstrip()
    if earlier:
        text += f" {2 * earlier:,} of the runs are from an earlier call, kept in the journal."
    return text


def _assumptions(rules: Rules) -> str:
    text = (
        "A coin ordered each pair of runs, so the false-alarm rate holds however the machine "
        "drifted."
    )
    if rules.tolerance is not None:
        return f"{text} {remarks.EVERY_RUN}"
    if rules.false_alarm < WRONG_WAY:
        rate = how_often(WRONG_WAY, bound=True, of="comparison")
        text += f" A value that only improved is called worse {rate}."
    beyond = (
        f", once {typed_percent(rules.min_effect)} is taken off it," if rules.min_effect else ""
    )
    return (
        f"{text} “No change” is not proved. In simulations of independent runs, a change as clear "
        f"as k = {rules.k:g}{beyond} showed over 95% of the time on a steady machine and 84% under "
        "heavy drift; a smaller one may still be there."
    )


def _gaps(trial: Trial, called: Mapping[str, str]) -> Iterator[str]:
    """What the runs did not measure."""
    if trial.failures:
        yield (
            f"{count(trial.failures, 'pair')} of runs never ended, through a failure, a time-out, "
            "an interrupt or a worker's death. That was counted against a pass."
        )
    if trial.rules.tolerance is None and trial.seen["old"].keys() - trial.seen["new"].keys():
        yield "A value that only the old version has was deleted, or may have failed unreported."
    if trial.gaps:
        names = listed([quoted(called[name]) for name in trial.gaps], 3)
        yield f"Some runs lacked {names}; only pairs in which both had it were compared."
    lost = sorted(called[name] for name in trial.lost & trial.gates().keys())
    if lost:
        yield (
            f"The new version did not always report {listed([*map(quoted, lost)], 3)}, and the "
            "missing runs may be the slow ones, so that cannot pass; report it in every run."
        )


def _way_forward(trial: Trial, changes: Sequence[Change], *, resumable: bool) -> Iterator[Remark]:
    """What would settle the open values. A `resumable` trial goes on if its journal is named."""
    if trial.rules.tolerance is None:
        if any(change.verdict == "inconclusive" for change in changes):
            yield Step("The trial stopped early; allow it more runs or more time.")
        return
    gates = [gate for gate in trial.gates().values() if not gate.settled]
    if trial.values and not gates:
        return
    if trial.failures > 2 and trial.failures >= (trial.rules.rare or RARE) * trial.pairs:
        yield Step("While that happens so often, nothing can pass; mend what stops the runs.")
        return
    if gates and all(gate.typical_run_passes for gate in gates):
        yield remarks.ONLY_RARE
    if trial.pairs < 4 or not all(gate.pairs for gate in gates):
        yield Step("These runs are too few to tell how many it takes; allow at least 100.")
        return
    if not gates:
        return
    pairs = max(pairs_left(gate) for gate in gates)
    if pairs == math.inf:
        yield Step(
            "At this rate no number of runs would settle it; use a quieter machine, or widen the "
            "gap between the least change that may fail and the tolerance."
        )
        return
    yield _more_runs(trial, max(1, math.ceil(pairs)), any(change.worse for change in changes))
    if resumable:
        yield Step("To go on from these runs", "journal", verb="give this journal's path as")


def _more_runs(trial: Trial, pairs: int, some_failed: bool) -> Step:
    """Ask for three times the pairs that are likely to be needed, as a round number of runs."""
    budget = int(float(f"{2 * (trial.pairs + 3 * pairs) + 20:.1e}"))
    minutes = pairs * trial.seconds / trial.pairs / 60
    takes = duration(minutes) if minutes >= 1 else "under a minute"
    what = "the rest" if some_failed else "it"
    reason = f"About {rounded(2 * pairs)} more runs ({takes}) would settle {what}."
    return Step(f"{reason} To leave room for bad luck", "max_runs", budget)


def _to_bisect(changes: Sequence[Change], search: Search) -> Iterator[Step]:
    """The command that finds the commit behind the worst value."""
    failed = [change for change in changes if change.worse and not change.only_some_runs]
    if not failed:
        return
    worst = max(failed, key=lambda change: abs(change.change))
    words = ["howsure", "bisect", *search["ends"]]
    if any(len(set(values)) > 1 for values in worst.samples):
        words += ["--noisy", "--false-alarm", "1%"]
    words += [f"--value={worst.name}"] if worst.name.startswith("-") else ["--value", worst.name]
    unless = ", unless your uncommitted changes did it" if search["uncommitted"] else ""
    yield Step(f"To find the commit{unless}, run", command=shlex.join(words + search["options"]))
