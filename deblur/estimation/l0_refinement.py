"""Refining a nearly right PSF against an L0-sparse scene (Xu, Zheng and Jia 2013).

The network finds the path, but misjudges how the light is shared along it. That error leaves
faint ghosts in flat areas, which a count of gradients is quick to see.
"""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from deblur.analysis.light import Light
from deblur.core import threads
from deblur.estimation import kernel_update
from deblur.estimation.edge_step import in_stacks, local_slope
from deblur.estimation.kernel_update import EdgeData
from deblur.estimation.pyramid import PyramidLevel
from deblur.networks.edges import gradients
from deblur.operators.periodic import PeriodicModel
from deblur.psf.geometry import centred, normalised, reframed

LEAST_WEIGHT, NOISE_WEIGHT = 1e-4, 4  # what a gradient costs: this, and that times the variance
FIRST_COUPLING, LAST_COUPLING, GROWTH = 20, 15, 2.5  # the first is in units of the weight
MOMENTUM = 0.6
CLIPPED_SHARE, LEAST_UNCLIPPED = 0.3, 0.3


class L0Thresholds(NamedTuple):
    """The noise to assume at least, and the limits below which parts of the PSF are dropped."""

    least_noise: float
    faint: float
    island: float


GENTLE = L0Thresholds(0, 0.01, 0.001)  # keeps the faint tails of real shake
MEDIUM = L0Thresholds(0.005, 0.01, 0.001)
COARSE = L0Thresholds(0.005, 0.04, 0.01)  # a small level has few pixels to hold noise down
FIRM = L0Thresholds(0.014, 0.06, 0.015)  # keeps out the specks that a camera's processing breeds


class _L0Regions:
    """A stack of regions, which keeps what it has inferred beyond the borders from step to step."""

    def __init__(self, regions: Light, psfs: np.ndarray, weight: float) -> None:
        mean = regions.values.mean((1, 2), keepdims=True)
        self.model, self.weight = PeriodicModel(regions.values - mean, psfs), weight
        self.laplacian = self.model.laplacian_spectrum()
        self.penalty = 50 * weight * self.laplacian
        self.values = self.model.inpaint(self.model.smoothly_filled(), self.penalty, 4)
        self.slope = local_slope(self.model, self.values + mean, regions.curve)
        # Within the blur's reach of a clipped pixel, the linear model does not hold.
        clipped = (self.model.embed(regions.saturated) > CLIPPED_SHARE).astype(np.uint8)
        clear = 1 - np.stack([cv2.dilate(plane, np.ones(psfs.shape[-2:])) for plane in clipped])
        clear[self.model.crop(clear).mean((1, 2)) < LEAST_UNCLIPPED] = 1
        self.say = clear / self.slope

    def edge_data(self, psfs: np.ndarray) -> EdgeData:
        """From the scene that half-quadratic splitting finds."""
        model = self.model.with_psf(psfs)
        self.values = model.inpaint(self.values, self.penalty, 1)
        data = model.blur.adjoint(self.values)
        coupling, prices = FIRST_COUPLING * self.weight, self.weight * self.slope**2

        def solved(right_side: np.ndarray) -> np.ndarray:
            return model.filter(1 / (model.blur.power + coupling * self.laplacian))(right_side)

        scene = solved(data)
        while coupling < LAST_COUPLING:
            edges = gradients(scene)
            edges *= edges[0] ** 2 + edges[1] ** 2 > prices / coupling
            divergence = np.roll(edges[0], 1, -2) - edges[0] + np.roll(edges[1], 1, -1) - edges[1]
            scene = solved(data + coupling * divergence)
            coupling *= GROWTH
        residual = self.values - model.blur.forward(scene)
        return EdgeData(gradients(scene) * self.say, gradients(residual) / self.slope)


def _weight(noise: float, thresholds: L0Thresholds) -> float:
    return LEAST_WEIGHT + NOISE_WEIGHT * max(noise, thresholds.least_noise) ** 2


def edge_data(regions: Light, psfs: np.ndarray, noise: float) -> EdgeData:
    return _L0Regions(regions, psfs, _weight(noise, MEDIUM)).edge_data(psfs)


def refined(
    level: PyramidLevel,
    regions: list[Light],
    psf: np.ndarray,
    steps: int,
    thresholds: L0Thresholds,
) -> np.ndarray:
    support = tuple(min(n + 2 * (2 + max(psf.shape) // 16), level.longest) for n in psf.shape)
    psf = previous = reframed(psf, support)
    weight = _weight(level.noise, thresholds)
    parts = in_stacks(partial(_L0Regions, weight=weight), regions, [psf])
    for _ in range(steps):
        ahead = normalised((psf + MOMENTUM * (psf - previous)).clip(0))
        data = threads.parallel_map(partial(_L0Regions.edge_data, psfs=ahead), parts)
        found = kernel_update.updated(ahead, data, support)
        previous, psf = psf, kernel_update.pruned(found, thresholds.faint, thresholds.island)
    return centred(psf)
