"""The verdict on checks that were run elsewhere."""

from howsure._base.words import listed, quoted
from howsure._read.checks import Tries, outcomes
from howsure._read.reading import Sources, account, read, shared
from howsure._read.tables import Source
from howsure.sizing._verdict import SAME_PLAN, Backtest, History
from howsure.sizing._which_checks import Plan, reopened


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
        The verdict, as `backtest` gives it.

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
        raise ValueError(f"plan is {quoted(plan)}; give what sizing.plan returned, or its file.")
    planned = plan.checks if plan else []
    sides = {"old": read("old", old, "tests"), "new": read("new", new, "tests")}
    before, after = outcomes([*sides.values()], planned)
    broken = {
        name: [f"{fault} on the {name} version" for fault in side.remarks("fault")]
        for name, side in sides.items()
    }
    for name, results in ("old", before), ("new", after):
        if results.keys().isdisjoint(expected := planned or [*before]) or (
            broken[name] and not any("passed" in tries.outcomes for tries in results.values())
        ):
            raise ValueError(
                f"There is nothing to compare: {listed(broken[name], 4)}."
                if broken[name]
                else f"The {name} results have none of the {'planned' if plan else 'old'} checks: "
                f"they have ids like {quoted(next(iter(results)))}, not like {quoted(expected[0])}."
                + f" {SAME_PLAN}"
                * bool(plan)
            )
    others = sorted(before.keys() & after.keys() if plan else before.keys() | after.keys())
    folders = [{path.parent.name for path in side.paths} for side in sides.values()]
    histories = {
        c: _history(before.get(c, Tries()), after.get(c, Tries()), folders[1] < folders[0])
        for c in [*planned, *others]
    }
    for check in {*others} - {*planned} if plan else ():
        if histories[check].status() == "not run":
            del histories[check]  # Nothing was promised of it.
    # A broken old run hides nothing: a check that it lacks must pass on the new version.
    notes = [account(*sides.values()), *(f"Note that {fault}." for fault in broken["old"][:3])]
    faults = broken["new"] + shared(*sides.values())
    return Backtest(plan, None, histories, faults, _notes=[*filter(None, notes)])


def _history(old: Tries, new: Tries, folder_lost: bool) -> History:
    """If fewer cases have this id than before, in one file or as a folder went, one was not run."""
    fewer = new.in_a_file < old.in_a_file or (folder_lost and new.cases < old.cases)
    gone = ["skipped"] * bool(new.cases and fewer)
    return History(old.outcomes, new.outcomes + gone, several=new.cases > 1)
