"""A fluorescence microscope's PSF, from scalar diffraction theory (Gibson and Lanni 1992).

Lengths are in micrometres, but for wavelengths as callers give them, which are in nanometres.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from deblur.core import checks
from deblur.core.errors import DeblurError
from deblur.psf import shapes
from deblur.psf.geometry import normalised, offsets

OIL = 1.515
STOKES_RATIO = 1.06  # emission over excitation wavelength, typical of common dyes
AIRY_RADIUS = 0.61  # wavelengths over NA
# How far a PSF reaches where no shape is given. A widefield's haze goes on; a confocal's ends.
WIDEFIELD_REACH, CONFOCAL_REACH = (6, 10), (3, 4)  # axial widths, and Airy radii
LONGEST_REACH, LEAST_WIDTHS = 64, 2  # pixels, unless that would cut into the core
HAZE_REACH = (15, 30, 30)  # voxels: coarse ones make more of a widefield's haze affordable
SAMPLES_PER_RADIUS, MOST_SUBPIXELS = 6, 15  # for summing the light over a pixel's area
RAYS_PER_RADIAN, FEWEST_RAYS, MOST_RAYS = 2, 200, 4000
PROFILE_STEPS_PER_RADIUS, MOST_PROFILE_STEPS = 40, 4000
FOCUS_STEPS = 400
MOST_FINE_VALUES = 2**28

Voxel = float | Sequence[float]


@dataclass(frozen=True)
class Objective:
    """With the emitter that it looks at, `depth` beyond the coverslip."""

    na: float
    wavelength: float
    immersion: float
    sample: float
    depth: float

    @property
    def aperture(self) -> float:
        """Away from the coverslip, no ray is steeper than the sample's own index allows."""
        return min(self.na, self.sample) if self.depth else self.na

    @property
    def airy_radius(self) -> float:
        return AIRY_RADIUS * self.wavelength / self.aperture

    @property
    def axial_width(self) -> float:
        """At half maximum, without aberration."""
        sag = self.immersion - math.sqrt(self.immersion**2 - self.aperture**2)
        return 0.88 * self.wavelength / sag

    @property
    def focal_range(self) -> tuple[float, float]:
        """Where the paraxial and the steep rays come to a focus, in travel of the stage."""
        if not self.depth:
            return 0, 0
        steep = (0.9 * self.aperture) ** 2
        ratio = math.sqrt((self.immersion**2 - steep) / (self.sample**2 - steep))
        near, far = sorted([self.depth * self.immersion / self.sample, self.depth * ratio])
        return near, far

    def intensity(self, stage: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """By stage position and distance from the axis: Kirchhoff's integral over the pupil."""
        from scipy.special import j0

        wavenumber = 2 * math.pi / self.wavelength
        phase_range = wavenumber * self.aperture * (radii.max() + np.ptp(stage))
        rays = int(np.clip(RAYS_PER_RADIAN * phase_range, FEWEST_RAYS, MOST_RAYS))
        sines = self.aperture * (np.arange(rays) + 0.5) / rays  # times the index, in any medium
        in_sample = self.depth * np.sqrt(np.maximum(self.sample**2 - sines**2, 0))
        in_immersion = np.outer(stage, np.sqrt(self.immersion**2 - sines**2))
        pupil = sines * np.exp(1j * wavenumber * (in_sample - in_immersion))
        rings = j0(wavenumber * np.outer(sines, radii))
        return ((pupil.real @ rings) ** 2 + (pupil.imag @ rings) ** 2) / rays**2

    def best_focus(self) -> float:
        near, far = self.focal_range
        if near == far:
            return near
        stage = np.linspace(near - self.axial_width, far + self.axial_width, FOCUS_STEPS)
        return float(stage[self.intensity(stage, np.zeros(1)).argmax()])

    def planes(self, stage: np.ndarray, radii: np.ndarray) -> Callable[[int], np.ndarray]:
        """A function from a stage position's index to the intensity at `radii`."""
        steps = int(PROFILE_STEPS_PER_RADIUS * radii.max() / self.airy_radius) + 2
        knots = np.linspace(0, radii.max(), min(steps, MOST_PROFILE_STEPS))
        profiles = self.intensity(stage, knots)
        return lambda index: np.interp(radii, knots, profiles[index])


def _wavelength(name: str, nanometres: float) -> float:
    return checks.number(f"{name} in nanometres", nanometres, 100, 3000) / 1000


def _objective(
    na: float, wavelength: float, immersion: float, sample: float | None, depth: float
) -> Objective:
    na = checks.number("NA", na, 0.01, 2)
    immersion = checks.number("immersion's refractive index", immersion, 1, 2)
    if na >= immersion:
        raise DeblurError(
            f"An NA of {na:g} needs an immersion of a higher index than {immersion:g}; "
            "check both (air is 1, water 1.333 and oil 1.515)."
        )
    sample = checks.number("sample's refractive index", sample or immersion, 1, 2)
    depth = checks.number("depth in micrometres", depth, 0, 1000)
    return Objective(na, _wavelength("wavelength", wavelength), immersion, sample, depth)


def voxel_sides(voxel: Voxel) -> list[float]:
    """(y, x) or (z, y, x); one number is a square pixel."""
    sides = [
        checks.number("voxel size in micrometres", side, 1e-3, 50)
        for side in np.ravel(voxel).tolist()
    ]
    if not 0 < len(sides) <= 3:
        raise DeblurError(f"The voxel size has {len(sides)} numbers; give z, y and x, or y and x.")
    return sides * 2 if len(sides) == 1 else sides


def voxel_size(voxel: Voxel) -> dict[str, float]:
    """By the letters of a picture's axes."""
    return dict(zip("XYZ", voxel_sides(voxel)[::-1], strict=False))


def _default_shape(objective: Objective, voxel: list[float], reach: tuple[int, int]) -> list[int]:
    near, far = objective.focal_range
    axial = objective.axial_width + (far - near) / reach[0]
    axes = [(axial, reach[0]), *[(objective.airy_radius, reach[1])] * 2][-len(voxel) :]
    pixels = [
        max(min(widths * width / side, LONGEST_REACH), LEAST_WIDTHS * width / side)
        for (width, widths), side in zip(axes, voxel, strict=True)
    ]
    if reach == WIDEFIELD_REACH and len(voxel) == 3:
        pixels = [max(n, min(2 * n, most)) for n, most in zip(pixels, HAZE_REACH, strict=True)]
    return [2 * math.ceil(n) + 1 for n in pixels]


@dataclass(frozen=True)
class Grid:
    """The PSF's planes, each divided finely enough to sum the light over a pixel's area."""

    shape: list[int]
    stage: np.ndarray
    subpixels: int
    pitch: tuple[float, float]

    @classmethod
    def of(
        cls, objective: Objective, voxel: Voxel, shape: shapes.Size | None, reach: tuple[int, int]
    ) -> Grid:
        sides = voxel_sides(voxel)
        size = _default_shape(objective, sides, reach) if shape is None else shape
        lengths = shapes.shape_of(size, len(sides))
        if len(lengths) > len(sides) or len(lengths) < 2:
            raise DeblurError(
                f"The shape has {len(lengths)} axes but the voxel size {len(sides)}; match them."
            )
        wanted = math.ceil(SAMPLES_PER_RADIUS * max(sides[-2:]) / objective.airy_radius)
        affordable = math.isqrt(MOST_FINE_VALUES // math.prod(lengths))
        subpixels = min(wanted, MOST_SUBPIXELS, affordable) | 1
        travel = offsets(lengths[0]) * sides[0] if len(lengths) == 3 else np.zeros(1)
        pitch = sides[-2] / subpixels, sides[-1] / subpixels
        return cls(lengths, objective.best_focus() + travel, subpixels, pitch)

    def radii(self, margins: tuple[int, int] = (0, 0)) -> np.ndarray:
        """Each subpixel's distance from the axis, with `margins` more of them on each side."""
        y, x = (
            (np.arange(-more, n * self.subpixels + more) - n // 2 * self.subpixels) * pitch
            - self.subpixels // 2 * pitch
            for n, pitch, more in zip(self.shape[-2:], self.pitch, margins, strict=True)
        )
        return np.hypot(y[:, None], x)

    def binned(self, plane_at: Callable[[int], np.ndarray]) -> np.ndarray:
        cells = (self.shape[-2], self.subpixels, self.shape[-1], self.subpixels)
        planes = [plane_at(index).reshape(cells).sum((1, 3)) for index in range(len(self.stage))]
        return normalised(np.reshape(planes, self.shape))


def widefield(
    na: float,
    wavelength: float,
    voxel: Voxel,
    immersion: float = OIL,
    sample: float | None = None,
    depth: float = 0,
    shape: shapes.Size | None = None,
) -> np.ndarray:
    """A widefield fluorescence microscope's PSF, centred on its best focus.

    Parameters
    ----------
    wavelength
        Of the emission, in nanometres.
    voxel
        (z, y, x) in micrometres; (y, x) gives the focal plane alone.
    immersion, sample
        Refractive indices. The sample's is the immersion's by default.
    depth
        Micrometres from the coverslip into the sample. Later planes are taken to lie deeper.

    >>> widefield(1.4, 520, (0.2, 0.08, 0.08)).shape
    (31, 61, 61)
    """
    objective = _objective(na, wavelength, immersion, sample, depth)
    grid = Grid.of(objective, voxel, shape, WIDEFIELD_REACH)
    return grid.binned(objective.planes(grid.stage, grid.radii()))


def confocal(
    na: float,
    wavelength: float,
    voxel: Voxel,
    immersion: float = OIL,
    sample: float | None = None,
    depth: float = 0,
    shape: shapes.Size | None = None,
    excitation: float | None = None,
    pinhole: float = 1,
) -> np.ndarray:
    """A point-scanning confocal's PSF: the excitation's, times the emission's through the pinhole.

    The arguments are those of `widefield`. `excitation` is the laser's wavelength, by default 6%
    under the emission's, and `pinhole` is a diameter in Airy units.

    >>> confocal(1.4, 520, (0.2, 0.08, 0.08), excitation=488).shape
    (17, 25, 25)
    """
    from scipy.signal import fftconvolve

    objective = _objective(na, wavelength, immersion, sample, depth)
    laser = _wavelength(
        "excitation", wavelength / STOKES_RATIO if excitation is None else excitation
    )
    grid = Grid.of(objective, voxel, shape, CONFOCAL_REACH)
    radius = checks.number("pinhole in Airy units", pinhole, 0.01, 20) * objective.airy_radius

    # The pinhole gathers light from beyond the PSF's own frame.
    y, x = (offsets(2 * math.ceil(radius / pitch) + 1) * pitch for pitch in grid.pitch)
    opening = np.clip((radius - np.hypot(y[:, None], x)) / max(grid.pitch) + 0.5, 0, 1)
    emitted = objective.planes(grid.stage, grid.radii((len(y) // 2, len(x) // 2)))
    excited = replace(objective, wavelength=laser).planes(grid.stage, grid.radii())
    return grid.binned(lambda i: excited(i) * fftconvolve(emitted(i), opening, "valid").clip(0))
