"""Argument checks. Each returns the clean value, or raises a ValueError that names the mend."""

import inspect
import re
import secrets
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from howsure._base.words import quoted

_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+"
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?|[-+]?\d+/0*[1-9]\d*")


class BadArgument(ValueError):
    """An argument with a value that will not do. Each surface names it in its own way.

    In `mend`, each {} stands for one of the `numbers`, which are in the argument's own unit, so
    that a slider in percent can show them in percent. `hint` is only for those who typed a number.

    >>> str(BadArgument("share", 2, "give a number above {} and below {}", 0, 1))
    'share is 2; give a number above 0 and below 1.'
    """

    def __init__(
        self, argument: str, value: Any, mend: str, *numbers: float, hint: str = ""
    ) -> None:
        super().__init__(argument, value, mend, *numbers)
        self.argument = argument
        self.value = value
        self.mend = mend
        self.numbers = numbers
        self.hint = hint

    def said(self, name: str, number: Callable[[Any], str] | None = None) -> str:
        """The message, with this name for the argument, and this way to write its numbers."""
        write = number or _plain_number
        is_number = isinstance(self.value, Real) and not isinstance(self.value, bool)
        value = write(self.value) if is_number else quoted(self.value)
        mend = self.mend.format(*map(write, self.numbers)) if self.numbers else self.mend
        message = f"{name} is {value}; {mend}."
        return f"{message} {self.hint}" if self.hint and not number else message

    def __str__(self) -> str:
        return self.said(self.argument)


def _plain_number(number: Any) -> str:
    return f"{number:,}" if isinstance(number, Integral) else f"{float(number):.15g}"


def exact(name: str, value: Any) -> Fraction:
    """The number as the user typed it: 0.29 is 29/100, not the float just below it.

    >>> exact("share", 0.29) * 100
    Fraction(29, 1)
    """
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        try:
            return Fraction(str(value))
        except ValueError:
            pass  # NaN or infinity
    raise BadArgument(name, value, "give a finite number")


def whole(name: str, value: Any, low: int = 0, high: int | None = None, *, limit: str = "") -> int:
    """A whole number from low to high; `limit` says what high is, for the message."""
    is_int = isinstance(value, Integral) and not isinstance(value, bool)
    number = int(value) if is_int else exact(name, value)
    if number != int(number):
        raise BadArgument(name, value, "give a whole number")
    if number < low:
        raise BadArgument(name, int(number), f"give at least {low:,}")
    if high is not None and number > high:
        reason = f" ({limit})" if limit else ""
        raise BadArgument(name, int(number), f"give at most {high:,}{reason}")
    return int(number)


def chance(name: str, value: Any, *, zero: bool = False, one: bool = False) -> Fraction:
    """A probability or share; `zero` and `one` say whether those ends are allowed."""
    number = exact(name, value)
    if 0 < number < 1 or (zero and number == 0) or (one and number == 1):
        return number
    low = "at least {}" if zero else "above {}"
    high = "at most {}" if one else "below {}"
    mend = f"give a number {low} and {high}"
    hint = f"For {float(number):g}%, write {float(number / 100):g}." if 1 < number < 100 else ""
    raise BadArgument(name, float(number), mend, 0, 1, hint=hint)


def not_negative(name: str, value: Any) -> Fraction:
    """A number that is zero or more."""
    number = exact(name, value)
    if number < 0:
        raise BadArgument(name, float(number), "give {} or more", 0)
    return number


def time_limit(name: str, value: Any) -> float | None:
    """Seconds, or None for no limit."""
    if value is not None and not 0 < exact(name, value) <= 10**9:
        raise BadArgument(name, value, "give seconds above 0, up to a billion, or no limit")
    return None if value is None else float(value)


def function_of(name: str, value: Any, *takes: str) -> Callable[..., Any]:
    """A function that can be called with these arguments, which are given in words."""
    try:
        inspect.signature(value, follow_wrapped=False).bind(*takes)
    except TypeError:
        wanted = takes[0] if takes else "no arguments"
        if not callable(value):
            mend = f"give a function that takes {wanted}, not a call of it"
            raise BadArgument(name, value, mend) from None
        raise ValueError(f"{name} has the wrong arguments; it must take {wanted}.") from None
    except ValueError:
        pass  # Some built-in functions have no signature.
    return value  # type: ignore[no-any-return]


def seed_or_new(seed: Any, below: int = 10**9) -> int:
    """The seed given, or a fresh one that the result can echo."""
    return secrets.randbelow(below) if seed is None else whole("seed", seed)


def parse_number(text: str, decimal: str = ".") -> Fraction | None:
    """The number written in text, with this decimal mark; None if there is none.

    >>> [str(parse_number(text)) for text in ["2,000", "95%", "1e-3", "1/6", "2,5"]]
    ['2000', '19/20', '1/1000', '1/6', 'None']
    >>> parse_number("1.234,5", decimal=",")
    Fraction(2469, 2)
    """
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    other = "," if decimal == "." else "."
    group = rf"[{other}\s_'\N{{RIGHT SINGLE QUOTATION MARK}}]"
    if re.fullmatch(rf"[-+]?{_GROUPED % group}(?:[{decimal}]\d*)?", text):
        text = re.sub(group, "", text)
    if other in text or len(text) > 400:
        return None
    text = text.replace(decimal, ".")
    return Fraction(text) / scale if _PLAIN.fullmatch(text) else None


def typed_number(name: str, text: str) -> int | float:
    """A number typed into a box or on the command line, such as 2,000 or 95% or 1e9."""
    text = text.strip()
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        whichever = f"{text[:-4]} or {text.replace('.', '')}, whichever you mean"
        raise ValueError(f"{name} is {text}; type {whichever}.")
    number = parse_number(text)
    if number is None:
        number = parse_number(text, decimal=",")
    if number is None or abs(number) > 1e300:
        raise ValueError(f"{name} is {quoted(text)}; type a number, such as 2000, 2.5 or 95%.")
    return int(number) if number.denominator == 1 else float(number)
