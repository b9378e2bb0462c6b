"""Updating a camera path from the sharp edges of patches that all share it."""

import math
from dataclasses import replace

import numpy as np
from scipy import ndimage

from deblur.core import fft
from deblur.estimation import kernel_update
from deblur.estimation.kernel_update import EdgeData
from deblur.psf.camera_path import CameraPath, bilinear_basis, support_of
from deblur.psf.geometry import centred, normalised

ITERATIONS = 40
GROWTH = 2  # steps of the lattice, on each side
MOST_POSES = 5000
ISLAND = 0.02
RIDGE = 0.003


def _nearby(weights: np.ndarray, forward: bool) -> tuple[np.ndarray, np.ndarray]:
    """The weights on a larger lattice, and the poses that may have weight next."""
    growth = [GROWTH, GROWTH, GROWTH, int(forward)]
    weights = np.pad(weights, [(n, n) for n in growth]).astype(np.float32)
    nearness = weights
    for axis, reach in enumerate(growth):
        if reach:
            falling = 0.3 ** abs(np.arange(-reach, reach + 1))
            nearness = ndimage.convolve1d(nearness, falling, axis, mode="constant")
    values = nearness[nearness > 0]
    least = np.partition(values, -MOST_POSES)[-MOST_POSES] if values.size > MOST_POSES else 0
    return weights, nearness > least


def updated(
    path: CameraPath, places: np.ndarray, data: list[EdgeData], forward: bool
) -> CameraPath:
    """The weights that best turn each patch's edges into its gradients, by projected FISTA."""
    weights, free = _nearby(path.weights, forward)
    moves = path.displacements(places, free)
    lags = kernel_update.lag_grid(support_of(moves))
    basis = bilinear_basis(moves, lags)
    autocorrelation, correlation = kernel_update.evened_correlations(data, lags)
    curvature = fft.rfftn(autocorrelation, 2).real.clip(0) + RIDGE * autocorrelation[:, :1, :1]
    correlate, transposed = fft.periodic_filter(curvature, lags), basis.T
    pull = transposed @ correlation.ravel()

    def hessian(step: np.ndarray) -> np.ndarray:
        return transposed @ correlate((basis @ step).reshape(-1, *lags)).ravel()

    start = weights[free]
    probe = np.random.default_rng(0).random(len(start), np.float32)
    for _ in range(5):  # power iteration
        probe = hessian(probe / np.linalg.norm(probe))
    rate = 1 / (1.15 * np.linalg.norm(probe) + 1e-12)
    current, ahead, momentum = start, start, 1.0
    for _ in range(ITERATIONS):
        moved = (ahead + rate * (pull - hessian(ahead - start))).clip(0)
        previous, momentum = momentum, (1 + math.sqrt(1 + 4 * momentum**2)) / 2
        current, ahead = moved, moved + (previous - 1) / momentum * (moved - current)
    weights[:] = 0
    weights[free] = current + 1e-6 * start
    return replace(path, weights=normalised(weights))


def pruned(path: CameraPath, faint: float, flattening: float) -> CameraPath:
    """As for one PSF: without what is faint or detached, flattened, and centred."""
    weights = path.weights
    smooth = ndimage.gaussian_filter(
        weights, [0.7 * (n > 1) for n in weights.shape], mode="constant", truncate=2
    )
    labels = ndimage.label(smooth > faint * smooth.max(), np.ones((3,) * weights.ndim))[0]
    light = np.bincount(labels.ravel(), weights.ravel())
    light[0] = 0
    kept = (light >= min(ISLAND, light.max()))[labels] & (weights > 0.1 * faint * weights.max())
    return replace(path, weights=centred(normalised((weights * kept) ** flattening)))
