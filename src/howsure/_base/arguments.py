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
    raise ValueError(f"{name} is {quoted(value)}; give a finite number.")


def whole(name: str, value: Any, low: int = 0, high: int | None = None, *, limit: str = "") -> int:
    """A whole number from low to high; `limit` says what high is, for the message."""
    is_int = isinstance(value, Integral) and not isinstance(value, bool)
    number = int(value) if is_int else exact(name, value)
    if number != int(number):
        raise ValueError(f"{name} is {value}; give a whole number.")
    if number < low:
        raise ValueError(f"{name} is {int(number):,}; give at least {low:,}.")
    if high is not None and number > high:
        reason = f" ({limit})" if limit else ""
        raise ValueError(f"{name} is {int(number):,}; give at most {high:,}{reason}.")
    return int(number)


def chance(name: str, value: Any, *, zero: bool = False, one: bool = False) -> Fraction:
    """A probability or share; `zero` and `one` say whether those ends are allowed."""
    number = exact(name, value)
    if 0 < number < 1 or (zero and number == 0) or (one and number == 1):
        return number
    span = f"{'at least' if zero else 'above'} 0 and {'at most' if one else 'below'} 1"
    hint = f" For {float(number):g}%, write {float(number / 100):g}." if 1 < number < 100 else ""
    raise ValueError(f"{name} is {float(number):g}; give a number {span}.{hint}")


def not_negative(name: str, value: Any) -> Fraction:
    """A number that is zero or more."""
    number = exact(name, value)
    if number < 0:
        raise ValueError(f"{name} is {float(number):g}; give 0 or more.")
    return number


def time_limit(name: str, value: Any) -> float | None:
    """Seconds, or None for no limit."""
    if value is not None and not 0 < exact(name, value) <= 10**9:
        raise ValueError(f"{name} is {value}; give seconds above 0, up to a billion, or no limit.")
    return None if value is None else float(value)


def function_of(name: str, value: Any, *takes: str) -> Callable[..., Any]:
    """A function that can be called with these arguments, which are given in words."""
    try:
        inspect.signature(value, follow_wrapped=False).bind(*takes)
    except TypeError:
        wanted = takes[0] if takes else "no arguments"
        if not callable(value):
            raise ValueError(
                f"{name} is {quoted(value)}; give a function that takes {wanted}, not a call of it."
            ) from None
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
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text := text.strip()):
        whichever = f"{text[:-4]} or {text.replace('.', '')}, whichever you mean"
        raise ValueError(f"{name} is {text}; type {whichever}.")
    number = parse_number(text)
    if number is None:
        number = parse_number(text, decimal=",")
    if number is None or abs(number) > 1e300:
        raise ValueError(f"{name} is {quoted(text)}; type a number, such as 2000, 2.5 or 95%.")
    return int(number) if number.denominator == 1 else float(number)
