"""What a backtest proves: its verdict, the bounds, and the step types to look at."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from howsure._base.result import Result, Section, frame, written
from howsure._base.words import count, doubt, listed, quoted, shortened, typed_percent
from howsure._read.tables import csv_text
from howsure._stats.hypergeometric import Sampling
from howsure.sizing._backtest.bets import FALSE_ALARM
from howsure.sizing._backtest.plans import ALL, Plan
from howsure.sizing._backtest.statuses import STATUSES, Findings, History
from howsure.sizing._samples.chances import max_broken

BLAME = 0.05  # the chance of naming a step type when the regressions have nothing to do with any
SAMPLE = "A bound rests on its group's own sample. Statuses also count checks run for other groups."
SAME_PLAN = "Are the seed, the inventory and the options those that chose the checks?"


class Note(NamedTuple):
    """Words for a terminal, and what a page may show of them. See `Section`."""

    whole: str
    public: str = ""

    @classmethod
    def plain(cls, text: str) -> Note:
        """One that holds no command, output or path."""
        return cls(text, text)

    def text(self, verbatim: bool) -> str:
        return self.whole if verbatim else self.public


@dataclass(frozen=True)
class Backtest(Result):
    """How two versions compare on some checks, and what that proves about the rest.

    Attributes
    ----------
    plan : Plan or None
        The plan that chose the checks. It is None if they were not drawn at random.
    reruns : int or None
        The fixed number of reruns of a disagreement, if one was asked for.
    journal : Path or None
        The file in which the runs are kept, if there is one.
    outcome : str
        "passed", "regressed" or "no answer".
    passed : bool
        Whether there is an answer, with no regression and no gap where one could hide.
    false_alarm_rate : float or None
        At most this often is a healthy release called regressed, however its checks flake. It is
        None where failures are taken at face value: in `conclude`, or with fixed `reruns`.
    statuses : dict
        The status of each id: "same", "regressed", "fixed", "flaky", "not run", "undecided" or
        "edited".
    regressed : list of str
        The ids that fail more often on the new version than on the old.
    unsettled : list of str
        The ids that nothing has cleared. The bounds count them as broken.
    max_broken : int or None
        The most broken checks in the inventory that are not ruled out. This bound holds as often as
        the plan's `confidence` says, and is None without a plan.
    suspects : list of str
        The step types in which the regressions gather more than chance explains.
    seed : int or None
        The plan's seed.
    """

    plan: Plan | None
    reruns: int | None
    _histories: dict[str, History] = field(repr=False)
    _faults: list[Note] = field(default_factory=list, repr=False)  # which leave no answer
    _saved: bool = field(default=False, repr=False)  # whether the checks were run elsewhere
    _resumed: int = field(default=0, repr=False, compare=False)  # runs taken from a journal
    _titles: list[Note] = field(default_factory=list, repr=False, compare=False)  # of the versions
    _notes: list[Note] = field(default_factory=list, repr=False, compare=False)
    _same_files: bool = field(default=False, repr=False, compare=False)  # in both revisions
    journal: Path | None = field(default=None, repr=False, compare=False)

    @cached_property
    def _findings(self) -> Findings:
        return Findings(self._histories, self.reruns, saved=self._saved)

    @cached_property
    def statuses(self) -> dict[str, str]:
        """Each check's status: same, regressed, fixed, flaky, not run, undecided or edited."""
        return {check: self._findings.status(check, h) for check, h in self._histories.items()}

    def _with(self, *statuses: str) -> list[str]:
        return sorted(check for check, status in self.statuses.items() if status in statuses)

    @cached_property
    def regressed(self) -> list[str]:
        """The ids that fail more often on the new version than on the old."""
        return self._with("regressed")

    @cached_property
    def unsettled(self) -> list[str]:
        """The ids that nothing has cleared. The bounds count them as broken."""

        def cleared(history: History) -> bool:
            # One of several cases may fail every time, and so may a test that follows another.
            unproved = self._saved or self.reruns is not None
            hidden = unproved and history.several and history.failed_on_new
            return "passed" in history.new and not hidden

        flaky = [check for check in self._with("flaky") if not cleared(self._histories[check])]
        return sorted(flaky + self._with("not run", "undecided", "edited"))

    @property
    def outcome(self) -> str:
        """One of "passed", "regressed" and "no answer".

        An unsettled check leaves no answer, unless it was seen to be broken on the old version,
        passes on the new with no result on the old, or is skipped by both.
        """
        if self.regressed or self._findings.suite_is_worse:
            return "regressed"
        gap = any(self._histories[check].hides for check in self.unsettled)
        return "no answer" if gap or self._no_answer() or self._unfinished else "passed"

    @property
    def passed(self) -> bool:
        """Whether there is an answer, with no regression and no gap where one could hide."""
        return self.outcome == "passed"

    @property
    def false_alarm_rate(self) -> float | None:
        """At most this often is a healthy release called regressed; None if that is not proved."""
        return None if self._saved or self.reruns is not None else FALSE_ALARM

    @property
    def max_broken(self) -> int | None:
        """The most broken checks not ruled out, at the plan's confidence; None without a plan."""
        return self._bounds[0] if self.plan else None

    @property
    def suspects(self) -> list[str]:
        """The step types in which the regressions gather more than chance explains."""
        return [step for step, _, _, clear in self._leads if clear]

    def _no_answer(self, *, verbatim: bool = False) -> str:
        """Why these results clear nothing, if they do not."""
        if self._faults:
            return listed([*dict.fromkeys(fault.text(verbatim) for fault in self._faults)], 3)
        if not any("passed" in history.old for history in self._histories.values()):
            return "nothing passed on the old version"
        asked = [self._histories[c] for c in (self.plan.checks if self.plan else self._histories)]
        dead = sum(bool(h.old and h.new) and "passed" not in h.old + h.new for h in asked)
        if 2 * dead > len(asked):
            return f"{dead:,} of {count(len(asked), 'check')} passed on neither version"
        return ""

    @property
    def _only_resumed(self) -> bool:
        """Whether every run came from the journal, so that this call ran nothing."""
        runs = (len(history.old) + len(history.new) for history in self._histories.values())
        return bool(self._resumed) and self._resumed == sum(runs)

    @property
    def _unfinished(self) -> bool:
        return bool(self._findings.wanted())

    @cached_property
    def _bounds(self) -> list[int]:
        assert self.plan
        regressed, bounds = {*self.regressed}, list[int]()
        against = regressed | {*self.unsettled}
        for group, members in zip(self.plan._groups, self.plan._members, strict=True):
            found = len(against.intersection(members[: group.sample]))
            bound = max_broken(group.size, group.sample, found, confidence=self.plan.confidence)
            # Other checks are no evidence about the rest, but what they showed is still a fact.
            seen = len(regressed.intersection(members) if bounds else regressed)
            bounds.append(min(max(bound, seen), group.size - len({*members} - against)))
        return bounds

    @cached_property
    def _leads(self) -> list[tuple[str, int, int, bool]]:
        """The step type that best explains the regressions, then the best for the rest, and so on.

        Each comes with its regressed users, those that could have, and whether that is clear.
        """
        if not self.plan or len(self.plan._groups) == 1:
            return []
        names = [group.name for group in self.plan._groups[1:]]
        users = dict(zip(names, map(set, self.plan._members[1:]), strict=True))
        pool = {check for check in self.plan.checks if "passed" in self._histories[check].old}
        pool -= {*self.unsettled}
        leads: list[tuple[str, int, int, bool]] = []
        while left := pool.intersection(self.regressed):
            scores = {}
            for step, checks in users.items():
                if hits := len(checks & left):
                    ran = len(checks & pool)
                    fluke = Sampling(len(pool), len(left), ran, hits - 1).chances()[1]
                    scores[step] = (fluke, -hits / ran, hits, ran)
            if not scores:
                break
            fluke, _, hits, ran = best = min(scores.values())
            clear = fluke * len(users) <= BLAME
            tied = [step for step, score in scores.items() if score == best]
            if not clear:
                return leads or [(step, hits, ran, False) for step in tied if fluke < 0.5]
            leads += [(step, hits, ran, True) for step in tied]
            pool = pool.difference(*(users[step] for step in tied))
        return leads

    def __str__(self) -> str:
        parts = [self._seen(verbatim=True), self._blame(), self._proved(), *self._doubts()]
        parts += [note.whole for note in self._all_notes()]
        return " ".join(filter(None, parts))

    @property
    def seed(self) -> int | None:
        """The plan's seed."""
        return self.plan.seed if self.plan else None

    def _section(self) -> Section:
        risks = [self._proved()]
        if self.plan and self._proved():
            wrong = typed_percent(doubt(self.plan.confidence))
            risks.append(f"Each such ceiling is too low at most {wrong} of the time.")
        if self.false_alarm_rate:
            alarms = typed_percent(self.false_alarm_rate)
            risks.append(f"A healthy release is called regressed at most {alarms} of the time.")
        risks += [*self._doubts(), *(note.public for note in self._all_notes())]
        details = [
            *(title.public for title in self._titles),
            self.to_frame().to_string(index=False),
        ]
        if self.plan:
            details.append(SAMPLE)
        said = [*self._titles, *self._faults, *self._all_notes()]
        return Section(
            "Do the checks still pass?",
            f"{self._seen()} {self._blame()}".strip(),
            " ".join(filter(None, risks)),
            "Runs flake independently of each other. The bounds are on checks that fail every "
            "time, and each holds on its own, not all at once.",
            "\n".join(filter(None, details)),
            chance=self._ceiling() or "Nothing is ruled out.",
            verbatim="\n".join(note.whole for note in said if note.whole != note.public),
        )

    def _drawn(self) -> dict[str, Any]:
        return {"no_answer": self._no_answer(), "finding": self._finding()}

    def _finding(self) -> str:
        """The verdict on the checks, in a few words."""
        if self.regressed:
            return f"{count(len(self.regressed), 'check')} regressed"
        if self.outcome == "regressed":
            return "The new version fails more often"
        return "No check regressed" if self.passed else "No answer"

    def _seen(self, *, verbatim: bool = False) -> str:
        if not self._histories:
            return f"No answer: {self._no_answer(verbatim=verbatim)}."
        heads = ["Both versions have the same files"] if self._same_files else []
        if self._only_resumed:
            heads.append("Nothing was run, for the journal is finished")
        if self._no_answer():
            heads.append(f"No answer: {self._no_answer(verbatim=verbatim)}")
        if self.regressed:
            heads.append(f"{self._finding()}: {_some(self.regressed)}")
        elif self.outcome == "regressed":
            pairs = self._findings.pairs
            heads.append(
                f"{self._finding()}, so it regressed: it alone failed in {pairs.worse:,} pairs of "
                f"runs, and the old version alone in {pairs.better:,}"
            )
        elif self.passed:
            heads.append(self._finding())
        elif not self._no_answer():
            heads.append("No answer: not every check is cleared")
        tally = Counter(self.statuses.values())
        parts = listed([f"{tally[s]:,} {s}" for s in STATUSES if tally[s]], len(STATUSES))
        return f"{'. '.join(heads)}. Of {count(len(self.statuses), 'check')}: {parts}."

    def _blame(self) -> str:
        named = listed(
            [f"{quoted(s)} ({hits:,} of {ran:,} regressed)" for s, hits, ran, _ in self._leads], 3
        )
        if self.suspects:
            return f"The regressions point at the step type{'s' * (len(self._leads) > 1)} {named}."
        if named:
            return f"No step type stands out beyond chance; look first at {named}."
        return (
            "No step type stands out."
            if self.regressed and self.plan and self.plan._groups[1:]
            else ""
        )

    def _ceiling(self) -> str:
        if not self._histories:
            return ""
        if not self.plan:
            return "These results did not come from a random plan, so they bound no other checks."
        if self._no_answer():
            return ""
        most = self._bounds[0]
        return (
            f"With {typed_percent(self.plan.confidence)} confidence, at most {most:,} of the "
            f"{count(self.plan.total, 'check')} {'is' if most == 1 else 'are'} broken."
        )

    def _proved(self) -> str:
        text = self._ceiling()
        if not (text and self.plan and self.plan._groups[1:]):
            return text
        bounds = self._bounds[1:]
        bound, group = max(
            zip(bounds, self.plan._groups[1:], strict=True), key=lambda pair: pair[0] / pair[1].size
        )
        return (
            f"{text} Each step type has a bound of its own; the weakest is for "
            f"{quoted(group.name)}, at most {bound:,} of its {count(group.size, 'user')}."
        )

    def _doubts(self) -> list[str]:
        """A sentence for each kind of check that the reader may have to look at."""
        histories, said = self._histories, []
        undecided, edited = self._with("undecided"), self._with("edited")
        unrun = sorted({*self.unsettled} - {*undecided, *edited})
        if unrun:
            counted = ", and so counted as broken" if self.plan else ""
            said.append(f"Not run, or too flaky to clear{counted}: {_some(unrun)}.")
        if kinds := Counter(_kind(histories[c]) for c in unrun if histories[c].why):
            said.append(f"Of those: {listed([f'{n:,} {kind}' for kind, n in kinds.items()], 20)}.")
        if undecided:
            said.append(
                "Failed on the new version, and shown to be neither a regression nor an old "
                f"flake: {_some(undecided)}."
            )
        if undecided and self._saved:
            said.append("A backtest of those would rerun them until that is known.")
        if changed := sorted(check for check, history in histories.items() if history.edited):
            said.append(
                f"Edited between the revisions, so each ran a test of its own: {_some(changed)}."
            )
        if dead := sum("passed" not in histories[check].old for check in self._with("same")):
            said.append(
                f"{count(dead, 'check')} failed on both versions, and so could not regress."
            )
            if not self.false_alarm_rate:
                said.append("That assumes that checks do not flake on the old version.")
        if flaky := sorted({*self._with("flaky")} - {*unrun}):
            how = "no worse than on the old" if self.false_alarm_rate else "seen to pass on the new"
            said.append(f"Flaky, but {how} version: {_some(flaky)}.")
        mixed = [c for c in self.unsettled if histories[c].several and not self._saved]
        if mixed := [check for check in mixed if histories[check].pattern() == "flaky"]:
            said.append(
                "Changed when rerun with fewer tests, so either flaky or broken by an earlier "
                f"test: {_some(mixed)}."
            )
        if self._saved and (absent := sum(not h.old + h.new for h in histories.values())):
            said.append(f"Both files lack {count(absent, 'planned check')}. {SAME_PLAN}")
        if self._resumed:
            said.append(f"{count(self._resumed, 'run')} came from an earlier call, by the journal.")
        if self._unfinished:
            said.append("The job is unfinished.")
        if any(len(histories[check].new) == 1 for check in self.regressed):
            said.append("A failure that was not rerun may be a flake.")
        return said

    def _all_notes(self) -> list[Note]:
        histories = self._histories
        unexplained = self._no_answer() and not self._faults
        if unexplained or not any("passed" in h.new for h in histories.values()):
            # More likely a wrong command than a wrong release, so show what it said.
            first = [Note(f"For {quoted(c)}, {h.note}") for c, h in histories.items() if h.note][:1]
            return first + self._notes
        return self._notes

    def to_frame(self) -> pd.DataFrame:
        """A row for all checks, then one a step type: its statuses and, with a plan, its bound."""
        groups = [self.statuses, *(self.plan._members[1:] if self.plan else [])]
        tallies = [Counter(self.statuses[check] for check in group) for group in groups]
        counts = {s.replace(" ", "_"): [tally[s] for tally in tallies] for s in STATUSES}
        if not self.plan:
            return frame({"group": [ALL], **counts})
        names, sizes, _, samples = zip(*self.plan._groups, strict=True)
        return frame(
            {
                "group": names,
                "checks": sizes,
                "sample": samples,
                **counts,
                "max_broken": self._bounds,
            }
        )

    def to_csv(self, path: str | os.PathLike[str] | None = None, *, verbatim: bool = False) -> str:
        """Return each check as a row of CSV, with the columns id, status, old, new and note.

        Parameters
        ----------
        path : str or path, optional
            A file to write the text to.
        verbatim : bool, default False
            Whether a note holds what the run printed or raised, and not just the kind of any skip.

        Returns
        -------
        str
            The text, whether or not it was written to a file.
        """
        rows = [
            {
                "id": c,
                "status": self.statuses[c],
                "old": ";".join(h.old),
                "new": ";".join(h.new),
                "note": h.note if verbatim else _kind(h),
            }
            for c, h in self._histories.items()
        ]
        return written(csv_text(frame(rows)), path)


def _kind(history: History) -> str:
    """How a check was skipped, and where. If the versions differ in that, the new one speaks."""
    why = dict(history.why)
    if not why:
        return ""
    version = "new" if "new" in why else "old"
    both = why.get("old") == why.get("new")
    return f"{why[version]} on {'both versions' if both else f'the {version} version'}"


def _some(checks: list[str]) -> str:
    return listed([shortened(check, 120) for check in checks], 4)
