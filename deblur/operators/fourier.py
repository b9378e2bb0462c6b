"""Half spectra on a periodic grid: of PSFs, and of the Laplacian."""

import math
from functools import lru_cache

import numpy as np

from deblur.core import arrays, fft, threads
from deblur.core.arrays import Array, Shape
from deblur.psf.geometry import offsets, wrapped

SHORT_PSF = 64  # up to here a matrix product per axis beats transforming a grid of zeros


def angles(shape: Shape) -> list[np.ndarray]:
    """The angular frequencies of each axis."""
    cycles = [*map(np.fft.fftfreq, shape[:-1]), np.fft.rfftfreq(shape[-1])]
    return [2 * np.pi * axis for axis in cycles]


@lru_cache(64)
def _waves(period: int, taps: int) -> np.ndarray:
    """The (frequency, tap) matrix of a transform."""
    roots = np.exp(-2j * np.pi / period * np.arange(period))
    return roots[np.outer(np.arange(period), offsets(taps)) % period]


def transfer(psf: np.ndarray, shape: Shape, model: Array) -> Array:
    """The optical transfer function, on the device and at the precision of `model`.

    A PSF with one more axis than the grid is a stack of them.
    """
    xp, is_stack = arrays.namespace(model), psf.ndim > len(shape)
    if max(psf.shape) > SHORT_PSF and not is_stack:
        return fft.rfftn(arrays.like(wrapped(psf, shape), model), psf.ndim)
    if math.prod(shape) <= SHORT_PSF and not is_stack:  # an FFT gives a box's zeros exactly
        return xp.fft.rfftn(arrays.like(wrapped(psf, shape), model))
    otf = arrays.like(psf.astype(complex), model)
    halved = (*shape[:-1], shape[-1] // 2 + 1)
    with threads.serial_blas():
        for period, count, taps in zip(shape[::-1], halved[::-1], psf.shape[::-1], strict=False):
            waves = arrays.like(_waves(period, taps)[:count], model)
            otf = xp.tensordot(waves, otf, axes=((1,), (psf.ndim - 1,)))
    return arrays.contiguous(xp.moveaxis(otf, -1, 0)) if is_stack else otf


def power(spectrum: Array) -> Array:
    return abs(spectrum) ** 2


def laplacian_spectrum(shape: Shape, model: Array) -> Array:
    """The spectrum of minus the Laplacian: the squared gradient of each unit wave."""
    terms = [arrays.like(4 * np.sin(axis / 2) ** 2, model) for axis in np.ix_(*angles(shape))]
    return sum(terms[1:], terms[0])
