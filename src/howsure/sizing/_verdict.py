"""What a backtest proves: each check's status, the bounds, and the step types to look at."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from howsure._base.result import Result, Section, frame, written
from howsure._base.words import count, doubt, listed, quoted, shortened, typed_percent
from howsure._read.tables import csv_text
from howsure._stats.hypergeometric import Sampling
from howsure.sizing._chances import max_broken
from howsure.sizing._which_checks import ALL, Plan

STATUSES = ("same", "regressed", "fixed", "flaky", "not run")
VERSIONS = ("old", "new")
OUTCOMES = ("passed", "failed", "timed out", "skipped")
BLAME = 0.05  # the chance of naming a step type when the regressions have nothing to do with any
SAMPLE = "A bound rests on its group's own sample. Statuses also count checks run for other groups."
SAME_PLAN = "Are the seed, the inventory and the options those that chose the checks?"


@dataclass(slots=True)
class History:
    """One check's outcomes on each version, in order, and why a run did not pass."""

    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    note: str = ""
    several: bool = False  # whether its new outcomes may be of different cases with one id
    why: tuple[tuple[str, str], ...] = ()  # each version that skipped it, and the kind of skip

    def status(self) -> str:
        old, new = (
            {outcome == "passed" for outcome in outcomes if outcome != "skipped"}
            for outcomes in (self.old, self.new)
        )
        if not old or not new:
            return "not run"
        if len(old) == 2 or len(new) == 2:
            return "flaky"
        if old != new:
            return "fixed" if True in new else "regressed"
        # Given time, the old run might have passed; and a skip may hide one case of several.
        unsure = (
            "failed" not in self.old if False in old else len(set(self.new)) > len(set(self.old))
        )
        return "not run" if unsure else "same"

    @property
    def hides(self) -> bool:
        """Whether, being unsettled, it might have regressed."""
        if "passed" in self.old or not self.old:
            return bool(self.old) or {*self.new} != {"passed"}
        return "failed" not in self.old and not {*self.new} <= {"passed", "skipped"}

    def wanted(self, reruns: int) -> list[str]:
        """The versions to run next: both once, then again for as long as they disagree."""
        if len(self.old) != len(self.new):
            return ["old" if len(self.old) < len(self.new) else "new"]
        again = len(self.old) <= reruns and self.status() in ("regressed", "fixed")
        return list(VERSIONS) if again or not self.old else []


@dataclass(frozen=True)
class Backtest(Result):
    """How two versions compare on some checks, and what that proves about the rest.

    Attributes
    ----------
    plan : Plan or None
        The plan that chose the checks. It is None if they were not drawn at random.
    reruns : int or None
        The most reruns of a disagreement. It is None if the checks were run elsewhere.
    journal : Path or None
        The file in which the runs are kept, if there is one.
    passed : bool
        Whether there is an answer, with no regression and no gap where one could hide.
    statuses : dict
        The status of each id: "same", "regressed", "fixed", "flaky" or "not run".
    regressed : list of str
        The ids that always passed on the old version and always failed on the new.
    unsettled : list of str
        The ids that were not run, or were too flaky to clear. The bounds count them as broken.
    max_broken : int or None
        The most broken checks in the inventory that are not ruled out. This bound holds as often as
        the plan's `confidence` says, and is None without a plan.
    suspects : list of str
        The step types in which the regressions gather more than chance explains.
    seed : int or None
        The plan's seed.
    """

    plan: Plan | None
    reruns: int | None  # None if the checks were run elsewhere
    _histories: dict[str, History] = field(repr=False)
    _faults: list[str] = field(default_factory=list, repr=False)  # how the new run broke
    _resumed: int = field(default=0, repr=False, compare=False)  # runs taken from a journal
    _titles: dict[str, str] = field(default_factory=dict, repr=False, compare=False)  # by version
    _notes: list[str] = field(default_factory=list, repr=False, compare=False)
    journal: Path | None = field(default=None, repr=False, compare=False)

    @cached_property
    def statuses(self) -> dict[str, str]:
        """Each check's status: same, regressed, fixed, flaky or not run."""
        return {check: history.status() for check, history in self._histories.items()}

    @cached_property
    def regressed(self) -> list[str]:
        """The ids that passed every time on the old version and failed every time on the new."""
        return sorted(check for check, status in self.statuses.items() if status == "regressed")

    @cached_property
    def unsettled(self) -> list[str]:
        """The ids that were not run, or too flaky to clear. The bounds count them as broken."""

        def cleared(history: History) -> bool:
            # Of several cases, one may fail every time.
            return "passed" in history.new and not (history.several and "failed" in history.new)

        return sorted(
            check
            for check, status in self.statuses.items()
            if status == "not run" or (status == "flaky" and not cleared(self._histories[check]))
        )

    @property
    def passed(self) -> bool:
        """Whether there is an answer, with no regression and no gap where one could hide.

        An unsettled check is no such gap if it was seen to be broken on the old version, if it
        passes on the new, or if both skip it.
        """
        gap = any(self._histories[check].hides for check in self.unsettled)
        return not (self.regressed or gap or self._no_answer or self._unfinished)

    @property
    def max_broken(self) -> int | None:
        """The most broken checks not ruled out, at the plan's confidence; None without a plan."""
        return self._bounds[0] if self.plan else None

    @property
    def suspects(self) -> list[str]:
        """The step types in which the regressions gather more than chance explains."""
        return [step for step, _, _, clear in self._leads if clear]

    @cached_property
    def _no_answer(self) -> str:
        """Why these results clear nothing, if they do not."""
        if self._faults:
            return listed(self._faults, 3)
        if not any("passed" in history.old for history in self._histories.values()):
            return "nothing passed on the old version"
        asked = [self._histories[c] for c in (self.plan.checks if self.plan else self._histories)]
        dead = sum(bool(h.old and h.new) and "passed" not in h.old + h.new for h in asked)
        most = 2 * dead > len(asked)
        return f"{dead:,} of {count(len(asked), 'check')} passed on neither version" * most

    @property
    def _only_resumed(self) -> bool:
        """Whether every run came from the journal, so that this call ran nothing."""
        runs = (len(history.old) + len(history.new) for history in self._histories.values())
        return bool(self._resumed) and self._resumed == sum(runs)

    @property
    def _unfinished(self) -> bool:
        reruns = self.reruns
        return reruns is not None and any(h.wanted(reruns) for h in self._histories.values())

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
        return " ".join(filter(None, [self._seen(), self._blame(), self._proved(), self._doubts()]))

    @property
    def seed(self) -> int | None:
        """The plan's seed."""
        return self.plan.seed if self.plan else None

    def _section(self) -> Section:
        risk = ""
        if self.plan and self._proved():
            wrong = typed_percent(doubt(self.plan.confidence))
            risk = f"Each such ceiling is too low at most {wrong} of the time."
        ran = [f"{version}: {title}" for version, title in self._titles.items()]
        return Section(
            "Do the checks still pass?",
            f"{self._seen()} {self._blame()}".strip(),
            f"{self._proved()} {risk} {self._doubts()}".strip(),
            "A broken check fails every time, and no check flakes on the old version. Each bound "
            "holds on its own, not all at once.",
            "\n".join([*ran, self.to_frame().to_string(index=False), *[SAMPLE] * bool(self.plan)]),
            chance=self._proved().partition(" Each ")[0] or "Nothing is ruled out.",
        )

    def _drawn(self) -> dict[str, Any]:
        return {"no_answer": self._no_answer}

    def _seen(self) -> str:
        tally = Counter(self.statuses.values())
        parts = listed([f"{tally[s]:,} {s}" for s in STATUSES if tally[s]])
        heads = [f"No answer: {self._no_answer}"] if self._no_answer else []
        if self.regressed:
            heads += [f"{count(len(self.regressed), 'check')} regressed: {_some(self.regressed)}"]
        head = ". ".join(heads) or "No check regressed"
        if self._only_resumed:
            head = f"Nothing was run, for the journal is finished; it says: {head}"
        return f"{head}. Of {count(len(self.statuses), 'check')}: {parts}."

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

    def _proved(self) -> str:
        if not self.plan:
            return "These results did not come from a random plan, so they bound no other checks."
        if self._no_answer:
            return ""
        most, *bounds = self._bounds
        text = (
            f"With {typed_percent(self.plan.confidence)} confidence, at most {most:,} of the "
            f"{count(self.plan.total, 'check')} {'is' if most == 1 else 'are'} broken."
        )
        if not bounds:
            return text
        bound, group = max(
            zip(bounds, self.plan._groups[1:], strict=True), key=lambda pair: pair[0] / pair[1].size
        )
        return (
            f"{text} Each step type has a bound of its own; the weakest is for "
            f"{quoted(group.name)}, at most {bound:,} of its {count(group.size, 'user')}."
        )

    def _doubts(self) -> str:
        histories, unsettled, said = self._histories, {*self.unsettled}, []
        if self.unsettled:
            said.append(
                f"Not run, or too flaky to clear{', and so counted as broken' * bool(self.plan)}: "
                f"{_some(self.unsettled)}."
            )
        if kinds := Counter(_kind(histories[c]) for c in self.unsettled if histories[c].why):
            said.append(f"Of those: {listed([f'{n:,} {kind}' for kind, n in kinds.items()], 20)}.")
        if dead := sum(
            s == "same" and "passed" not in histories[c].old for c, s in self.statuses.items()
        ):
            said.append(
                f"{count(dead, 'check')} failed on both versions, and so could not regress. That "
                "assumes that checks do not flake on the old version; rerun those to be sure."
            )
        if flaky := [c for c, s in self.statuses.items() if s == "flaky" and c not in unsettled]:
            said.append(f"Flaky, but seen to pass on the new version: {_some(flaky)}.")
        if self.reruns is None and (absent := sum(not h.old + h.new for h in histories.values())):
            said.append(f"Both files lack {count(absent, 'planned check')}. {SAME_PLAN}")
        if self._resumed:
            said.append(f"{count(self._resumed, 'run')} came from an earlier call, by the journal.")
        if self._only_resumed:
            said.append("If either version has changed since, name a new journal.")
        if self._unfinished:
            said.append("The job is unfinished; repeat the call to resume it.")
        if any(len(histories[check].new) == 1 for check in self.regressed):
            said.append("A failure that was not rerun may be a flake.")
        unexplained = self._no_answer and not self._faults
        if unexplained or not any("passed" in h.new for h in histories.values()):
            # More likely a wrong command than a wrong release, so show what it said.
            said += [f"For {quoted(c)}, {h.note}" for c, h in histories.items() if h.note][:1]
        return " ".join(said + self._notes)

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

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return each check as a row of CSV, with the columns id, status, old, new and note.

        Parameters
        ----------
        path : str or path, optional
            A file to write the text to.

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
                "note": h.note,
            }
            for c, h in self._histories.items()
        ]
        return written(csv_text(frame(rows)), path)


def _kind(history: History) -> str:
    """How a check was skipped, and where. If the versions differ in that, the new one speaks."""
    why = dict(history.why)
    version = "new" if "new" in why else "old"
    both = why.get("old") == why.get("new")
    return f"{why[version]} on {'both versions' if both else f'the {version} version'}"


def _some(checks: list[str]) -> str:
    return listed([shortened(check, 120) for check in checks], 4)
