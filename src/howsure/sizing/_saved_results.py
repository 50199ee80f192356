"""The verdict on checks that were run elsewhere."""

from howsure._base.words import listed, quoted
from howsure._read.checks import read_results
from howsure._read.tables import Source
from howsure.sizing._verdict import SAME_PLAN, Backtest, History
from howsure.sizing._which_checks import Plan


def conclude(old: Source, new: Source, *, plan: Plan | None = None) -> Backtest:
    """Give the verdict on checks that were run elsewhere, from two files of results.

    Parameters
    ----------
    old, new : path or open file
        Each version's results: a JUnit report, a folder of them, or a table with the columns `id`
        and `outcome`. An outcome is pass, fail, error, timeout or skip, and an empty one is a skip.
    plan : Plan, optional
        The plan that chose the checks. Without it there is no bound on the checks that were not
        run. Other checks in both files can show a regression, but are no evidence about the rest.
        The plan may call a JUnit case ``classname.name``, or by its pytest id, or by its bare name
        if only one class has it.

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
    if plan is not None and not isinstance(plan, Plan):
        raise ValueError(f"plan is {quoted(plan)}; give what sizing.plan returned.")
    planned = plan.checks if plan else []
    (before, lost), (after, uncollected) = read_results(old, planned), read_results(new, planned)
    for name, results, errors in ("old", before, lost), ("new", after, uncollected):
        if results.keys() <= {*errors}:
            raise ValueError(f"pytest could not collect {listed(errors, 4)} on the {name} version.")
        if results.keys().isdisjoint(expected := planned or [*before]) and not uncollected:
            raise ValueError(
                f"The {name} results have none of the {'planned' if plan else 'old'} checks: they "
                f"have ids like {quoted(next(iter(results)))}, not like {quoted(expected[0])}."
                + f" {SAME_PLAN}"
                * bool(plan)
            )
    others = sorted(before.keys() & after.keys() if plan else before.keys() | after.keys())
    histories = {c: History(before.get(c, []), after.get(c, [])) for c in [*planned, *others]}
    for check in {*others} - {*planned} if plan else ():
        if histories[check].status() == "not run":
            del histories[check]  # Nothing was promised of it.
    return Backtest(plan, None, histories, uncollected)
