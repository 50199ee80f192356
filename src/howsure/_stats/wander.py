"""How well noise that wanders explains a series. docs/history-methods.md has the models.

A misfit is minus twice a log likelihood, less a constant that all the models here share.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from howsure._stats.arrays import Floats

# Each kind of noise: its memory, and the share of its variance that has that memory.
NOISES = [(0.0, 0.0)] + [
    (memory, share)
    for memory in (0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
    for share in (0.2, 0.4, 0.6, 0.8, 1.0)
    if (memory, share) != (0.95, 0.2)  # That would pass for any small step.
]
# Each bend of the scale: the quantile at its centre, and its width in interquartile ranges.
# A centre at one end straightens a skew, and one in the middle straightens heavy tails.
BENDS = [
    *((end, width) for end in (0.0, 1.0) for width in (0.02, 0.1, 0.5)),
    *((side, width) for side in (0.2, 0.8) for width in (0.2, 0.7)),
    *((0.5, width) for width in (0.15, 0.5, 1.5, 100)),
]
TINY = 1e-28  # a variance that is only the rounding of floats


class Noise(NamedTuple):
    """The normal noise that fits best."""

    misfit: float
    sd: float
    memory: float
    share: float


def normal_noise(residuals: Floats, fitted: int, blur: float = 0) -> Noise:
    """The best of NOISES by Whittle's likelihood, after so many sizes were fitted to the series.

    It is as if independent noise with a standard deviation of `blur` had been added.
    """
    freedom = len(residuals) - 1
    variances, misfits = _whittle(residuals, blur)
    best = int(misfits.argmin())
    sd = math.sqrt(variances[best] * freedom / max(1, freedom - fitted))
    return Noise(float(misfits[best]), sd, *NOISES[best])


def weights_of(size: int, memory: float, share: float) -> Floats:
    """For one of NOISES, 1 / its variance at each frequency but zero."""
    weights: Floats = _spectra(size)[0][NOISES.index((memory, share))]
    return weights


def memory_of(residuals: Floats) -> float:
    """The share of each value that carries over to the next, by least squares."""
    centred = residuals - residuals.mean()
    return float(centred[1:] @ centred[:-1] / (centred @ centred + TINY))


def misfit_of_any_shape(residuals: Floats, grain: float, blur: float) -> float:
    """The misfit of the best noise that may be skewed or heavy-tailed.

    `grain` is the least gap between two values, and `blur` is as in `normal_noise`.
    """
    return min(_bent_wander(residuals, grain, blur), _fading_shocks(residuals, grain, blur))


def _bent_wander(residuals: Floats, grain: float, blur: float) -> float:
    """Normal wander seen on a bent scale, such as log-normal noise: it comes in bursts."""
    straightened, stretch = _straightened(residuals, grain)
    _, misfits = _whittle(straightened, blur)
    return float((misfits.min(axis=1) - 2 * (len(residuals) - 1) * stretch).min())


def _fading_shocks(residuals: Floats, grain: float, blur: float) -> float:
    """Independent shocks of any shape, each of which fades: it comes in jumps."""
    estimate = memory_of(residuals)
    misfits = []
    for memory in estimate, (1 + estimate) / 2:  # The estimate is too low in a short series.
        shocks = residuals[1:] - memory * residuals[:-1]
        straightened, stretch = _straightened(shocks, grain)
        variances = straightened.var(axis=1) + blur**2 + TINY
        misfits.append(len(shocks) * (np.log(variances) - 2 * stretch).min())
    return float(min(misfits))


def _straightened(values: Floats, grain: float) -> tuple[Floats, Floats]:
    """The values under each of BENDS, and the mean log of each bend's slope (its Jacobian)."""
    ordered, last = np.sort(values), len(values) - 1
    quantiles, widths = np.array(BENDS).T[:, :, None]
    spread = ordered[last - last // 4] - ordered[last // 4] or ordered[-1] - ordered[0]
    # A bend narrower than the rounding would take ties for a perfect fit.
    widths = np.maximum(widths * spread, grain) + math.sqrt(TINY)
    distances = (values - ordered[np.rint(quantiles * last).astype(int)]) / widths
    return widths * np.arcsinh(distances), -np.log1p(distances**2).mean(axis=1) / 2


def _whittle(series: Floats, blur: float) -> tuple[Floats, Floats]:
    """The variance and the misfit under each of NOISES, of one series or of each row."""
    size = series.shape[-1]
    weights, spread = _spectra(size)
    powers = dct(series, norm="ortho")[..., 1:] ** 2 + blur**2
    variances = powers @ weights.T / (size - 1)
    return variances, (size - 1) * np.log(variances + TINY) + spread


@functools.lru_cache(maxsize=4)
def _spectra(size: int) -> tuple[Floats, Floats]:
    """For each noise, 1 / its variance at each frequency, and the sum of the variances' logs."""
    memory, share = np.array(NOISES).T[:, :, None]
    waves = np.cos(np.pi * np.arange(1, size) / size)
    spectra = 1 - share + share * (1 - memory**2) / (1 + memory**2 - 2 * memory * waves)
    return 1 / spectra, np.log(spectra).sum(axis=1)
