"""What a backtest proves: its verdict, the bounds, and the step types to look at."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from howsure._base.answer import Answer, Step
from howsure._base.result import Result, frame, written
from howsure._base.words import (
    EXIT_CODES_ALONE,
    count,
    doubt,
    listed,
    quoted,
    shortened,
    typed_percent,
)
from howsure._read.tables import csv_text
from howsure.sizing._backtest.bets import FALSE_ALARM, MISS
from howsure.sizing._backtest.groups import ALL
from howsure.sizing._backtest.plans import Plan
from howsure.sizing._backtest.statuses import STATUSES, Findings, History
from howsure.sizing._backtest.suspects import Lead, leads

SAMPLE = "A bound rests on its group's own sample. Statuses also count checks run for other groups."
EXCUSED = "not much worse than before (under twice as often, plus 10 points)"
ASSUMED = (
    "Runs flake independently of each other. The bounds are on checks that fail every time, and "
    "each holds on its own, not all at once."
)
SAME_PLAN = "Are the seed, the inventory and the options those that chose the checks?"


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
    _faults: list[str] = field(default_factory=list, repr=False)  # which leave no answer
    _saved: bool = field(default=False, repr=False)  # whether the checks were run elsewhere
    _resumed: int = field(default=0, repr=False, compare=False)  # runs taken from a journal
    _revisions: dict[str, str | None] = field(default_factory=dict, repr=False, compare=False)
    _commands: dict[str, str] = field(default_factory=dict, repr=False, compare=False)
    _notes: list[str] = field(default_factory=list, repr=False, compare=False)
    _verbatim: list[str] = field(default_factory=list, repr=False, compare=False)  # not for pages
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
        return [lead.step for lead in self._leads if lead.clear]

    def _no_answer(self) -> str:
        """Why these results clear nothing, if they do not."""
        if self._faults:
            return listed([*dict.fromkeys(self._faults)], 3)
        if not any("passed" in history.old for history in self._histories.values()):
            return "nothing passed on the old version"
        asked = [self._histories[c] for c in (self.plan.checks if self.plan else self._histories)]
        dead = [h for h in asked if h.old and h.new and "passed" not in h.old + h.new]
        if 2 * len(dead) > len(asked):
            return f"{len(dead):,} of {count(len(asked), 'check')} passed on neither version"
        return ""

    @cached_property
    def _leads(self) -> list[Lead]:
        if not self.plan:
            return []
        names = [group.name for group in self.plan._groups[1:]]
        users = dict(zip(names, map(set, self.plan._members[1:]), strict=True))
        pool = {check for check in self.plan.checks if "passed" in self._histories[check].old}
        return leads(users, pool - {*self.unsettled}, self.regressed)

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
            bound = group.bound(members, against, self.plan.confidence)
            # Other checks are no evidence about the rest, but what they showed is still a fact.
            seen = len(regressed.intersection(members) if bounds else regressed)
            bounds.append(min(max(bound, seen), group.size - len({*members} - against)))
        return bounds

    @property
    def answer(self) -> Answer:
        steps = []
        if self._saved and self._with("undecided"):
            steps.append(Step("A backtest of the undecided would rerun them until that is known."))
        notes = [self._left_out(), self._blame(), *self._gaps(), *self._excuses()]
        notes += [*self._progress(), *self._notes]
        return Answer(
            self._decision(),
            self._risk(),
            tuple(filter(None, notes)),
            tuple(steps),
            question="Do the checks still pass?",
            listing=self._tally(),
            details=self._details(),
            assumptions=ASSUMED,
            verbatim="\n".join([*self._first_complaint(), *self._verbatim]),
        )

    def _for_a_page(self) -> Answer:
        answer = self.answer
        commands = [f"{version}: {command}" for version, command in self._commands.items()]
        return replace(answer, verbatim="\n".join([*commands, answer.verbatim]).strip())

    def _verdict(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome,
            "passed": self.passed,
            "regressed": self.regressed,
            "max_broken": self.max_broken,
        }

    def _decision(self) -> str:
        clauses = []
        if self._same_files:
            clauses.append("both versions have the same files")
        if self._only_resumed:
            clauses.append("nothing was run, for the journal is finished")
        if self._no_answer():
            clauses.append(f"no answer: {self._no_answer()}")
        if self.regressed:
            clauses.append(f"{self._finding()}: {_some(self.regressed)}")
        elif self.outcome == "regressed":
            pairs = self._findings.pairs
            clauses.append(
                "the new version fails more often, so it regressed: it alone failed in "
                f"{pairs.worse:,} pairs of runs, and the old version alone in {pairs.better:,}"
            )
        elif self.passed:
            clauses.append("no check regressed")
        elif not self._no_answer():
            clauses.append("no answer: not every check is cleared")
        sentence = "; ".join(clauses)
        return f"{sentence[0].upper()}{sentence[1:]}."

    def _risk(self) -> str:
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

    def _tally(self) -> str:
        tally = Counter(self.statuses.values())
        parts = listed([f"{tally[s]:,} {s}" for s in STATUSES if tally[s]], len(STATUSES))
        return f"Of {count(len(self.statuses), 'check')}: {parts}." if tally else ""

    def _details(self) -> str:
        lines = [f"{side}: {name or 'working tree'}" for side, name in self._revisions.items()]
        lines.append(self.to_frame().to_string(index=False))
        if self.plan:
            wrong = typed_percent(doubt(self.plan.confidence))
            lines += [SAMPLE, f"Each bound is too low at most {wrong} of the time."]
        if self.false_alarm_rate:
            alarms = typed_percent(self.false_alarm_rate)
            lines.append(f"A healthy release is called regressed at most {alarms} of the time.")
        if self.false_alarm_rate and self._with("flaky"):
            miss = typed_percent(MISS)
            lines.append(f"A check that is much worse is excused at most {miss} of the time.")
        return "\n".join(lines)

    def _left_out(self) -> str:
        if not self.plan or not self.plan.left_out or self._no_answer():
            return ""
        return f"Left out as too slow, and so counted as broken: {_some(self.plan.left_out)}."

    def _blame(self) -> str:
        named = listed(
            [f"{quoted(s)} ({hits:,} of {ran:,} regressed)" for s, hits, ran, _ in self._leads], 3
        )
        if self.suspects:
            noun = "step types" if len(self._leads) > 1 else "step type"
            return f"The regressions point at the {noun} {named}."
        if named:
            return f"No step type stands out beyond chance; look first at {named}."
        if self.regressed and self.plan and self.plan._groups[2:]:
            return "No step type stands out."
        return ""

    def _gaps(self) -> list[str]:
        """A sentence for each kind of check that is not cleared."""
        histories, said = self._histories, []
        undecided = self._with("undecided")
        unrun = sorted({*self.unsettled} - {*undecided, *self._with("edited")})
        if unrun:
            counted = ", and so counted as broken" if self.plan else ""
            said.append(f"Not run, or too flaky to clear{counted}: {_some(unrun)}.")
        kinds = Counter(_kind(histories[check]) for check in unrun if histories[check].why)
        if kinds:
            said.append(f"Of those: {listed([f'{n:,} {kind}' for kind, n in kinds.items()], 20)}.")
        if undecided:
            said.append(
                "Failed on the new version, and shown to be neither a regression nor an old "
                f"flake: {_some(undecided)}."
            )
        edited = sorted(check for check, history in histories.items() if history.edited)
        if edited:
            said.append(
                f"Edited between the revisions, so each ran a test of its own: {_some(edited)}."
            )
        batched = [check for check in self.unsettled if histories[check].several]
        changed = [check for check in batched if histories[check].pattern() == "flaky"]
        if changed and not self._saved:
            said.append(
                "Changed when rerun with fewer tests, so either flaky or broken by an earlier "
                f"test: {_some(changed)}."
            )
        absent = [check for check, history in histories.items() if not history.old + history.new]
        if absent and self._saved:
            said.append(f"Both files lack {count(len(absent), 'planned check')}. {SAME_PLAN}")
        return said

    def _excuses(self) -> list[str]:
        """A sentence for each kind of failure that does not count."""
        said = []
        dead = [check for check in self._with("same") if "passed" not in self._histories[check].old]
        if dead:
            said.append(
                f"{count(len(dead), 'check')} failed on both versions, and so could not regress."
            )
        if dead and not self.false_alarm_rate:
            said.append("That assumes that checks do not flake on the old version.")
        flaky = sorted({*self._with("flaky")} - {*self.unsettled})
        if flaky:
            how = EXCUSED if self.false_alarm_rate else "seen to pass on the new version"
            said.append(f"Flaky, but {how}: {_some(flaky)}.")
        return said

    def _progress(self) -> list[str]:
        """What to know of how far the runs went."""
        said = []
        if self._resumed:
            said.append(f"{count(self._resumed, 'run')} came from an earlier call, by the journal.")
        if self._unfinished:
            said.append("The job is unfinished.")
        if self.passed and any(history.unseen for history in self._histories.values()):
            said.append(EXIT_CODES_ALONE)
        if any(len(self._histories[check].new) == 1 for check in self.regressed):
            said.append("A failure that was not rerun may be a flake.")
        return said

    def _first_complaint(self) -> list[str]:
        """What a run said, if a wrong command is more likely than a wrong release."""
        unexplained = self._no_answer() and not self._faults
        if not unexplained and any("passed" in h.new for h in self._histories.values()):
            return []
        return [f"For {quoted(c)}, {h.note}" for c, h in self._histories.items() if h.note][:1]

    @property
    def seed(self) -> int | None:
        """The plan's seed."""
        return self.plan.seed if self.plan else None

    def _drawn(self) -> dict[str, Any]:
        return {"no_answer": self._no_answer(), "finding": self._finding()}

    def _finding(self) -> str:
        """The verdict on the checks, in a few words."""
        if self.regressed:
            return f"{count(len(self.regressed), 'check')} regressed"
        if self.outcome == "regressed":
            return "The new version fails more often"
        return "No check regressed" if self.passed else "No answer"

    def to_frame(self) -> pd.DataFrame:
        """A row for all checks, then one a step type: its statuses and, with a plan, its bound."""
        groups = [self.statuses, *(self.plan._members[1:] if self.plan else [])]
        tallies = [Counter(self.statuses[check] for check in group) for group in groups]
        counts = {s.replace(" ", "_"): [tally[s] for tally in tallies] for s in STATUSES}
        if not self.plan:
            return frame({"group": [ALL], **counts})
        names, sizes, _, samples, *_ = zip(*self.plan._groups, strict=True)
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
