"""A stand-in for `random()`: a number of which only its comparisons so far are known."""

import functools
import math
from collections.abc import Callable
from fractions import Fraction
from numbers import Rational, Real
from typing import Any, NoReturn

_CANNOT = "it does more with random() than scale it, compare it with numbers and round it"


@functools.lru_cache(maxsize=4096)
def meant(number: float) -> Fraction:
    """The simple fraction that a float stands for, if there is one: 0.1 + 0.2 is 3/10."""
    typed = Fraction(str(number))
    simple = typed.limit_denominator(10**6)
    return simple if abs(simple - typed) <= 8 * math.ulp(number) else typed


class Uniform:
    """scale * U + shift, where U is uniform on a span that each comparison narrows."""

    __array_ufunc__ = None  # NumPy's numbers hand their operators over to ours.

    def __init__(
        self,
        choose: Callable[[int, Fraction], int],
        refuse: Callable[[str], NoReturn],
        span: list[Fraction] | None = None,
        scale: Fraction = Fraction(1),
        shift: Fraction = Fraction(0),
    ) -> None:
        self._choose, self._refuse, self._scale, self._shift = choose, refuse, scale, shift
        self._span = span or [Fraction(0), Fraction(1)]

    def _number(self, other: Any) -> Fraction:
        if type(other) is Uniform or not isinstance(other, Real) or not math.isfinite(other):
            self._refuse(_CANNOT)
        if isinstance(other, Rational):
            return Fraction(int(other.numerator), int(other.denominator))
        return meant(float(other))

    def _mapped(self, times: Fraction | int, plus: Fraction | int = 0) -> Any:
        if times == 0:
            return float(plus)
        scale, shift = self._scale * times, self._shift * times + plus
        return Uniform(self._choose, self._refuse, self._span, scale, shift)

    def _below(self, limit: Fraction) -> bool:
        """Whether the value is below the limit. If both are possible, the run branches."""
        (low, high), cut = self._span, (limit - self._shift) / self._scale
        under = cut >= high
        if low < cut < high:
            chance = (cut - low) / (high - low)
            likelier = self._choose(2, max(chance, 1 - chance)) == 0  # That branch goes first.
            under = likelier if chance >= 0.5 else not likelier
            self._span[:] = (low, cut) if under else (cut, high)  # Its scaled copies share this.
        return under == (self._scale > 0)

    def __lt__(self, other: Any) -> bool:
        if type(other) is float and math.isinf(other):
            return other > 0
        return self._below(self._number(other))

    def __gt__(self, other: Any) -> bool:
        return not self < other

    def __eq__(self, other: object) -> bool:
        """Any one value has no chance at all."""
        if other is not self and other is not None:
            self._number(other)
        return other is self

    def __bool__(self) -> bool:
        return True

    def __add__(self, other: Any) -> Any:
        return self._mapped(1, self._number(other))

    def __sub__(self, other: Any) -> Any:
        return self._mapped(1, -self._number(other))

    def __rsub__(self, other: Any) -> Any:
        return self._mapped(-1, self._number(other))

    def __mul__(self, other: Any) -> Any:
        return self._mapped(self._number(other))

    def __truediv__(self, other: Any) -> Any:
        return self._mapped(1 / self._number(other))

    def __floordiv__(self, other: Any) -> float:
        return float(math.floor(self / other))

    def __neg__(self) -> Any:
        return self._mapped(-1)

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __floor__(self) -> int:
        ends = sorted(self._scale * end + self._shift for end in self._span)
        low, high = math.floor(ends[0]), math.ceil(ends[1])
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if self._below(Fraction(middle)) else (middle, high)
        return low

    def __ceil__(self) -> int:
        return math.floor(self) + 1

    def __int__(self) -> int:
        below = math.floor(self)
        return below + 1 if self < 0 else below

    def __round__(self, digits: int | None = None) -> float:
        scale = Fraction(10) ** (digits or 0)
        nearest: int = math.floor(self * scale + Fraction(1, 2))
        return nearest if digits is None else float(nearest / scale)

    def _cannot(self, *_: Any, **__: Any) -> NoReturn:
        self._refuse(_CANNOT)

    __le__, __ge__, __radd__, __rmul__, __trunc__ = __lt__, __gt__, __add__, __mul__, __int__
    __float__ = __pow__ = __rpow__ = __rtruediv__ = __rfloordiv__ = __mod__ = __rmod__ = _cannot
    __divmod__ = __hash__ = __repr__ = __format__ = __array__ = __reduce_ex__ = _cannot
    __getattr__ = _cannot
    # So that isinstance(value, float) takes the branch that a real value would.
    __class__ = property(lambda self: float)
