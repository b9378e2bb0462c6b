"""The PSFs that a few numbers describe, and fitting them to a free-form estimate."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from deblur.operators import fourier
from deblur.psf import shapes
from deblur.psf.geometry import centroid, offsets, trimmed

Family = Literal["shake", "motion", "defocus", "gaussian"]
LEAST_SIZE: dict[Family, float] = {"motion": 1.5, "defocus": 1.2, "gaussian": 2.0}


@dataclass(frozen=True)
class ParametricPSF:
    """`size` is a streak's length, a disk's diameter, or five sigmas."""

    family: Family
    size: float
    angle: float = 0.0

    def psf(self) -> np.ndarray:
        if self.family == "motion":
            return trimmed(shapes.motion(self.size, self.angle))
        if self.family == "defocus":
            return shapes.disk(self.size / 2)
        return shapes.gaussian(2 * int(0.65 * self.size) + 3, self.size / 5)

    def neighbours(self, step: float) -> list[ParametricPSF]:
        """The shapes whose outline lies about `step` of the size away."""
        sizes = (
            max(self.size * factor, LEAST_SIZE[self.family])
            for factor in (1 + step, 1 / (1 + step))
        )
        near = [ParametricPSF(self.family, size, self.angle) for size in sizes]
        turns = [np.degrees(step), -np.degrees(step)] if self.family == "motion" else []
        return near + [
            ParametricPSF(self.family, self.size, float(self.angle + t) % 180) for t in turns
        ]

    def words(self) -> str:
        if self.family == "motion":
            return f"straight motion, {self.size:.0f} px at {round(self.angle) % 180} degrees"
        if self.family == "defocus":
            return f"defocus, radius {self.size / 2:.1f} px"
        if self.family == "gaussian":
            return f"Gaussian softness, sigma {self.size / 5:.1f} px"
        return f"camera shake, about {self.size:.0f} px"


def _spread(psf: np.ndarray) -> tuple[np.ndarray, float]:
    """The variances along the PSF's minor and major axes, and the latter's angle."""
    places = np.stack(np.meshgrid(*map(offsets, psf.shape), indexing="ij")).reshape(2, -1)
    places = places - centroid(psf)[:, None]
    variances, axes = np.linalg.eigh(places * psf.ravel() @ places.T)
    return variances.clip(0), float(np.degrees(np.arctan2(-axes[0, 1], axes[1, 1])) % 180)


def extent(psf: np.ndarray) -> float:
    """The span that holds nearly all the light, along the PSF's longest direction."""
    turn = np.radians(_spread(psf)[1])
    along = offsets(psf.shape[1]) * np.cos(turn) - offsets(psf.shape[0])[:, None] * np.sin(turn)
    ends = np.quantile(along.ravel(), (0.03, 0.97), weights=psf.ravel(), method="inverted_cdf")
    return float(np.ptp(ends) / 0.94 + 1)


def fitted(family: Family, psf: np.ndarray) -> tuple[ParametricPSF, float]:
    """The nearest shape of a family, and the share of the transfer function that it misses."""
    grid, model = (min(2 * max(psf.shape) + 16, 192),) * 2, np.zeros(1, np.float32)
    weights = 1 / (fourier.laplacian_spectrum(grid, model) + 0.3)
    target = abs(fourier.transfer(psf, grid, model))

    def miss(shape: ParametricPSF) -> float:
        return float(
            np.sum(weights * (abs(fourier.transfer(shape.psf(), grid, model)) - target) ** 2)
        )

    (minor, major), angle = _spread(psf)
    sizes = {"motion": 12 * (major - minor) + 1, "defocus": 8 * (major + minor)}
    size = float(sizes.get(family, 12.5 * (major + minor))) ** 0.5
    best = ParametricPSF(
        family, max(size, LEAST_SIZE[family]), angle if family == "motion" else 0.0
    )
    least = miss(best)
    for step in (0.2, 0.1, 0.1, 0.05, 0.025, 0.012, 0.006):
        for shape in best.neighbours(step):
            if (value := miss(shape)) < least:
                best, least = shape, value
    return best, least / float(np.sum(weights * target**2))
