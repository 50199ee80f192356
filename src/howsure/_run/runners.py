"""Any test runner in a checkout, judged by its exit code or by the report that it writes."""

import contextlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from howsure._base.arguments import BadArgument
from howsure._base.words import listed
from howsure._read.checks import Tries, dotted, outcomes
from howsure._read.reading import read
from howsure._run import commands, judge, locks, reports
from howsure._run.commands import Run
from howsure._run.judge import Outcome
from howsure._run.programs import Program, audited

CUT_SHORT = (
    "not started",
    "timed out",
    "killed",
    "interrupted",
)  # so that no report can speak for it


def run_command(
    program: Program, results: str, checks: Sequence[str], group: str
) -> dict[str, Outcome]:
    """Run the first of the checks. `results` is the report's place in the checkout."""
    assert program.checkout
    check, top = checks[0], program.checkout.path
    with audited(program) as (_, env), (top / ".git/howsure-report").open("wb", 0) as lock:
        if results:  # There is one such place, so runs take turns.
            locks.taken(lock, wait=True)
            _remove(top, results)
        words = [*program.command, check]
        with reports.asked(env, junit=not results) as report:
            run = commands.run(words, cwd=top, env=report.env, timeout=program.timeout, group=group)
            tally = report.tally(run)
        outcome = judge.of_test(run, tally)
        if results and outcome.word not in CUT_SHORT:
            outcome = _reported(run, top / results, check)
            # Some reports have only the last try.
            if outcome.word == "passed" and dotted(check) in map(dotted, tally.failures):
                outcome = Outcome("failed", "it passed only on a retry.")
    return {check: outcome}


def _remove(top: Path, results: str) -> None:
    """An earlier run's report, or a committed one, must not speak for this run."""
    path = (top / results).resolve()
    if top not in path.parents:
        raise BadArgument("results", results, "give a file or folder inside the checkout")
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(FileNotFoundError):
        path.unlink()


def _reported(run: Run, path: Path, check: str) -> Outcome:
    ending = f"The command {run.how_it_ended()}.{run.tail(3)}"
    try:
        reading = read("results", path, "tests")
        (found,) = outcomes([reading], [check])
    except ValueError as error:
        return Outcome("skipped", f"there is no report: {error} {ending}", why="not reported")
    tries = found.get(check, Tries())
    # The first try counts, or the runner's own retries would hide a check that newly flakes.
    words = {*tries.outcomes} if tries.cases > 1 else {*tries.outcomes[:1]}
    if len(words) != 1:
        why = "of mixed outcome" if words else "not reported"
        return Outcome("skipped", f"it was {why}. {ending}", why=why)
    if words == {"skipped"}:
        return Outcome("skipped", "the report says: skipped.", why="skipped")
    if words != {"passed"}:
        word: judge.Word = "timed out" if words == {"timed out"} else "failed"
        return Outcome(word, f"the report says: {word}.")
    faults = reading.remarks("fault")
    any_failed = any("failed" in each.outcomes for each in found.values())
    if faults or (judge.ending(run) != "passed" and not any_failed):
        note = f"it passed, but {listed(faults, 2) or 'its run failed'}. {ending}"
        return Outcome("skipped", note, why="in a broken run")
    return Outcome("passed")
