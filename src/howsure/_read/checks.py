"""The outcomes of checks, each under an id that is its alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pandas as pd

from howsure._base.vocabulary import OUTCOME_WORDS
from howsure._base.words import listed
from howsure._read.grids import cleaned
from howsure._read.reading import Reading, read, uncollected
from howsure._read.results import Case
from howsure._read.retries import with_retries
from howsure._read.tables import Source

PLAYWRIGHTS_SUITES = ".ts", ".js", ".tsx", ".jsx", ".mts", ".mjs", ".cts", ".cjs"  # are files


def read_junit(path: Source) -> pd.DataFrame:
    """Read the test cases of a JUnit report, or of a folder of them.

    Parameters
    ----------
    path : path or open file
        The report, or a folder that holds reports at any depth. TAP and the output of
        ``go test -json`` work too.

    Returns
    -------
    DataFrame
        A row for each test case. The columns are `id` (``classname.name``, which may repeat),
        `outcome` (passed, failed, error or skipped; after any reruns) and `seconds`.

    Examples
    --------
    >>> from howsure import sizing
    >>> from io import StringIO
    >>> xml = '<testsuite><testcase classname="shop" name="login" time="1.5"/></testsuite>'
    >>> sizing.read_junit(StringIO(xml))
               id outcome  seconds
    0  shop.login  passed      1.5
    """
    return frame_of(read("path", path, "tests"))


def frame_of(reading: Reading, *, inventory: bool = False) -> pd.DataFrame:
    """A row for each case. An inventory's ids, which decide the plan, name no browser."""
    id_of = _ids([reading], projects([] if inventory else [reading]))
    rows = [
        (case.listed if inventory and case.listed else id_of(case), case.outcomes[-1], case.seconds)
        for case in reading.cases
    ]
    return pd.DataFrame(rows).set_axis(["id", "outcome", "seconds"], axis=1)


@dataclass(slots=True)
class Tries:
    """Every outcome under one id on one side, and how many cases had that id."""

    outcomes: list[str] = field(default_factory=list)
    cases: int = 0
    in_a_file: int = 0  # at most
    collide: bool = False  # whether nothing tells two of those in one file apart


@uncollected()
def outcomes(sides: list[Reading], planned: Iterable[str]) -> list[dict[str, Tries]]:
    """Each side's checks. A plan may call a case by its pytest id, or by its bare name."""
    sides = [Reading(with_retries(side.parts)) for side in sides]
    project_of = projects(sides)
    id_of, wanted = _ids(sides, project_of), set(planned)
    spelt = {dotted(cleaned(check)): check for check in sorted(wanted)}
    owners = Counter(name for name, _ in {(c.name, id_of(c)) for side in sides for c in side.cases})

    def check_of(case: Case) -> str:
        check = id_of(case)
        if case.listed in wanted:
            return case.listed
        if check in wanted or not wanted or case.listed:
            return check
        for shorter in f"{case.suite} > {case.id}", case.id:  # The plan tells fewer apart.
            if shorter in wanted:
                return shorter
        return spelt.get(
            cleaned(check), case.name if case.name in wanted and owners[case.name] == 1 else check
        )

    found: list[dict[str, Tries]] = [defaultdict(Tries) for _ in sides]
    for checks, side in zip(found, sides, strict=True):
        for part in side.parts:
            here, seen = Counter[str](), set[str]()
            for case in (each for each in part.found if isinstance(each, Case)):
                planned, own = check_of(case), id_of(case)
                words = [OUTCOME_WORDS[word.replace(" ", "")] for word in case.outcomes]
                # A plan's one id may stand for several browsers, and each can show a regression.
                for check in {planned, own} if planned != own and project_of(case) else [planned]:
                    tries = checks[check]
                    here[check] += 1
                    tries.outcomes += words
                    tries.cases += 1
                    tries.in_a_file = max(tries.in_a_file, here[check])
                    tries.collide |= own in seen
                seen.add(own)
    return [dict(checks) for checks in found]


def _ids(sides: list[Reading], project_of: Callable[[Case], str]) -> Callable[[Case], str]:
    """What to call a case. If any side has its id in two suites, the suite comes first."""
    shared: set[str] = set()
    for side in sides:
        if not side.cases:
            message = f"{side.parts[0].name} has no test cases"
            why = listed(side.remarks("fault"), 3)
            raise ValueError(f"{message}: {why}." if why else f"{message}.")
        first = {case.id: case.suite for case in side.cases}
        shared.update(case.id for case in side.cases if case.suite != first[case.id])

    def id_of(case: Case) -> str:
        suite = case.suite if case.id in shared else ""
        return " > ".join(filter(None, [project_of(case), suite, case.id]))

    return id_of


def projects(sides: list[Reading]) -> Callable[[Case], str]:
    """A case's host and file, where they tell it from another with its id and suite."""
    by_host, by_file = _told_apart(sides, "host"), _told_apart(sides, "file")

    def project_of(case: Case) -> str:
        key = case.suite, case.id
        labels = [case.host if key in by_host else "", case.file if key in by_file else ""]
        return " > ".join(filter(None, labels))

    return project_of


def _told_apart(sides: list[Reading], label: str) -> set[tuple[str, str]]:
    """The suites and ids that stand for several tests, one for each value of a label.

    Such values come together in one report, and come again in the other runs, as the names of
    machines do not. Playwright's browsers may also have a report each.
    """
    if all(len({getattr(case, label) for case in side.cases}) < 2 for side in sides):
        return set()
    values: dict[tuple[str, str], list[set[str]]] = defaultdict(list)  # on each side
    together = Counter[tuple[str, str]]()  # the sides on which it has several
    for side in sides:
        seen: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
        for number, part in enumerate(side.parts):
            for case in (each for each in part.found if isinstance(each, Case)):
                seen[case.suite, case.id].append((number, getattr(case, label)))
        for key, places in seen.items():
            own, reports = {value for _, value in places}, {number for number, _ in places}
            values[key].append(own)
            each_once = len(own) == len(places) and key[0].endswith(PLAYWRIGHTS_SUITES)
            if len({*places}) > len(reports) or (len(own) > 1 and each_once and len(sides) > 1):
                together[key] += 1
    return {
        key
        for key, times in together.items()
        if 2 * times >= len(values[key]) and set.union(*values[key]) in values[key]
    }


def dotted(check: str) -> str:
    """A pytest or Maven id, as their JUnit reports spell it.

    >>> dotted("tests/test_a.py::Suite::test_b[x/y]")
    'tests.test_a.Suite.test_b[x/y]'
    """
    path, bracket, parameters = check.partition("[")
    return re.sub(r"\.py::|::|[/#]", ".", path) + bracket + parameters
