"""JUnit's XML, as test runners of every language write it."""

import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from howsure._base.arguments import parse_number
from howsure._base.words import quoted
from howsure._read import tables
from howsure._read.results import Case, File, Found, Remark

MAX_DEPTH = 100
SUITES = "testsuites", "testsuite"
# GoogleTest and CTest may mark a test in no other way than by its status or result.
STATUSES = {
    **dict.fromkeys(
        ["notrun", "disabled", "skipped", "ignored", "pending", "undefined"], "skipped"
    ),
    **dict.fromkeys(["fail", "failed", "failure", "error", "timeout", "timedout"], "failed"),
}
FAILURES = {"failure", "error"}
FLAKY = {"flakyFailure", "flakyError"}  # the failed tries of a test that then passed
RERUN = {"rerunFailure", "rerunError"}  # the further tries of one that never did
PYTESTS_ATTRIBUTES = ["name", "errors", "failures", "skipped", "tests", "time"]  # in this order


def tests(file: File) -> Iterator[Found]:
    cases: list[Case] = []
    suite_start = 0  # the first case that came after the end of any suite
    failed: set[int] = set()  # the depths of the open suites in which something has failed
    for element, suites in _walk(file):
        tags = {child.tag for child in element}
        if element.tag in SUITES:
            if _counts_failures(element) or tags & FAILURES:
                if len(suites) + 1 not in failed:
                    name = quoted(element.get("name") or file.name)
                    yield Remark("fault", f"the suite {name} failed outside its tests")
                failed.update(range(len(suites) + 1))
            failed.discard(len(suites) + 1)
            cases[suite_start:] = _with_reruns(cases[suite_start:], [*suites, element])
            suite_start = len(cases)
        elif "name" not in element.attrib and not tags:
            yield Remark("fault", "the run was interrupted")  # pytest leaves an empty case.
        elif len(cases) == tables.MAX_ROWS:
            raise ValueError(f"{file.name} has more than {len(cases):,} cases, which is the limit.")
        else:
            case = _case(element, suites)
            cases.append(case)
            if tags & FAILURES or "failed" in case.outcomes:
                failed.update(range(len(suites) + 1))
            if any(child.get("message") == "collection failure" for child in element):
                yield Remark("fault", f"pytest could not collect {case.id}")
    yield from cases


def _counts_failures(suite: Element) -> bool:
    return any(suite.get(key, "0").strip("0. ") for key in ("failures", "errors"))


def _with_reruns(cases: list[Case], suites: list[Element]) -> list[Case]:
    """pytest-rerunfailures writes each failed try as a case with no result.

    The last try comes later, though under xdist not next. The suite's count leaves the others out.
    """
    suite = suites[-1]
    named = any(each.get("name", "").startswith("pytest") for each in suites)
    if not (named or [*suite.attrib][: len(PYTESTS_ATTRIBUTES)] == PYTESTS_ATTRIBUTES):
        return cases
    left = Counter(case.id for case in cases)
    if min(left.values(), default=0) > 1 and suite.get("tests") == str(len(cases)):
        return cases  # Every test was run several times, as by --dist=each.
    merged, tries = [], Counter[str]()
    for case in cases:
        left[case.id] -= 1
        if left[case.id] and case.outcomes == ("passed",):
            tries[case.id] += 1
        else:
            merged.append(
                case._replace(outcomes=("failed",) * tries.pop(case.id, 0) + case.outcomes)
            )
    return merged


def _case(element: Element, suites: list[Element]) -> Case:
    group, own = (
        " ".join(element.get(key, "").splitlines()).strip() for key in ("classname", "name")
    )
    own, seconds = own or "(no name)", math.nan
    spent = element.get("time", "").strip()
    if spent:
        point = parse_number(spent)
        value = parse_number(spent, ",") if point is None else point
        if value is not None and 0 <= value < 1e12:  # A bad time must not cost the outcome.
            seconds = float(value)
    suite = " > ".join(each.get("name", "") for each in suites[1:] or suites)
    host, file = suites[-1].get("hostname", ""), element.get("file", suites[-1].get("file", ""))
    id = f"{group}.{own}" if group else own
    return Case(id, _outcomes(element), seconds, own, suite, host, file)


def _outcomes(case: Element) -> tuple[str, ...]:
    """Each try's outcome. nextest and Flank write a failure even if the last try passed."""
    tags = [child.tag for child in case]
    retries = [tag for tag in tags if tag in FLAKY or tag in RERUN]
    if retries and RERUN.isdisjoint(retries):
        return (*["failed"] * len(retries), "passed")
    if case.get("flaky") == "true":
        return (*["failed"] * max(1, tags.count("failure")), "passed")
    skipped = "skipped" in tags or case.get("result") == "skipped"
    status = "skipped" if skipped else case.get("status", "").lower()
    word = STATUSES.get(status, "passed")
    if not any(child.get("type") == "todo" for child in case):  # Node expects these to fail.
        word = "error" if "error" in tags else "failed" if "failure" in tags else word
    return (*["failed"] * len(retries), word)


def _walk(file: File) -> Iterator[tuple[Element, list[Element]]]:
    """Each case and each suite as it ends, with the suites around it."""
    name, depth, suites = file.name, 0, list[Element]()
    # Other XML is no concern, however bad. One with no element may be a report that was cut off.
    other = "<testsuite" not in file.text and re.search(r"<\w[^<]*>", file.text)
    error = tables.NoResults if other else ValueError
    try:
        for event, element in ElementTree.iterparse(
            io.StringIO(file.text.lstrip()), ("start", "end")
        ):
            element.tag = element.tag.rpartition("}")[2]  # without its namespace
            if depth == 0 and element.tag not in SUITES:
                root = quoted(element.tag)
                raise tables.NoResults(f"{name} is not a JUnit report: its root is {root}.")
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise error(f"{name} is nested more than {MAX_DEPTH} deep, which is the limit.")
            if element.tag in SUITES and event == "start":
                suites.append(element)
            elif element.tag in (*SUITES, "testcase") and event == "end":
                del suites[len(suites) - (element.tag in SUITES) :]
                yield element, suites
                element.clear()
    except DefusedXmlException:
        raise error(f"{name} declares XML entities, which can unpack without limit.") from None
    except ElementTree.ParseError as cause:
        raise error(f"Cannot read {name} as a JUnit report: {cause}.") from None
