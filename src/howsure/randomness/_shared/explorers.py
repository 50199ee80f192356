"""The controls that the live figures of randomness share."""

from howsure._display.ranges import control

RARELY = [float(f"1e-{power}") for power in range(2, 13)]  # down to once in a trillion
FALSE_ALARM = control(RARELY, "False alarms")
MISS = control(RARELY, "Misses")
