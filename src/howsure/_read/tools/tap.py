"""The Test Anything Protocol, with its subtests."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from howsure._base.words import count, shortened
from howsure._read.results import Case, File, Found, Remark

TEXT = re.compile(
    r"^(?:TAP version \d+|1\.\.\d+(?: +#.*)?|(?:not )?ok 1(?: .*)?)\r?$", re.MULTILINE
)
_POINT = re.compile(r"(not )?ok(?:\s+(\d+))?(?:\s+-)?(?:\s+(.*))?$")
_PROVE = "\nFiles="
_SCRIPT = re.compile(r"(?:\[[\d:]+\] )?(\S+) \.{2,}")  # as prove names each
_DIRECTIVE = re.compile(r"(?:^|\s)#\s*(?:(skip\S*|todo\S*)|time=).*", re.IGNORECASE)
Line = tuple[int, str, str]  # its indent, its text and its block of YAML


def tests(file: File) -> Iterator[Found]:
    """prove's scripts keep their tests apart, but an inventory numbers them through the file."""
    found = _tests(file, by_script=True)
    if _PROVE not in file.text:
        yield from found
        return
    for each, listed in zip(found, _tests(file, by_script=False), strict=True):
        if isinstance(each, Case) and isinstance(listed, Case):
            each = each._replace(listed=listed.id)
        yield each


def _tests(file: File, *, by_script: bool) -> Iterator[Found]:
    """A subtest comes before its parent, indented, and its id starts with the parent's."""
    levels: dict[int, list[Case]] = defaultdict(list)  # by indent
    names: dict[int, Counter[str]] = defaultdict(Counter)
    planned, points = Counter[int](), Counter[int]()
    by_prove = _PROVE in file.text  # which adds a bare "ok" after each script
    suite, earlier = Path(file.name).name, 0  # and the tests of prove's earlier scripts
    for indent, line, about in _parents_last(_lines(file.text)):
        plan = re.fullmatch(r"1\.\.(\d+)(?:\s*#.*)?", line)
        script = _SCRIPT.fullmatch(line) if by_prove and by_script else None
        if script:
            suite, earlier = script[1], points[0]
            names.clear()
        elif plan:
            planned[indent] += int(plan[1])
        elif line.lower().startswith(("bail out!", "# looks like your test exited")):
            yield Remark("fault", f"the run ended with “{shortened(line, 100)}”")
        elif (point := _POINT.match(line)) and not (by_prove and line == "ok"):
            inner = [
                case for level in sorted(levels) if level > indent for case in levels.pop(level)
            ]
            for level in [level for level in {*points, *planned} if level > indent]:
                if level in planned and not point[1]:
                    yield from _shortfall(planned[level], points[level])
                names.pop(level, None)
                del planned[level], points[level]
            points[indent] += 1
            text, directive = point[3] or "", _DIRECTIVE.search(point[3] or "")
            name = re.sub(r"\\([\\#])", r"\1", text[: directive.start()] if directive else text)
            number = point[2]  # Tests may end in any order, and joined files start again at 1.
            if not number or (by_prove and not by_script) or f"test {number}" in names[indent]:
                number = str(points[indent] - (0 if indent else earlier))
            name = name.strip() or f"test {number}"
            names[indent][name] += 1
            if names[indent][name] > 1:
                name += f" ({names[indent][name]})"
            word = "skipped" if directive and directive[1] else "failed" if point[1] else "passed"
            levels[indent] += [case._replace(id=f"{name} > {case.id}") for case in inner]
            # Node reports a suite as a test. It counts only if it failed with no test to blame.
            blamed = word != "failed" or any("failed" in case.outcomes for case in inner)
            if not ("type: 'suite'" in about and blamed):
                time = re.search(r"duration_ms: ([\d.]+)", about)
                seconds = float(time[1]) / 1000 if time else math.nan
                levels[indent].append(Case(name, (word,), seconds, name, suite))
    top = min([*points, *planned], default=0)
    if top not in planned:
        yield Remark("fault", "the output is cut off before its plan, the line that starts “1..”")
    elif max(points, default=top) > top:
        yield Remark("fault", "the output is cut off in a subtest")
    else:
        yield from _shortfall(planned[top], points[top])
    if "\nResult: FAIL" in file.text and all("failed" not in c.outcomes for c in levels[top]):
        yield Remark("fault", "a script failed outside its tests")
    yield from levels[top]


def _shortfall(planned: int, ran: int) -> Iterator[Remark]:
    if planned != ran:
        yield Remark("fault", f"{count(planned, 'test')} were planned and {ran:,} ran")


def _parents_last(lines: Iterator[Line]) -> Iterator[Line]:
    """A buffered subtest follows its parent, in braces. Put it first, as any other is."""
    ordered: list[Line | None] = []
    latest: dict[int, int] = {}  # by indent, the place of the last test
    for indent, line, about in lines:
        if line == "}" and indent in latest:
            place = latest.pop(indent)
            parent = ordered[place]
            assert parent
            if parent[1].endswith(" {") or (indent, "{", "") in ordered[place + 1 : place + 2]:
                ordered[place] = None
                ordered.append((indent, parent[1].removesuffix(" {"), parent[2]))
            continue
        if _POINT.match(line):
            latest[indent] = len(ordered)
        ordered.append((indent, line, about))
    return filter(None, ordered)


def _lines(text: str) -> Iterator[Line]:
    """Each line's indent and text, with any block of YAML under it, whose lines are no tests."""
    block = r"(?:\n( +)---[ \t]*\n((?:(?:\3.*|[ \t]*)\n)*?)\3\.\.\.[ \t]*$)?"
    for found in re.finditer(rf"(?m)^( *+)(\S.*){block}", text.replace("\r\n", "\n")):
        yield len(found[1]), found[2].rstrip(), found[4] or ""
