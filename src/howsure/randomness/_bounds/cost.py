"""What a designed test costs, with an example of the fault that this buys."""

from howsure._base.answer import Answer
from howsure._base.arguments import not_negative
from howsure._base.result import Lesson, figure_of
from howsure._base.words import count, how_often, rounded
from howsure.randomness._bounds.result import Bounds
from howsure.randomness._shared.examples import shares_apart


def cost_of(test: Bounds, tolerance: float, microseconds: float) -> Lesson:
    """The draws and the time of a test that was designed for this tolerance."""
    time = rounded(test.draws * float(not_negative("microseconds", microseconds)) / 1000)
    draws = count(test.draws, "draw")
    gives, *chances = _fault(test, tolerance)
    wrong, right = shares_apart(*chances)
    title = f"Telling {wrong} from {right} takes {draws}"
    return Lesson(
        Answer(
            f"Catching a function that {gives} in {wrong} of its draws, not {right}, takes "
            f"{draws}, or about {time} ms.",
            f"The test {test._flakes()}, and passes one with any chance that far off "
            f"{how_often(test._miss, bound=True)}.",
        ),
        test.to_frame,
        lambda: figure_of(test, **test._drawn() | {"title": title}),
    )


def _fault(test: Bounds, tolerance: float) -> tuple[str, float, float]:
    """The outcome that is hardest to pin down, a chance just that far off, and its right one."""
    gives, example = test._spot(test._miss).widest()
    for wrong in example.right + tolerance, example.right - tolerance:
        if 0 <= wrong <= 1:
            return gives, wrong, example.right
    return "gives an impossible outcome", tolerance, 0
