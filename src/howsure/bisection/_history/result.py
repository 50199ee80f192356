"""The answer of a scan: changes grouped by commit, the verdict, and the commands for the gaps."""

import math
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from howsure._base.answer import Answer, Step
from howsure._base.arguments import BadArgument
from howsure._base.result import Frame, Result, frame
from howsure._base.words import count, how_often, listed, quoted
from howsure._read.order import HASH
from howsure.bisection._history.suite import Suite, short
from howsure.bisection._history.track import LASTING, Drift, Shift, Track, signed

SHOWN = 10  # commits, in the listing
DOUBTS = 3  # in a sentence
ASSUMPTIONS = (
    "The rate of false alarms is proved for noise that is independent and alike in every build, "
    "and only measured for noise that wanders. Results that were saved over time were not "
    "randomised: a lasting change of machine looks like a commit's. A level must last three builds "
    "to be seen, and longer if it is close."
)


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Result):
    """The changes in a history of results.

    Attributes
    ----------
    culprits : list
        The label of the first build at each new level, oldest first. Changes of several
        benchmarks that may lie at one build count as one. A change that no commit is to blame
        for has none.
    changes : list
        Each benchmark's changes, with the columns of `to_frame` as attributes.
    drifts : list
        Each benchmark's gradual changes, which have no culprit: its ``benchmark``, the ``first``
        and ``last`` build by number, the ``change`` as a share, and whether it is ``worse`` and
        still ``stands``.
    ranked : dict
        Each culprit's changes. The culprit that moved the benchmarks most comes first.
    outcome : str
        ``"regression"`` if a step for the worse still stands, ``"no regression"`` if any
        worsening is ruled out, and otherwise ``"inconclusive"``, as after a drift for the worse.
    visible : dict
        For each benchmark, the worsening of its last ten builds that would have shown, as a share.
        It is infinite for one that is too short.
    commands : dict
        The ``howsure bisect`` command for each culprit that may stand for several commits.
    false_alarm : float
        As it was asked for.
    """

    false_alarm: float
    _suite: Suite
    _tracks: list[Track]
    _command: Sequence[str]

    @property
    def changes(self) -> list[Shift]:
        return [shift for track in self._tracks for shift in track.shifts]

    @property
    def drifts(self) -> list[Drift]:
        return [drift for track in self._tracks for drift in track.drifts]

    @property
    def culprits(self) -> list[Any]:
        return sorted(self.ranked, key=self._places.__getitem__)

    @cached_property
    def ranked(self) -> dict[Any, list[Shift]]:
        shifts, groups = [shift for shift in self.changes if not shift.excuse], {}
        spans = [[self._places[b] for b in (s.last_good, s.culprit, s.latest)] for s in shifts]
        good, likeliest, latest = np.array(spans, int).reshape(-1, 3).T
        left = np.ones(len(shifts), bool)
        while left.any():  # A change votes for the builds in its range; a sharp one counts most.
            votes = np.zeros(len(self._places) + 1)
            np.add.at(votes, good[left] + 1, 1 / (latest - good)[left])
            np.add.at(votes, latest[left] + 1, -1 / (latest - good)[left])
            place = likeliest[left][votes.cumsum()[likeliest[left]].argmax()]
            there = left & (good < place) & (place <= latest)
            found = [shifts[each] for each in np.flatnonzero(there)]
            groups[self._suite.builds[place]] = sorted(found, key=lambda s: -moved([s]))
            left &= ~there
        return dict(sorted(groups.items(), key=lambda group: -moved(group[1])))

    @property
    def outcome(self) -> str:
        if self._standing:
            return "regression"
        return "inconclusive" if self._doubts or self._suite.unread else "no regression"

    @property
    def visible(self) -> dict[str, float]:
        return {track.benchmark.name: track.visible for track in self._tracks}

    @property
    def commands(self) -> dict[Any, str]:
        names = [*map(str, self._places)]
        # Without a repository, any two hashes may have others between them.
        hashes = all(map(HASH.fullmatch, names)) and not "".join(names).isdigit()
        sharpest = {build: self._telling(shifts) for build, shifts in self.ranked.items()}
        return {
            culprit: self._bisect_command(shift)
            for culprit, shift in sharpest.items()
            if (self._suspects(shift) > 1 if self._suite.positions else hashes)
        }

    def of(self, benchmark: str) -> "Scan":
        """The part of the answer that is about one benchmark, with that benchmark's figure."""
        tracks = [track for track in self._tracks if track.benchmark.name == benchmark]
        if not tracks:
            has = listed([*map(quoted, self.visible)])
            raise BadArgument("benchmark", benchmark, f"give one of {has}")
        return replace(self, _tracks=tracks)

    def to_frame(self) -> Frame:
        """A row for each change of each benchmark, as in `ranked`; then those with no culprit."""
        rows = [asdict(shift) for shifts in self.ranked.values() for shift in shifts]
        rows += [asdict(shift) for shift in self.changes if shift.excuse]
        for row in rows:
            row["benchmark"] = self._named[row["benchmark"]].benchmark.label
        return frame({field.name: [row[field.name] for row in rows] for field in fields(Shift)})

    def series_frame(self) -> Frame:
        """What the figure plots: each benchmark's value in each build, and its fitted level."""
        tracks = self._tracks
        return frame({
            "benchmark": [t.benchmark.label for t in tracks for _ in t.benchmark.places],
            "build": [self._suite.builds[place] for t in tracks for place in t.benchmark.places],
            "value": np.concatenate([track.benchmark.values for track in tracks]),
            "fitted": np.concatenate([track.fitted for track in tracks]),
        })  # fmt: skip

    @property
    def answer(self) -> Answer:
        doubts = self._doubts
        if self._suite.unread:
            doubts = ["some of the stored results are broken or unreadable", *doubts]
        shown = [*self._step_lines(SHOWN), *self._excused_lines(SHOWN), *self._drift_lines(SHOWN)]
        whole = [*self._step_lines(None), *self._excused_lines(None), *self._drift_lines(None)]
        commands = self.commands
        telling = {culprit: self._telling(self.ranked[culprit]) for culprit in self._listed(SHOWN)}
        searches = [
            Step(f"To search the commits up to {short(shift.latest)}", command=commands[culprit])
            for culprit, shift in telling.items()
            if culprit in commands and shift in self._standing
        ]
        return Answer(
            self._decision(doubts),
            self._risk(),
            notes=tuple(self._notes(doubts)),
            steps=(*self._asks(), *searches),
            question="Which commits moved it?",
            listing="\n".join(shown),
            details="\n".join([*(whole if whole != shown else []), *doubts[DOUBTS:]]),
            assumptions=ASSUMPTIONS,
            verbatim="\n".join([*self._real_names(), *self._suite.unread]),
        )

    def __repr__(self) -> str:
        return f"Scan(outcome={self.outcome!r}, culprits={self.culprits!r})"

    def _bisect_command(self, shift: Shift) -> str:
        ends = shift.last_good[:12], shift.latest[:12]
        words = ["howsure", "bisect", *ends]
        if self._named[shift.benchmark].noisy:
            words.append("--noisy")
        words.append("--metric")
        if len(self._suite.benchmarks) > 1:
            words += ["--value", self._suite.printed.get(shift.benchmark, shift.benchmark)]
        if self._suite.repo not in (None, "."):
            words += ["--repo", str(self._suite.repo)]
        return shlex.join([*words, "--", *self._command])

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {build: place for place, build in enumerate(self._suite.builds)}

    @cached_property
    def _named(self) -> dict[str, Track]:
        return {track.benchmark.name: track for track in self._tracks}

    @cached_property
    def _current(self) -> list[Track]:
        return [track for track in self._tracks if not track.retired]

    @cached_property
    def _standing(self) -> list[Shift]:
        return [shift for track in self._current for shift in track.shifts if shift.stands]

    @cached_property
    def _doubts(self) -> list[str]:
        """What stands between these results and a pass."""
        names: dict[str, list[str]] = {}
        for track in (track for track in self._current if track.doubt):
            names.setdefault(track.doubt, []).append(self._called(track))
        doubts = list(self._suite.doubts)
        for why, called in names.items():
            who = f"each of {listed(called, 2)}" if len(called) > 1 else called[0]
            doubts.append(f"{who} {why}")
        if not self._current:
            doubts.append("it is no longer measured")
        return doubts

    def _suspects(self, shift: Shift) -> int:
        """How many commits a change may lie at; without a repository, how many builds."""
        positions = self._suite.positions or range(len(self._places))
        return positions[self._places[shift.latest]] - positions[self._places[shift.last_good]]

    def _telling(self, shifts: list[Shift]) -> Shift:
        """Of one culprit's changes, the sharpest of those that the verdict is about."""

        def rank(shift: Shift) -> tuple[bool, bool, int]:
            return self._named[shift.benchmark].retired, not shift.stands, self._suspects(shift)

        return min(shifts, key=rank)

    def _called(self, track: Track) -> str:
        return quoted(track.benchmark.label) if len(self._suite.benchmarks) > 1 else "the series"

    def _decision(self, doubts: list[str]) -> str:
        within = count(len(self._places), "build")
        if len(self._tracks) > 1:
            within += f" of {count(len(self._tracks), 'benchmark')}"
        if self.changes:
            found = f"{count(len(self.changes), 'change')} in {within}"
        else:
            found = f"no {'step' if self.drifts else 'change'} was found in {within}"
        standing = len(self._standing)
        if standing:
            stand = "stands" if standing == 1 else "stand"
            return f"Regression: {count(standing, 'worsening')} still {stand}, of {found}."
        if doubts:
            return f"No answer: {found}, but {_first_few(doubts, DOUBTS)}."
        if self.changes or self.drifts:
            return f"No regression: {found}, and no worsening still stands."
        return f"No regression: {found}."

    def _risk(self) -> str:
        """Of a miss, for a pass; and otherwise of a false alarm."""
        if self.outcome != "no regression":
            often = how_often(self.false_alarm, bound=True, of="scan")
            return f"If nothing changed, a change is reported {often}."
        worst = max(self._current, key=lambda track: track.visible)
        gaps = any(np.ptp(t.benchmark.places[-LASTING:]) >= LASTING for t in self._current)
        builds = "measured builds" if gaps else "builds"
        lasted = f"that has lasted {LASTING} {builds} would have shown"
        shown = f"A worsening of {worst.amount(worst.visible)} {lasted} about 9 times in 10"
        if worst.visible < 1e-8:
            shown = f"Any worsening {lasted}"
        elif len(self._current) > 1:
            shown += f", even in the noisiest benchmark, {self._called(worst)}"
        return f"{shown}."

    def _listed(self, most: int | None) -> list[Any]:
        """Up to so many culprits. Those that decide the outcome are among them."""
        culprits = list(self.ranked) if len(self._tracks) > 1 else self.culprits
        standing = {id(shift) for shift in self._standing}
        first = sorted(self.ranked, key=lambda c: standing.isdisjoint(map(id, self.ranked[c])))
        chosen = set(first[:most])
        return [culprit for culprit in culprits if culprit in chosen]

    def _step_lines(self, most: int | None) -> list[str]:
        """The changes at each culprit."""
        culprits, lines = self._listed(most), []
        for culprit in culprits:
            shifts = self.ranked[culprit]
            sharpest, where = self._telling(shifts), f"at {short(culprit)}"
            suspects = self._suspects(sharpest)
            if suspects > 1:
                noun = "commit" if self._suite.positions else "build"
                span = (
                    f"one of the {count(suspects, noun)} after {short(sharpest.last_good)}, "
                    f"up to {short(sharpest.latest)}"
                )
                # Among builds in no known order, none is likelier than another.
                where = f"at {span}" if self._tied(culprit) else f"{where} ({span})"
            shifts = sorted(shifts, key=lambda shift: not shift.stands)
            told = [self._about(shift.benchmark, _size(shift)) for shift in shifts]
            lines.append(f"  {where}: {_first_few(told, 3 if most else len(told))}")
        hidden = len(self.ranked) - len(culprits)
        if hidden:
            lines.append(f"  and changes at {count(hidden, 'more build')}, which a report lists")
        return lines

    def _tied(self, build: Any) -> bool:
        groups = self._suite.groups
        return int((groups == groups[self._places[build]]).sum()) > 1

    def _excused_lines(self, most: int | None) -> list[str]:
        """The changes that no commit is to blame for, by where they lie."""
        told: dict[str, list[str]] = {}
        for shift in (shift for shift in self.changes if shift.excuse):
            told.setdefault(shift.excuse, []).append(self._about(shift.benchmark, _size(shift)))
        lines = [
            f"  {where}: {_first_few(sizes, 3 if most else len(sizes))}"
            for where, sizes in list(told.items())[:most]
        ]
        if len(told) > len(lines):
            lines.append(f"  and {len(told) - len(lines):,} more with no culprit")
        return lines

    def _drift_lines(self, most: int | None) -> list[str]:
        """Each drift, the worsenings that stand first. They are placed by number, not by commit."""
        drifts, lines = sorted(self.drifts, key=lambda drift: not drift.stands), []
        for drift in drifts[:most]:
            told = self._about(drift.benchmark, _judged(_percent(drift), drift))
            builds = count(drift.last - drift.first + 1, "build")
            ago = len(self._places) - 1 - drift.last
            until = f"{count(ago, 'build')} ago" if ago else "the newest"
            lines.append(f"  a drift over {builds}, up to {until}: {told}")
        if len(drifts) > len(lines):
            lines.append(f"  and {count(len(drifts) - len(lines), 'more drift')}")
        return lines

    def _about(self, benchmark: str, told: str) -> str:
        if len(self._tracks) == 1:
            return told
        return f"{quoted(self._named[benchmark].benchmark.label)} {told}"

    def _real_names(self) -> list[str]:
        """What each label in the answer stands for, where it hides a command or a path."""
        benchmarks = [track.benchmark for track in self._tracks]
        return [f"{quoted(b.label)} is {b.name}" for b in benchmarks if b.private]

    def _notes(self, doubts: list[str]) -> Iterator[str]:
        if self._standing and doubts:
            yield f"Also, {_first_few(doubts, DOUBTS)}."
        yield from self._suite.notes
        retired = [self._called(track) for track in self._tracks if track.retired]
        if retired:
            yield f"No longer measured, so left out of the verdict: {listed(retired, 3)}."

    def _asks(self) -> Iterator[Step]:
        """What to supply, where the verdict depends on it."""
        unsaid = [quoted(t.benchmark.label) for t in self._tracks if "higher_is_better" in t.asks]
        if unsaid:
            for way in "lower", "higher":
                reason = f"If {way} is better for {listed(unsaid, 3)}"
                yield Step(reason, f"{way}_is_better", verb="say so with")
        if any("order" in track.asks for track in self._tracks):
            for end in "oldest", "newest":
                yield Step(f"If the {end} row is first", "order", f"{end}-first", "read it with")
        if not self._suite.unordered and any(shift.excuse for shift in self.changes):
            yield Step("For a verdict on the builds since then, scan only those.")

    def _drawn(self) -> dict[str, Any]:
        return {"tracks": self._tracks, "places": self._places}


def moved(shifts: Sequence[Shift | Drift]) -> float:
    """The total size of changes, in which a doubling and a halving count the same."""
    return sum(abs(math.log1p(min(max(shift.change, -0.99), 99))) for shift in shifts)


def _first_few(parts: list[str], most: int) -> str:
    if len(parts) > most:
        parts = [*parts[:most], f"and {len(parts) - most:,} more"]
    return "; ".join(parts)


def _percent(change: Shift | Drift) -> str:
    return signed(change.change) if change.before else f"from 0 to {change.after:.3g}"


def _size(shift: Shift) -> str:
    size = _percent(shift)
    if shift.before and signed(shift.low) != signed(shift.high):
        size += f" ({signed(shift.low)} to {signed(shift.high)})"
    return _judged(size, shift)


def _judged(size: str, change: Shift | Drift) -> str:
    return size if change.worse is None else f"{size}, {change.kind}"
