"""JUnit's XML, as test runners of every language write it."""

import io
import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from howsure._base.arguments import parse_number
from howsure._base.words import quoted
from howsure._read import tables
from howsure._read.results import Case, File, Found, Remark

MAX_DEPTH = 100
SUITES = "testsuites", "testsuite"
# GoogleTest and CTest may mark a test in no other way than by its status.
STATUSES = {
    **dict.fromkeys(["notrun", "disabled", "skipped"], "skipped"),
    **dict.fromkeys(["fail", "failed", "failure", "error"], "failed"),
}
RETRIES = "flakyFailure", "flakyError", "rerunFailure", "rerunError"  # Surefire's failed tries


def tests(file: File) -> Iterator[Found]:
    cases: list[Case] = []
    failures = [0]  # in each suite that is open
    for element, suites in _walk(file):
        failures += [0] * (len(suites) + 1 - len(failures))
        if element.tag in SUITES:
            seen = failures.pop() if len(failures) > len(suites) + 1 else 0
            said = any(element.get(key, "0").strip("0 ") for key in ("failures", "errors"))
            if said and not seen:
                yield Remark(
                    "fault", f"the suite {quoted(element.get('name', ''))} failed outside its tests"
                )
            failures[-1] += seen or said
            continue
        if len(cases) == tables.MAX_ROWS:
            raise ValueError(f"{file.name} has more than {len(cases):,} cases, which is the limit.")
        if "name" not in element.attrib and not len(element):
            yield Remark("fault", "the run was interrupted")  # pytest leaves an empty case.
            continue
        case = _case(element, " > ".join(suites[1:] or suites))
        failures[-1] += any(child.tag in ("failure", "error", *RETRIES) for child in element)
        failures[-1] += "failed" in case.outcomes
        if any(child.get("message") == "collection failure" for child in element):
            yield Remark("fault", f"pytest could not collect {case.id}")
        last = cases[-1] if cases and suites[0].startswith("pytest") else None
        if last and last.id == case.id and last.outcomes[-1] == "passed":
            # pytest-rerunfailures writes each failed try as a case with no result.
            case = case._replace(outcomes=(*cases.pop().outcomes[:-1], "failed", *case.outcomes))
        cases.append(case)
    yield from cases


def _case(element: Element, suite: str) -> Case:
    group, own = (
        " ".join(element.get(key, "").splitlines()).strip() for key in ("classname", "name")
    )
    own, seconds = own or "(no name)", math.nan
    if spent := element.get("time", "").strip():
        point = parse_number(spent)
        value = parse_number(spent, ",") if point is None else point
        if value is not None and 0 <= value < 1e12:  # A bad time must not cost the outcome.
            seconds = float(value)
    tags = [child.tag for child in element]
    word = "skipped" if "skipped" in tags else STATUSES.get(element.get("status", ""), "passed")
    if not any(child.get("type") == "todo" for child in element):  # Node expects these to fail.
        word = "error" if "error" in tags else "failed" if "failure" in tags else word
    outcomes = (*["failed"] * sum(tag in RETRIES for tag in tags), word)
    return Case(f"{group}.{own}" if group else own, outcomes, seconds, own, suite)


def _walk(file: File) -> Iterator[tuple[Element, list[str]]]:
    """Each case and each suite as it ends, with the names of the suites around it."""
    name, depth, suites = file.name, 0, list[str]()
    error = ValueError if "<testsuite" in file.text else tables.NoResults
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
                suites.append(element.get("name", ""))
            elif element.tag in (*SUITES, "testcase") and event == "end":
                del suites[len(suites) - (element.tag in SUITES) :]
                yield element, suites
                element.clear()
    except DefusedXmlException:
        raise error(f"{name} declares XML entities, which can unpack without limit.") from None
    except ElementTree.ParseError as cause:
        raise error(f"Cannot read {name} as a JUnit report: {cause}.") from None
