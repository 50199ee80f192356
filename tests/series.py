"""Generated benchmark histories whose steps are known. Sizes are in standard deviations."""

import zlib

import numpy as np
from scipy.signal import lfilter
from scipy.special import gammaincinv, ndtr, stdtrit

WITHIN = 5  # builds from its true place, for a step to count as found

# The kinds on which the scan and its peers are scored. `at` is where the steps may lie.
KINDS = {
    "no step": {},
    "no step, 3% spikes": {"spikes": 0.03},
    "no step, wander": {"memory": 0.5},
    "no step, a spike at the end": {"last": 8},
    "1 sd": {"steps": [1]},
    "2 sd": {"steps": [2]},
    "3 sd": {"steps": [3]},
    "5 sd": {"steps": [5]},
    "three of 3 sd": {"steps": [3, 3, 3]},
    "4 sd, 5 to 10 builds from the end": {"steps": [4], "at": "end"},
    "4 sd, reverted after 8 builds": {"steps": [4], "at": "reverted"},
    "3 sd under spikes": {"steps": [3], "spikes": 0.03},
    "3 sd under wander": {"steps": [3], "memory": 0.5},
}
# Other noise, to show what does not depend on those particulars.
NOISES = {
    "plain": {},
    "10% spikes": {"spikes": 0.1},
    "3% spikes of 3 to 5 sd": {"spikes": 0.03, "height": (3, 5)},
    "3% spikes of 50 to 500 sd": {"spikes": 0.03, "height": (50, 500)},
    "memory 0.3": {"memory": 0.3},
    "memory 0.5": {"memory": 0.5},
    "memory 0.8": {"memory": 0.8},
    "memory 0.8, half of it plain": {"memory": 0.8, "plain": 0.5},
    "memory 0.5 and spikes": {"memory": 0.5, "spikes": 0.03},
    "skewed": {"shape": "skewed"},
    "skewed, memory 0.5": {"shape": "skewed", "memory": 0.5},
    "skewed, memory 0.8": {"shape": "skewed", "memory": 0.8},
    "heavy tails": {"shape": "heavy"},
    "rounded to 2 sd": {"grain": 2},
    "rounded to 2 sd, memory 0.5": {"grain": 2, "memory": 0.5},
    "memory 0.95": {"memory": 0.95},
}
# Skewed or heavy-tailed noise with a memory. Each takes `wander`, which gives independent values
# their memory, and standard normal values. Shocks get their shape first, and the others last.
SHAPES = {
    "normal": lambda wander, z: 3 * wander(z),
    "log-normal": lambda wander, z: 3 * np.exp(wander(z)),
    "log-normal, sigma 1.5": lambda wander, z: 2 * np.exp(1.5 * wander(z)),
    "skewed to the left": lambda wander, z: -np.exp(wander(z)),
    "gamma, shape 0.5": lambda wander, z: 3 * gammaincinv(0.5, ndtr(wander(z))),
    "gamma, shape 2": lambda wander, z: 3 * gammaincinv(2, ndtr(wander(z))),
    "heavy tails": lambda wander, z: stdtrit(3, ndtr(wander(z))),
    "log-normal plus plain": lambda wander, z: 3 * np.exp(wander(z)) + np.roll(z, 150),
    "exponential shocks": lambda wander, z: wander(-np.log(ndtr(z)) - 1),
    "heavy-tailed shocks": lambda wander, z: wander(stdtrit(3, ndtr(z))),
}
# Steady growth from 0 to 1, over a history that runs from 0 to 1.
RAMPS = {
    "linear": lambda time: time,
    "exponential": lambda time: np.expm1(3 * time) / np.expm1(3),
    "slowing": lambda time: np.log1p(9 * time) / np.log(10),
    "first third": lambda time: np.clip(3 * time, 0, 1),
    "middle third": lambda time: np.clip(3 * time - 1, 0, 1),
    "last third": lambda time: np.clip(3 * time - 2, 0, 1),
    "S-shaped": lambda time: ndtr(8 * (time - 0.5)),
}


def shaped(rng, builds, shape, memory):
    """A series near 100 in which nothing changes, with noise of one of the SHAPES."""

    def wander(values):
        return lfilter([(1 - memory**2) ** 0.5], [1, -memory], values)

    return 100 + SHAPES[shape](wander, rng.normal(size=builds + 400))[400:]


def ramped(rng, builds, ramp, rise, noise=1):
    """A series that starts at 100 and follows one of the RAMPS."""
    return 100 + rise * RAMPS[ramp](np.linspace(0, 1, builds)) + rng.normal(0, noise, builds)


def generated(
    rng,
    builds=300,
    *,
    steps=(),
    at="middle",
    spikes=0,
    height=(5, 10),
    last=0,
    memory=0,
    plain=0,
    shape="normal",
    grain=0,
):
    """A series near 100 with 1% noise, and the first build of each new level."""
    noise = {
        "normal": rng.normal(size=builds + 100),
        "skewed": rng.exponential(size=builds + 100) - 1,
        "heavy": rng.standard_t(3, builds + 100) / 3**0.5,
    }[shape].tolist()
    for build in range(1, len(noise)) if memory else ():
        noise[build] = memory * noise[build - 1] + (1 - memory**2) ** 0.5 * noise[build]
    values = (1 - plain) ** 0.5 * np.array(noise[100:]) + plain**0.5 * rng.normal(size=builds)
    values += (rng.random(builds) < spikes) * rng.uniform(*height, builds)
    values[-1] += last
    sizes = [size * rng.choice([-1, 1]) for size in steps]
    edges = np.linspace(0.1 * builds, 0.9 * builds, len(steps) + 1)
    margin = (edges[-1] - edges[0]) / max(1, len(steps)) / 8
    places = [int(place) for place in rng.uniform(edges[:-1] + margin, edges[1:] - margin)]
    if at == "end":
        places = [builds - int(rng.integers(5, 11))]
    if at == "reverted":
        places, sizes = [places[0], places[0] + 8], [sizes[0], -sizes[0]]
    for place, size in zip(places, sizes, strict=True):
        values[place:] += size
    return 100 + (grain * np.round(values / grain) if grain else values), places


def many(count, seed, builds=300, **kind):
    """So many series of a kind. Each kind has random numbers of its own."""
    rng = np.random.default_rng([seed, builds, zlib.crc32(repr(sorted(kind.items())).encode())])
    return [generated(rng, builds, **kind) for _ in range(count)]


def right(found, places):
    """Whether exactly the true steps were found."""
    pairs = zip(found, places, strict=False)
    return len(found) == len(places) and all(abs(a - b) <= WITHIN for a, b in pairs)
