"""The test cases of a JUnit report."""

import io
import math
from collections.abc import Iterator

from defusedxml import DefusedXmlException, ElementTree
from junitparser import Attr, Error, Failure, Skipped, TestCase

from howsure._base.arguments import parse_number
from howsure._base.words import quoted
from howsure._read import tables

MAX_DEPTH = 100
NOT_RUN = {"notrun", "disabled", "skipped"}


class Case(TestCase):
    status = Attr()  # GoogleTest and CTest may mark a disabled test in no other way.
    time = Attr()  # As text: junitparser's own reads 0,5 as 5.


def cases(name: str, text: str) -> Iterator[tuple[str, str, float, str, bool]]:
    """Each case's id, outcome, seconds, bare name, and whether it is a pytest collection error."""
    for number, case in enumerate(_walk(name, text), 1):
        if number > tables.MAX_ROWS:
            raise ValueError(f"{name} has more than {tables.MAX_ROWS:,} cases, which is the limit.")
        group, own = (
            " ".join((part or "").splitlines()).strip() for part in (case.classname, case.name)
        )
        if not own:
            raise ValueError(f"{name}, test case {number}: it has no name; give it one.")
        seconds = math.nan
        if spent := (case.time or "").strip():
            point = parse_number(spent)
            value = parse_number(spent, ",") if point is None else point
            if value is not None and 0 <= value < 1e12:  # A bad time must not cost the outcome.
                seconds = float(value)
        kinds = {type(result) for result in case.result}
        outcome = "error" if Error in kinds else "failed" if Failure in kinds else "passed"
        if outcome == "passed" and (Skipped in kinds or case.status in NOT_RUN):
            outcome = "skipped"
        lost = outcome == "error" and any(r.message == "collection failure" for r in case.result)
        yield f"{group}.{own}" if group else own, outcome, seconds, own, lost


def _walk(name: str, text: str) -> Iterator[Case]:
    """Every testcase element, at any depth: Node puts some outside every suite."""
    depth = 0
    try:
        for event, element in ElementTree.iterparse(io.StringIO(text.lstrip()), ("start", "end")):
            element.tag = element.tag.rpartition("}")[2]  # without its namespace
            if depth == 0 and element.tag not in ("testsuites", "testsuite"):
                raise ValueError(
                    f"{name} is not a JUnit report: its root is {quoted(element.tag)}."
                )
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise ValueError(
                    f"{name} is nested more than {MAX_DEPTH} deep, which is the limit."
                )
            if event == "end" and element.tag == "testcase":
                yield Case.fromelem(element)  # type: ignore[no-untyped-call]
                element.clear()
    except DefusedXmlException:
        raise ValueError(f"{name} declares XML entities, which can unpack without limit.") from None
    except ElementTree.ParseError as error:
        raise ValueError(f"Cannot read {name} as a JUnit report: {error}.") from None
