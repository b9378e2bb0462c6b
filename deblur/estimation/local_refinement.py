"""Letting each patch's PSF depart from the camera's path, for parallax, traffic and lenses.

Alone, a patch has too few edges to hold its PSF, so each is corrected by its neighbours' too.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import ndimage

from deblur.analysis.light import Light
from deblur.core import boxes
from deblur.core.arrays import Shape
from deblur.estimation import edge_step, kernel_update, l0_refinement
from deblur.psf.field import PSFField
from deblur.psf.geometry import (
    balanced,
    centred,
    common_shape,
    reframed,
    rescaled,
    stacked,
    wrapped,
)


@dataclass(frozen=True)
class LocalSchedule:
    """The work on one level."""

    scale: float
    edge_steps: int
    l0_steps: int
    pooling: float  # the sigma of a patch's neighbourhood, in patches


SCHEDULES = (LocalSchedule(0.5, 5, 0, 0.8), LocalSchedule(1, 3, 3, 0.7))
SHORTEST_SHRUNK = 14  # pixels: a shorter PSF would collapse on the smaller level
LEAST_STEP, MOST_NODES, LARGEST_PATCH = 96, 12, 128
GROWTH = 3  # pixels on each side
FLATTENING, FAINT, ISLAND = 0.95, 0.05, 0.03
LEAST_NOISE = 0.005


@dataclass(frozen=True)
class Lattice:
    """Nodes at the centres of square cells that cover a frame."""

    frame: Shape
    step: int

    @classmethod
    def on(cls, frame: Shape, psf_length: int) -> Lattice:
        return cls(frame, max(LEAST_STEP, 2 * psf_length, -(-max(frame) // MOST_NODES)))

    @property
    def counts(self) -> Shape:
        return tuple(max(round(n / self.step), 2) for n in self.frame)

    @property
    def places(self) -> np.ndarray:
        """As (node, 2)."""
        first = (np.array(self.frame) - (np.array(self.counts) - 1) * self.step) // 2
        return np.array(list(np.ndindex(self.counts))) * self.step + first

    def patches(self, light: Light, scale: float, psf_length: int) -> list[Light]:
        wanted = min(self.step * scale, max(LARGEST_PATCH, 3 * psf_length))
        side = min(round(wanted), *light.values.shape)
        corners = (self.places * scale - side / 2).clip(0, np.subtract(light.values.shape, side))
        return [light.part(boxes.box(x, (side, side))) for x in corners.astype(int).tolist()]

    def field(self, psfs: list[np.ndarray], frame: Shape) -> PSFField:
        """For the picture at any size."""
        factor = max(frame) / max(self.frame)
        psfs = [balanced(rescaled(psf, factor) if factor > 1.01 else psf) for psf in psfs]
        nodes = stacked(psfs).astype(np.float32)
        origin = tuple(-round(n * factor) for n in self.places[0].tolist())
        nodes = nodes.reshape(*self.counts, *nodes.shape[1:])
        return PSFField(nodes, round(self.step * factor), frame, origin)


def _updated(
    psfs: list[np.ndarray], data: list[kernel_update.EdgeData], counts: Shape, pooling: float
) -> list[np.ndarray]:
    support = tuple(n + 2 * GROWTH for n in common_shape(psfs))
    lags = kernel_update.lag_grid(support)
    terms = kernel_update.evened_correlations(data, lags).reshape(2, *counts, *lags)
    terms = ndimage.gaussian_filter(terms, pooling, mode="nearest", truncate=2.5, axes=(1, 2))
    autocorrelation, correlation = terms.reshape(2, -1, *lags)
    starts = np.stack([wrapped(psf.astype(np.float32), lags) for psf in psfs])
    room = wrapped(np.ones(support, np.float32), lags)
    solved = kernel_update.projected_fista(autocorrelation, correlation, starts, room)
    found = (reframed(psf, support).astype(float) for psf in np.fft.fftshift(solved, (1, 2)))
    return [centred(kernel_update.pruned(psf, FAINT, ISLAND)) for psf in found]


def refined(
    light: Light, noise: float, lattice: Lattice, psfs: list[np.ndarray]
) -> list[np.ndarray]:
    """From a PSF for each node, to better ones."""
    length, scale = max(common_shape(psfs)), 1.0
    for schedule in SCHEDULES[length < SHORTEST_SHRUNK :]:
        if schedule.scale != scale:
            psfs, scale = [rescaled(psf, schedule.scale / scale) for psf in psfs], schedule.scale
        patches = lattice.patches(
            light.shrunk(scale) if scale < 1 else light, scale, round(length * scale)
        )
        by_network = partial(edge_step.predicted_edges, noise=max(noise * scale, LEAST_NOISE))
        by_l0 = partial(l0_refinement.edge_data, noise=noise * scale)
        steps = [(by_network, FLATTENING)] * schedule.edge_steps + [(by_l0, 1)] * schedule.l0_steps
        for find_edges, flattening in steps:
            data = edge_step.in_stacks(find_edges, patches, psfs)
            psfs = _updated(psfs, data, lattice.counts, schedule.pooling)
            psfs = [kernel_update.flattened(psf, flattening) for psf in psfs]
    return psfs
