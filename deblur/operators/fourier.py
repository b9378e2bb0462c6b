"""Half spectra on a periodic grid: of PSFs, and of the Laplacian."""

import math

import numpy as np

from deblur.core import arrays, fft, threads
from deblur.core.arrays import Array, Shape
from deblur.psf.geometry import offsets, wrapped

SHORT_PSF = 64  # up to here a matrix product per axis beats transforming a grid of zeros


def angles(shape: Shape) -> list[np.ndarray]:
    """The angular frequencies of each axis."""
    cycles = [*map(np.fft.fftfreq, shape[:-1]), np.fft.rfftfreq(shape[-1])]
    return [2 * np.pi * axis for axis in cycles]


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
    for frequencies, length in zip(angles(shape)[::-1], psf.shape[::-1], strict=False):
        waves = arrays.like(np.exp(-1j * np.outer(frequencies, offsets(length))), model)
        with threads.serial_blas():
            otf = xp.tensordot(waves, otf, axes=((1,), (psf.ndim - 1,)))
    return arrays.contiguous(xp.moveaxis(otf, -1, 0)) if is_stack else otf


def power(spectrum: Array) -> Array:
    xp = arrays.namespace(spectrum)
    return xp.real(spectrum) ** 2 + xp.imag(spectrum) ** 2


def laplacian_spectrum(shape: Shape, model: Array) -> Array:
    """The spectrum of minus the Laplacian: the squared gradient of each unit wave."""
    terms = [arrays.like(4 * np.sin(axis / 2) ** 2, model) for axis in np.ix_(*angles(shape))]
    return sum(terms[1:], terms[0])
