"""Helpers for the lessons: fold an answer away, compare two methods, and check an exercise.

The exercises' answers are at the end of this file.
"""

import html
from numbers import Real
from pathlib import Path

from IPython.display import display


class Reply(str):
    """Text that a cell shows without quotes."""

    __repr__ = str.__str__


def folded(answer: object) -> None:
    """Show an answer only when the reader asks for it."""
    text = str(answer)
    body = f'<pre style="white-space:pre-wrap">{html.escape(text)}</pre>'
    page = f"<details><summary>Show the result</summary>{body}</details>"
    display({"text/html": page, "text/plain": text}, raw=True)


def framed(page: Path) -> None:
    """Show a report inside the notebook."""
    source = html.escape(page.read_text())
    size = "width:100%;height:40em;border:1px solid #ccc"
    frame = f'<iframe title="The report" sandbox srcdoc="{source}" style="{size}"></iframe>'
    display({"text/html": frame, "text/plain": page.name}, raw=True)


def agree(by_hand: object, package: object, within: float = 0) -> Reply:
    """Say that two answers agree, or raise an error. Numbers may differ by `within`."""
    number = isinstance(by_hand, Real)
    if not (abs(by_hand - package) <= within if number else by_hand == package):
        raise AssertionError(f"They differ: {by_hand} by hand, and {package} from the package.")
    if number:
        return Reply(f"They agree: {by_hand:.4g} by hand, and {package:.4g} from the package.")
    shown = f"the same {len(by_hand)}" if isinstance(by_hand, set) else by_hand
    return Reply(f"They agree: both give {shown}.")


def check(exercise: str, answer: object) -> Reply:
    """Say whether the answer to an exercise is right, with a nudge if it is not."""
    right, hint = ANSWERS[exercise]
    if answer is ... or (isinstance(answer, tuple | list) and any(x is ... for x in answer)):
        return Reply("Put your answer in place of the dots, and run this cell again.")
    nudge = _nudge(answer, right)
    return Reply(f"Not yet: {nudge}. {hint}" if nudge else "Right!")


def _nudge(answer: object, right: object) -> str:
    """What is wrong with an answer, if anything. A range is given as a slice."""
    if isinstance(right, tuple):
        if not isinstance(answer, tuple | list) or len(answer) != len(right):
            return "give two answers, with a comma between them"
        nudges = zip(("first", "second"), map(_nudge, answer, right), strict=True)
        return " and ".join(f"for the {place}, {nudge}" for place, nudge in nudges if nudge)
    if isinstance(right, str):
        return "" if str(answer).strip().lower() == right else "try another answer"
    if not isinstance(answer, Real) or answer != answer:
        return "give a number"
    low, high = (right.start, right.stop) if isinstance(right, slice) else (right, right)
    if answer > 1 > high:
        return "give a number below 1, such as 0.25 for 25%"
    return "that is too low" if answer < low else "that is too high" if answer > high else ""


def _near(chance: float, within: float = 0.01) -> slice:
    return slice(chance - within, chance + within)


ANSWERS = {  # an exercise: its answer, and a hint
    "red build": (_near(0.394), "The build is green only if every test passes."),
    "lowest line": (11, "Drag the first figure's line, and watch the false alarms."),
    "smallest bug": (39, "Try missed, with a sample of 150 and bugs of several sizes."),
    "fewer misses": (410, "Try missed, with 20 broken and samples of several sizes."),
    "one step type": ((11, 28), "Treat the step type's users as an inventory of their own."),
    "skipped checks": (53, "Could a check be skipped because it is broken?"),
    "bent coin": ((_near(0.035, 0.005), _near(0.538)), "Try randomness.margin_bounds."),
    "one in a million": (2400, "Try each number of draws, and look at both rates."),
    "every face": (_near(0.152, 0.025), "Give the test to randomness.rate_tests."),
    "shuffle": (_near(5 / 27, 0.005), "Give the shuffle to randomness.exact_distribution."),
    "no noise": (34, "Each pair can at most double the evidence."),
    "daily alarms": (250, "How many games are played in a day?"),
    "one flake": (499, "Which build does the search try first, after the ends?"),
    "ten runs": (257, "Count the halvings, and remember the good end."),
    "steady flake": ("none", "Run bisection.bisect_noisy, and look at its .culprit."),
    "lucky passes": (5, "What does each pass do to the odds between the two?"),
    "thirteen runs": (13, "The chances of several mistakes at most add up."),
    "plain sample": (_near(0.166), "A miss is the opposite of a detection."),
    "slow builds": (("inconclusive", "regression"), "Look at each scan's .outcome."),
    "hidden step": ((_near(0.02), _near(0.11)), "Look at each scan's .visible."),
    "long streak": ((1900, 513), "Try sizing.green_runs."),
    "known rate": (slice(2990, 3000), "sizing.green_runs also takes a rate."),
    "two coins": (("no answer", "failed"), "Look at the .outcome of randomness.compare."),
    "odd and even": (("failed", "passed"), "Does one side often give what the other never does?"),
}
