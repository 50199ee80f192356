"""The outcomes of checks, each under an id that is its alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pandas as pd

from howsure._base.vocabulary import OUTCOME_WORDS
from howsure._base.words import listed
from howsure._read.reading import Reading, read, uncollected
from howsure._read.results import Case
from howsure._read.tables import Source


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


def frame_of(reading: Reading) -> pd.DataFrame:
    """A row for each case."""
    id_of = _ids([reading])
    rows = [(id_of(case), case.outcomes[-1], case.seconds) for case in reading.cases]
    return pd.DataFrame(rows).set_axis(["id", "outcome", "seconds"], axis=1)


@dataclass(slots=True)
class Tries:
    """Every outcome under one id on one side, and how many cases had that id."""

    outcomes: list[str] = field(default_factory=list)
    cases: int = 0
    in_a_file: int = 0  # at most


@uncollected()
def outcomes(sides: list[Reading], planned: Iterable[str]) -> list[dict[str, Tries]]:
    """Each side's checks. A plan may call a case by its pytest id, or by its bare name."""
    id_of, wanted = _ids(sides), set(planned)
    spelt = {dotted(check): check for check in sorted(wanted)}
    owners = Counter(name for name, _ in {(c.name, id_of(c)) for side in sides for c in side.cases})

    def check_of(case: Case) -> str:
        check = id_of(case)
        if check in wanted or not wanted:
            return check
        if case.id in wanted:  # The plan does not tell the suites apart.
            return case.id
        return spelt.get(
            check, case.name if case.name in wanted and owners[case.name] == 1 else check
        )

    found: list[dict[str, Tries]] = [defaultdict(Tries) for _ in sides]
    for checks, side in zip(found, sides, strict=True):
        for part in side.parts:
            here = Counter[str]()
            for case in (each for each in part.found if isinstance(each, Case)):
                check = check_of(case)
                tries = checks[check]
                here[check] += 1
                tries.outcomes += [OUTCOME_WORDS[word.replace(" ", "")] for word in case.outcomes]
                tries.cases, tries.in_a_file = tries.cases + 1, max(tries.in_a_file, here[check])
    return [dict(checks) for checks in found]


def _ids(sides: list[Reading]) -> Callable[[Case], str]:
    """What to call a case. If any side has its id in two suites, the suite comes first."""
    shared: set[str] = set()
    for side in sides:
        if not side.cases:
            message = f"{side.parts[0].name} has no test cases"
            why = listed(side.remarks("fault"), 3)
            raise ValueError(f"{message}: {why}." if why else f"{message}.")
        first = {case.id: case.suite for case in side.cases}
        shared.update(case.id for case in side.cases if case.suite != first[case.id])
    return lambda case: f"{case.suite} > {case.id}" if case.id in shared and case.suite else case.id


def dotted(check: str) -> str:
    """A pytest or Maven id, as their JUnit reports spell it.

    >>> dotted("tests/test_a.py::Suite::test_b[x/y]")
    'tests.test_a.Suite.test_b[x/y]'
    """
    path, bracket, parameters = check.partition("[")
    return re.sub(r"\.py::|::|[/#]", ".", path) + bracket + parameters
