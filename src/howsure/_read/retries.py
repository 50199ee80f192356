"""Files that only try again the tests that failed in an earlier file."""

from howsure._read.reading import Part
from howsure._read.results import Case, Found

Place = tuple[int, int]  # a file's number, and that of a case in it


def with_retries(parts: list[Part]) -> list[Part]:
    """The files in order, with each retry's outcomes moved to the cases that they repeat.

    A retry has only tests that have just failed, and leaves out others that were run with them.
    """
    if len(parts) < 2:
        return parts
    kept: list[Part] = []
    sizes: list[int] = []
    failing: dict[object, Place] = {}
    for part in parts:
        cases = [each for each in part.found if isinstance(each, Case) and _ran(each)]
        places = [failing.get(_exactly(case), failing.get(case.id)) for case in cases]
        files = {place[0] for place in places if place}
        if all(places) and len(cases) < sum(sizes[file] for file in files):
            for case, place in zip(cases, places, strict=True):
                assert place
                first = kept[place[0]].found[place[1]]
                assert isinstance(first, Case)
                case = first._replace(outcomes=first.outcomes + case.outcomes)
                kept[place[0]].found[place[1]] = case
                _note(failing, case, place)
            found: list[Found] = [each for each in part.found if not isinstance(each, Case)]
        else:
            found = [*part.found]
            for number, each in enumerate(found):
                if isinstance(each, Case):
                    _note(failing, each, (len(kept), number))
        kept.append(part._replace(found=found))
        sizes.append(len(cases))
    return kept


def _ran(case: Case) -> bool:
    """Some runners list the tests that a retry leaves out, as skipped."""
    return case.outcomes != ("skipped",)


def _exactly(case: Case) -> tuple[str, ...]:
    """A retry may be on another machine, so a case's id alone will do where this is not found."""
    return case.id, case.suite, case.host, case.file


def _note(failing: dict[object, Place], case: Case, place: Place) -> None:
    """Keep track of the tests whose last try failed."""
    for key in _exactly(case), case.id:
        if case.outcomes[-1] in ("failed", "error"):
            failing[key] = place
        elif failing:
            failing.pop(key, None)
