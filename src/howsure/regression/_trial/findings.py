"""A live trial as it stands, frozen into a comparison with its caveats."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from howsure._base.words import count, duration, how_often, listed, quoted, rounded, typed_percent
from howsure._run.journal import PathLike
from howsure._run.metrics import line_read
from howsure._stats.medians import median_interval, relative
from howsure.regression._comparison import labels, sentences
from howsure.regression._comparison.change import Change, by_name
from howsure.regression._comparison.result import Comparison
from howsure.regression._comparison.rules import RARE, WITHIN
from howsure.regression._trial.gate import Gate
from howsure.regression._trial.shapes import WRONG_WAY
from howsure.regression._trial.suite import Trial


def result(
    trial: Trial,
    details: Mapping[str, Any],
    job: Mapping[str, Any],
    path: PathLike | None = None,
    earlier: int = 0,
) -> Comparison:
    """The trial so far, of which `earlier` pairs were resumed. The rest are its journal's."""
    changes = tuple(_change(trial, name) for name in trial.seen["new"] | trial.seen["old"])
    old, new = details["names"]["old"], details["names"]["new"]
    found = Comparison(
        old,
        new,
        2 * trial.pairs,
        trial.rules.false_alarm,
        details["seed"],
        Path(path) if path else None,
        changes,
        (),
        trial.rules,
        _same=details.get("same", False),
        _faults=(details["fault"],) if "fault" in details else (),
    )
    commands = [job.get("old"), job.get("new"), job.get("command")]
    called = labels.of_values((c.name for c in changes), commands="hyperfine" in str(commands))
    page = replace(found, _changes=tuple(replace(c, name=called[c.name]) for c in changes))
    if "pythonpath" not in job:  # Only a comparison of revisions has that.
        page = replace(page, old=labels.of_version("old", old), new=labels.of_version("new", new))
    page = replace(page, _caveats=_caveats(trial, page, details, called, earlier))
    better = "Higher" if any(change.higher_is_better for change in changes) else "Lower"
    verbatim = [
        trial.line and f"{line_read(trial.line)} {better} is taken as better.",
        details.get("warning"),  # An old journal's may quote a command.
        *sentences.to_bisect(by_name(changes), details.get("bisect")),
    ]
    caveats = _caveats(trial, found, details, {name: name for name in called}, earlier)
    return replace(found, _caveats=(*caveats, *filter(None, verbatim)), _page=page)


def _caveats(
    trial: Trial,
    found: Comparison,
    details: Mapping[str, Any],
    called: Mapping[str, str],
    earlier: int,
) -> tuple[str, ...]:
    """What follows the finding, with the values under the names in `called`."""
    caveats = [details.get("compared"), details.get("behind")]
    if "fault" not in details:
        caveats += _risks(trial, found._changes)
        caveats += sentences.left_open(by_name(found._changes), trial.rules, found.outcome)
        caveats += _gaps(trial, called)
        caveats += _way_forward(trial, found._changes, _way_on(found.journal, details))
    if earlier:
        caveats.append(
            f"{2 * earlier:,} of the runs are from an earlier call, kept in the journal."
        )
    return tuple(filter(None, caveats))


def _risks(trial: Trial, changes: Sequence[Change]) -> Iterator[str]:
    rules, compared = trial.rules, len(trial.values)

    def rate(chance: float) -> str:
        return how_often(min(1, chance), bound=True, of="comparison")

    wrongly = "An unchanged value is said to change"
    if rules.tolerance is not None:
        wrongly = "An unchanged value fails"
    text = f"This took {count(2 * trial.pairs, 'run')}. {wrongly} {rate(rules.false_alarm)}"
    if compared > 1:
        text += f", and any of {compared:,} {rate(compared * rules.false_alarm)}"
    if rules.tolerance is None and rules.false_alarm < WRONG_WAY:
        text += f". One that only improved is called worse {rate(WRONG_WAY)}"
    yield text + "."
    if any(change.verdict == "no change" for change in changes):
        beyond = f", once {typed_percent(rules.min_effect)} is taken off it,"
        yield (
            f"“No change” is not proved. In simulations, a change as clear as k = {rules.k:g}"
            f"{beyond if rules.min_effect else ''} showed over 95% of the time on a steady machine "
            "and 84% under heavy drift; a smaller one may still be there."
        )


def _gaps(trial: Trial, called: Mapping[str, str]) -> Iterator[str]:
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
    lost = sorted(called[n] for n in trial.lost if isinstance(trial.values.get(n), Gate))
    if lost:
        yield (
            f"The new version did not always report {listed([*map(quoted, lost)], 3)}, and the "
            "missing runs may be the slow ones, so that cannot pass; report it in every run."
        )


def _way_on(journal: Path | None, details: Mapping[str, Any]) -> str:
    """The end of a sentence on how a larger budget gets to keep these runs."""
    if journal is None:
        return ", with a journal to keep the runs for later."
    if "compared" in details:  # Revisions are pinned by their content.
        return ": the same call then goes on from these runs."
    return ", and give this journal's path (--journal) to go on from these runs."


def _way_forward(trial: Trial, changes: Sequence[Change], way_on: str) -> Iterator[str]:
    if trial.rules.tolerance is None:
        if any(change.verdict == "inconclusive" for change in changes):
            yield "The trial stopped early; allow it more runs or more time."
        return
    gates = [gate for gate in trial.values.values() if isinstance(gate, Gate) and not gate.settled]
    if trial.values and not gates:
        return
    if trial.failures > 2 and trial.failures >= (trial.rules.rare or RARE) * trial.pairs:
        yield "While that happens so often, nothing can pass; mend what stops the runs."
        return
    if gates and all(gate.typical_run_passes for gate in gates):
        yield sentences.ONLY_RARE
    if trial.pairs < 4 or not all(gate.pairs for gate in gates):
        yield "These runs are too few to tell how many it takes; allow at least 100."
    elif (pairs := max((gate.pairs_left() for gate in gates), default=0)) == math.inf:
        yield (
            "At this rate no number of runs would settle it; use a quieter machine, or widen the "
            "gap between min_effect and the tolerance."
        )
    elif gates:
        pairs = max(1, math.ceil(pairs))
        budget = f"{float(f'{2 * trial.pairs + 6 * pairs + 20:.1e}'):.0f}"
        minutes = pairs * trial.seconds / trial.pairs / 60
        what = "the rest" if any(change.worse for change in changes) else "it"
        takes = duration(minutes) if minutes >= 1 else "under a minute"
        yield (
            f"About {rounded(2 * pairs)} more runs ({takes}) would settle {what}. To leave room "
            f"for bad luck, allow max_runs={budget} (--max-runs {budget})" + way_on
        )


def _change(trial: Trial, name: str) -> Change:
    higher = trial.is_higher(name)
    guessed = name in trial.guessed and trial.said.keys().isdisjoint([name, trial.units[name]])
    change = Change(name, trial.units[name], "inconclusive", higher, guessed=guessed)
    if name not in trial.seen["old"]:
        return replace(change, verdict="added", new=trial.seen["new"][name])
    if name not in trial.seen["new"]:
        return replace(change, verdict="removed", old=trial.seen["old"][name])
    value = trial.values[name]
    if not value.pairs:
        return change
    old, new = zip(*value.pairs, strict=True)
    middle, low, high = median_interval([relative(*pair) for pair in value.pairs])
    positive = min(*old, *new) > 0
    change = replace(
        change,
        old=statistics.median(old),
        new=statistics.median(new),
        change=middle,
        low=low,
        high=high,
        difference=None if positive else median_interval([b - a for a, b in value.pairs]),
        samples=(old, new),
    )
    if not isinstance(value, Gate):
        return replace(
            change,
            verdict=value.verdict(higher),
            p_value=min(1, 2 * math.exp(-max(value.up.peak, value.down.peak))),
            evidence=(tuple(value.up.evidence), tuple(value.down.evidence)),
        )
    verdict = value.verdict()
    low, high = value.interval() if positive else (low, high)
    return replace(
        change,
        verdict="inconclusive" if verdict == WITHIN and name in trial.lost else verdict,
        low=min(low, middle),
        high=max(high, middle),
        p_value=value.p_value,
        evidence=value.evidence,
        limits=value.limits,
    )
