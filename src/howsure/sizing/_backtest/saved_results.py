"""The verdict on checks that were run elsewhere."""

from howsure._base.arguments import BadArgument
from howsure._base.words import listed, quoted
from howsure._read.checks import Tries, outcomes
from howsure._read.checks import read_junit as read_junit
from howsure._read.reading import Reading, Sources, account, read, shared
from howsure._read.tables import Source
from howsure.sizing._backtest.plans import Plan, reopened
from howsure.sizing._backtest.result import SAME_PLAN, Backtest
from howsure.sizing._backtest.statuses import History

TELLING_TIMES = 5  # So many different durations do not come again in another run.


def conclude(old: Sources, new: Sources, *, plan: Plan | Source | None = None) -> Backtest:
    """Give the verdict on checks that were run elsewhere, from their results.

    Parameters
    ----------
    old, new : path, open file, or a list of them
        Each version's results: JUnit XML, TAP, the output of ``go test -json``, or a table with the
        columns `id` and `outcome`. An outcome is pass, fail, error, timeout or skip, and an empty
        one is a skip. A folder is searched to any depth, and a path may be a pattern.
    plan : Plan, path or open file, optional
        The plan that chose the checks, or the file that its ``to_csv`` wrote. Without it there is
        no bound on the checks that were not run. Other checks in both files can show a regression,
        but are no evidence about the rest. The plan may call a JUnit case ``classname.name``, or by
        its pytest id, or by its bare name if only one class has it.

    Returns
    -------
    Backtest
        The verdict, as `backtest` gives it. Nothing can be rerun here, so a new failure that the
        results give reason to take for a flake is "undecided", which leaves no answer.

    Examples
    --------
    >>> from howsure import sizing
    >>> from io import StringIO
    >>> old = StringIO("id,outcome\\nlogin,pass\\nsearch,pass")
    >>> new = StringIO("id,outcome\\nlogin,pass\\nsearch,fail")
    >>> sizing.conclude(old, new).regressed
    ['search']
    """
    plan = reopened(plan)
    if plan is not None and not isinstance(plan, Plan):
        raise BadArgument("plan", plan, "give what sizing.plan returned, or its file")
    planned = plan.checks if plan else []
    sides = {"old": read("old", old, "tests"), "new": read("new", new, "tests")}
    before, after = outcomes([*sides.values()], planned)
    broken = {
        name: [f"{fault} on the {name} version" for fault in side.remarks("fault")]
        for name, side in sides.items()
    }
    expected = planned or [*before]
    for name, results in ("old", before), ("new", after):
        unrelated = results.keys().isdisjoint(expected)
        any_passed = any("passed" in tries.outcomes for tries in results.values())
        if broken[name] and (unrelated or not any_passed):
            raise ValueError(f"There is nothing to compare: {listed(broken[name], 4)}.")
        if unrelated:
            message = (
                f"The {name} results have none of the {'planned' if plan else 'old'} checks: "
                f"they have ids like {quoted(next(iter(results)))}, not like {quoted(expected[0])}."
            )
            raise ValueError(f"{message} {SAME_PLAN}" if plan else message)
    others = sorted(before.keys() & after.keys() if plan else before.keys() | after.keys())
    folders = [{path.parent.name for path in side.paths} for side in sides.values()]
    histories = {
        c: _history(before.get(c, Tries()), after.get(c, Tries()), folders[1] < folders[0])
        for c in [*planned, *others]
    }
    for check in {*others} - {*planned} if plan else ():
        if histories[check].pattern() == "not run":
            del histories[check]  # Nothing was promised of it.
    notes, faults = [], []
    overlap = shared(*sides.values())
    if broken["new"]:
        faults.append("the new run broke outside its tests")
    if overlap:
        faults.append("a file is on both sides")
    if _one_run(*sides.values()):
        faults.append("both sides are the same results, so no change was tested")
    else:
        notes.append(account(*sides.values()))
        if _same_bytes(*sides.values()):  # With no times in them, two runs can be.
            notes.append("Both sides are the same byte for byte; make sure that they are two runs.")
    collide = [check for check in histories if _collide(before.get(check), after.get(check))]
    if collide:
        notes.append(
            f"Several cases in one report are called {listed([*map(quoted, collide)], 2)}, and "
            "nothing tells them apart. If they are different tests, give each a name of its own."
        )
    if broken["old"]:  # That hides nothing: a check that it lacks must pass on the new version.
        notes.append("The old run broke outside its tests.")
    quotes = [*broken["new"][:3], *overlap, *broken["old"][:3]]
    verbatim = [f"Note that {fault}." for fault in quotes]
    return Backtest(plan, None, histories, faults, _saved=True, _notes=notes, _verbatim=verbatim)


def _one_run(old: Reading, new: Reading) -> bool:
    """Whether both sides are the same files, or copies. Two runs can have the same outcomes."""
    if old.identities == new.identities:
        return True
    times = _times(old)
    if _same_bytes(old, new):
        stamped = any("timestamp=" in str(part.source.content()) for part in old.parts)
        return bool(times) or stamped
    telling = len({seconds for _, seconds in times}) >= TELLING_TIMES
    return telling and times == _times(new) and _outcomes(old) == _outcomes(new)


def _same_bytes(old: Reading, new: Reading) -> bool:
    if _outcomes(old) != _outcomes(new):  # That is quicker to see.
        return False
    before, after = ({part.source.content() for part in side.parts} for side in (old, new))
    return before == after


def _times(side: Reading) -> set[tuple[str, float]]:
    return {(case.id, case.seconds) for case in side.cases if case.seconds > 0}


def _outcomes(side: Reading) -> list[tuple[str, ...]]:
    return [case.outcomes for case in side.cases]


def _collide(old: Tries | None, new: Tries | None) -> bool:
    """Whether cases share an id, and which of them is which could decide if one got worse."""
    if not old or not new or not (old.collide or new.collide):
        return False
    after = set(new.outcomes)
    if "passed" not in old.outcomes or len(after) == 1:
        return False
    return bool(after - {"passed", "skipped"}) or _skips_more(old, new)


def _skips_more(old: Tries, new: Tries) -> bool:
    before, after = (tries.outcomes.count("skipped") for tries in (old, new))
    return after * len(old.outcomes) > before * len(new.outcomes)


def _history(old: Tries, new: Tries, folder_lost: bool) -> History:
    """If fewer cases have this id than before, in one file or as a folder went, one was not run."""
    fewer = new.in_a_file < old.in_a_file or (folder_lost and new.cases < old.cases)
    gone = ["skipped"] if new.cases and fewer else []
    before = old.outcomes
    if old.in_a_file > 1 and "passed" in before and _skips_more(old, new):
        before = [word for word in before if word != "skipped"]  # It would excuse the new skips.
    return History(before, new.outcomes + gone, several=new.cases > 1)
