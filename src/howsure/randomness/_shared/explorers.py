"""A control that the live figures of randomness share."""

from howsure._display.controls import Slider


def rate_slider(label: str, value: float) -> Slider:
    """An error rate, from one in a hundred to one in a trillion."""
    return Slider(label, value, [float(f"1e-{power}") for power in range(2, 13)], odds=True)
