"""An exact distribution, and the test that holds a function to it."""

import random
from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any

from howsure._base.arguments import BadArgument
from howsure.randomness._shared.source import in_rows, literal, one_draw

SAMPLE = (
    "Test it by sampling: with assert_distribution, or with the bounds that "
    "design(reference).as_test(call) writes."
)


class ExactDistribution(dict[Hashable, Fraction]):
    """A dict of each outcome's exact chance, as `exact_distribution` returns it.

    Attributes
    ----------
    unexplored : Fraction
        The chance that a retry loop left over, and otherwise 0.
    """

    unexplored = Fraction(0)
    _function: Callable[[random.Random], Any] | None = None

    def __repr__(self) -> str:
        left = f" with a chance of {float(self.unexplored):.2g} unexplored"
        return super().__repr__() + (left if self.unexplored else "")

    def __getstate__(self) -> dict[str, Any]:
        return {"unexplored": self.unexplored}  # A lambda cannot be pickled.

    def as_test(self, call: str = "sample(rng)") -> str:
        """Return a pytest test that cannot flake, and needs only the standard library.

        The test goes through every path of the function's random choices, and compares exact
        fractions. If the function starts to use a part of ``random`` that the test does not cover,
        it fails and says so.

        Parameters
        ----------
        call : str, default "sample(rng)"
            An expression that makes one draw from `rng` with this same function, such as
            ``"roll(rng)"``.

        Returns
        -------
        str
            Source code to paste into your test suite, below the import of your function.

        Raises
        ------
        ValueError
            If so short a test cannot follow the function, as with a retry loop.
        """
        source, names = one_draw(call, self, "roll(rng)")
        if "rng" not in names:
            raise BadArgument("call", call, "hand the function rng, as in 'roll(rng)'")
        if self._function is None:
            raise ValueError("A copy has lost its function; call exact_distribution again.")
        if self.unexplored:
            raise _cannot("it has a retry loop, whose paths never end")
        rows = in_rows(
            f"{literal(outcome)}: Fraction({chance.numerator}, {chance.denominator}),"
            for outcome, chance in self.items()
        )
        for floats in False, True:  # The shorter test goes first.
            if self._passes(_written(one_draw("function(rng)", self, "")[0], rows, floats)):
                return _written(source, rows, floats)
        raise _cannot(
            "the test follows random() only where it is scaled up, shifted, compared or cut to a "
            "whole number, sample only of a short list, and no list inside an outcome"
        )

    def _passes(self, test: str) -> bool:
        """Whether the function passes a test of ours. None is handed out that it does not."""
        names: dict[str, Any] = {"function": self._function}
        exec(compile(test, "<exact test>", "exec", optimize=0), names)
        try:
            names["test_exact_distribution"]()
        except (AssertionError, AttributeError, OverflowError, TypeError):
            return False
        return True


def _written(call: str, rows: list[str], floats: bool) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("howsure.randomness._exact", ""),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template("test.py.jinja").render(call=call, rows=rows, floats=floats)


def _cannot(cause: str) -> ValueError:
    return ValueError(f"Cannot write an exact test of the function: {cause}. {SAMPLE}")
