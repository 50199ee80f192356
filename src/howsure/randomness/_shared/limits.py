"""The most draws that a test takes, and the smallest rate that it can promise."""

from howsure._base.arguments import BadArgument, chance

MAX_DRAWS = 10**8
LEAST_RATE = 1e-100


def error_rate(name: str, value: float) -> float:
    """A rate that the sums can resolve."""
    rate = float(chance(name, value))
    if rate < LEAST_RATE:
        raise BadArgument(name, rate, "give at least {}", LEAST_RATE)
    return rate


def too_fine(tolerance: float, unit: str = "draws") -> BadArgument:
    """The error for a tolerance that is out of reach."""
    mend = f"give a larger one, for this could take over {MAX_DRAWS:,} {unit}"
    return BadArgument("tolerance", tolerance, mend)
