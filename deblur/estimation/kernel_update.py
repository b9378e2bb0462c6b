"""Updating the PSF from predicted sharp edges. Training runs this very code on tensors."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from deblur.core import arrays, fft, threads
from deblur.core.arrays import Array
from deblur.psf.geometry import centred, normalised, offsets, reframed, wrapped

ITERATIONS = 24
RIDGE = 0.003  # of the edges' energy: holds what they leave undetermined to the last estimate
FAINT = 0.03  # of the smoothed peak: below this is noise
ISLAND = 0.015  # of the light: a detached piece with less is noise
BRIDGED, LEAST_BRIDGED = 0.07, 4  # of its length, and pixels: a quick stretch may not show
FLATTENING = 0.9
LEAST_GROWTH = 6  # pixels on each side


def central_lags(periodic: Array, shape: tuple[int, ...]) -> Array:
    """The lags nearest to zero of a periodic correlation, still in wrapped order."""
    rows, columns = (
        (np.fft.ifftshift(offsets(length)) % period).tolist()
        for length, period in zip(shape, periodic.shape[-2:], strict=True)
    )
    return periodic[..., rows, :][..., columns]


def lag_grid(support: tuple[int, ...]) -> tuple[int, ...]:
    """A periodic grid on which no two pixels of the support meet by wrapping."""
    return tuple(fft.fast_length(2 * length - 1) for length in support)


def projected_fista(
    autocorrelation: Array, correlation: Array, start: Array, support: Array
) -> Array:
    """Take one non-negative Newton step from the PSF `start`, by projected gradients (FISTA).

    All four arrays lie on the lag grid. `correlation` is the edges' correlation with the residual.
    """
    xp, shape = arrays.namespace(start), tuple(start.shape[-2:])
    curvature = xp.real(fft.rfftn(autocorrelation, 2)) + RIDGE * autocorrelation[..., :1, :1]
    largest = xp.max(curvature, axis=(-2, -1), keepdims=True) + 1e-12
    descend = fft.periodic_filter(1 - curvature / largest, shape)
    push = start + correlation / largest - descend(start)
    psf = ahead = start
    momentum = 1.0
    for _ in range(ITERATIONS):
        moved = (descend(ahead) + push).clip(0) * support
        previous, momentum = momentum, (1 + math.sqrt(1 + 4 * momentum**2)) / 2
        psf, ahead = moved, moved + (previous - 1) / momentum * (moved - psf)
    psf = psf + 1e-6 * start
    return psf / xp.sum(psf, axis=(-2, -1), keepdims=True)


class EdgeData(NamedTuple):
    """Sharp gradients, and what their blur leaves unexplained, on a periodic grid.

    Both are (direction, region, row, column).
    """

    edges: Array
    residual: Array


def correlations(data: EdgeData, lags: tuple[int, ...]) -> Array:
    """Of each region's edges with themselves and with its residual, on the lag grid."""
    xp = arrays.namespace(data.edges)
    edges, residual = (fft.rfftn(planes, 2) for planes in data)
    conjugate = xp.conj(edges)
    spectra = xp.stack([xp.sum(conjugate * other, axis=0) for other in (edges, residual)])
    return central_lags(fft.irfftn(spectra, tuple(data.edges.shape[-2:])), lags)


def _by_region(data: list[EdgeData], lags: tuple[int, ...]) -> np.ndarray:
    return np.concatenate(threads.parallel_map(lambda part: correlations(part, lags), data), 1)


def evened_correlations(data: list[EdgeData], lags: tuple[int, ...]) -> np.ndarray:
    """Each region counts by the root of its edges' energy, so that none rules."""
    found = _by_region(data, lags)
    energy = found[0, :, :1, :1]
    return found * (energy + 0.02 * energy.mean() + 1e-12) ** -0.5


def updated(psf: np.ndarray, data: list[EdgeData], support: tuple[int, ...]) -> np.ndarray:
    """The PSF of shape `support` that best turns the edges into the picture's gradients."""
    lags = lag_grid(support)
    autocorrelation, correlation = _by_region(data, lags).sum(1)
    start, room = (
        wrapped(x.astype(np.float32), lags) for x in (reframed(psf, support), np.ones(support))
    )
    with threads.limited(1):  # too small a job to share
        solved = projected_fista(autocorrelation, correlation, start, room)
    return reframed(np.fft.fftshift(solved), support).astype(float)


def grown_support(psf: np.ndarray) -> tuple[int, ...]:
    """The support for the next estimate, which is how the PSF finds its own size."""
    margin = LEAST_GROWTH + max(psf.shape) // 4
    return tuple(length + 2 * margin for length in psf.shape)


def _pieces(mask: np.ndarray) -> np.ndarray:
    return cv2.connectedComponents(mask.astype(np.uint8))[1]


def pruned(psf: np.ndarray, faint: float = FAINT, island: float = ISLAND) -> np.ndarray:
    """Prune weak islands (Xu and Jia 2010), but keep faint tails that hang together."""
    smooth = cv2.GaussianBlur(psf, (0, 0), 0.8, borderType=cv2.BORDER_CONSTANT)
    labels = _pieces(smooth > faint * smooth.max())
    light = np.bincount(labels.ravel(), psf.ravel())
    light[0] = 0
    kept = light >= min(island, light.max())
    return normalised(psf * kept[labels] * (psf > 0.1 * faint * psf.max()))


def scatter(psf: np.ndarray) -> float:
    """The share of the light that lies apart from the largest piece. A camera's path is one piece,
    whereas a search that has failed copies the scene's own pattern."""
    bright = (psf > FAINT * psf.max()).astype(np.uint8)
    gap = max(round(BRIDGED * max(psf.shape)), LEAST_BRIDGED)
    labels = _pieces(cv2.dilate(bright, np.ones((gap, gap))))
    light = np.bincount(labels.ravel(), (psf * bright).ravel())
    return float(1 - light.max() / light.sum())


def pruned_and_centred(psf: np.ndarray) -> np.ndarray:
    return centred(pruned(psf))


def flattened(psf: np.ndarray, power: float = FLATTENING) -> np.ndarray:
    """Lift the faint parts: left alone, estimates settle on a spike with a ghost of the path."""
    return normalised(psf**power)


def likeness(one: np.ndarray, other: np.ndarray) -> float:
    """The correlation of two PSFs' square roots at the best small shift: 1 if they are equal."""
    shape = np.maximum(one.shape, other.shape)
    first = np.sqrt(reframed(one, (shape + 6).tolist()), dtype=np.float32)
    second = np.sqrt(reframed(other, shape.tolist()), dtype=np.float32)
    return float(cv2.matchTemplate(first, second, cv2.TM_CCORR).max())
