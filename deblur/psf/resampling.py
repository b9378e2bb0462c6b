"""A PSF on other pixels."""

import math
from collections.abc import Sequence

import numpy as np

from deblur.core import limits
from deblur.psf.geometry import normalised, offsets


def _edges(length: int) -> np.ndarray:
    return np.append(offsets(length) - 0.5, offsets(length)[-1] + 0.5)


def resampled(psf: np.ndarray, factors: Sequence[float]) -> np.ndarray:
    """On pixels that are `factors` times finer along each axis.

    A spline through the running sum gives each new pixel the light that falls on its area.
    """
    from scipy.interpolate import CubicSpline

    shape = [
        n if factor == 1 else 2 * math.ceil((n // 2 + 0.5) * factor - 0.5) + 1
        for n, factor in zip(psf.shape, factors, strict=True)
    ]
    limits.check_psf_shape(shape)
    for axis in np.argsort(factors).tolist():  # shrink before growing
        if factors[axis] != 1:
            old, running = _edges(psf.shape[axis]), np.insert(psf.cumsum(axis), 0, 0, axis)
            new = np.clip(_edges(shape[axis]) / factors[axis], old[0], old[-1])
            psf = np.diff(CubicSpline(old, running, axis)(new), axis=axis)
    return normalised(psf.clip(0))
