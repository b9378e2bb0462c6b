"""What kind of measurement an image is, and its background and noise, found once for all tiles."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from deblur.analysis import background, defects
from deblur.analysis.photon_noise import PhotonNoise, measure_noise
from deblur.analysis.source import Source
from deblur.psf.geometry import fwhm

PLANE_SAMPLE, VOLUME_SAMPLE = (256, 256), (48, 128, 128)
SPREAD_SAMPLES, CONTRASTY_SAMPLES = 4, 2
SMALLEST = 16  # pixels a side, below which nothing can be measured
LEAST_WIDTH = 1.5  # pixels
LEAST_WIDTH_FOR_GAIN = 3
LEAST_HIDDEN = 1.3  # times the pixels' own noise; less is within the error of measuring
QUANTUM_SAMPLE = 5_000
GROUND_WIDTH = 6  # pixels that are averaged to find the darkest ground
DARKEST, GROUND_SIGMAS = 0.002, 2.9  # a quantile, and how far noise puts it below the mean
LEAST_GROUND = 0.2  # of a plane, for it to be objects on a dark ground
GLANCE_STRIDE = 8  # rows
GROUND_STEPS = 3  # between neighbours: a ground of pure noise spans half as many
SCENE_LOPSIDEDNESS = 2
HAZE = 3  # the most that haze lifts the darkest ground, in mean brightnesses above that ground


class Subject(Enum):
    POINTS = auto()  # stars or beads, on a sky that may vary
    OBJECTS = auto()  # a volume, or cells or a planet, on an even ground
    SCENE = auto()  # anything, with no background to tell apart


@dataclass(frozen=True)
class Channel:
    """In the solvers' units."""

    noise: PhotonNoise
    ground: float  # the level of the darkest parts
    floor: float  # the least that they could have without their haze
    smoothed_sigma: float  # of the ground, when it is smoothed to the PSF's width
    quantum: float  # what a single count adds

    @property
    def sigma(self) -> float:
        return self.noise.sigma(self.ground)

    @property
    def unit(self) -> float:
        """To judge outliers by: in a dim frame one count is many sigmas, but no defect."""
        return max(self.sigma, self.quantum)

    def smoothed_sigma_at(self, level: np.ndarray) -> np.ndarray:
        more_photons = self.noise.gain * np.maximum(level - self.ground, 0) / self.sigma**2
        return np.asarray(self.smoothed_sigma * np.sqrt(1 + more_photons))


def core_width(psf: np.ndarray) -> float:
    """The FWHM within a plane, in pixels, or most of a streak's length."""
    span = max(np.ptp(index) for index in (psf > psf.max() / 4).nonzero()[-2:])
    return max(*fwhm(np.pad(psf, 1))[-2:], span / math.sqrt(2), LEAST_WIDTH)


def _cleaned(sample: np.ndarray) -> np.ndarray:
    return np.where(defects.padding(sample), np.nan, sample)


def _least_step(samples: list[np.ndarray]) -> float:
    """Between any two values, which for whole counts is one count."""
    values = np.concatenate([x.ravel()[:: x.size // QUANTUM_SAMPLE + 1] for x in samples])
    steps = np.diff(np.unique(values[np.isfinite(values)]))
    return float(steps.min()) if steps.size else 0.0


def _ground(samples: list[np.ndarray], noise: PhotonNoise) -> tuple[float, np.ndarray]:
    """Its level, and which of the pixels lie on it."""
    smooth = np.concatenate([background.smoothed(x, GROUND_WIDTH).ravel() for x in samples])
    smooth = smooth[np.isfinite(smooth)]
    if not smooth.size:
        return 0.0, np.zeros(1, bool)
    lowest = float(np.quantile(smooth, DARKEST))
    spread = GROUND_SIGMAS * noise.sigma(lowest) * background.white_noise_share(GROUND_WIDTH)
    on_ground = smooth <= lowest + 2 * spread
    return min(float(smooth[on_ground].mean(dtype=float)), lowest + spread), on_ground


class Detector:
    """Measures samples of a source that was blurred by `psf`."""

    def __init__(self, source: Source, psf: np.ndarray) -> None:
        self.source, self.psf = source, psf
        self._size = VOLUME_SAMPLE if psf.ndim == 3 else PLANE_SAMPLE
        self._spread = source.spread_samples(self._size, SPREAD_SAMPLES)

    @cached_property
    def width(self) -> float:
        return core_width(self.psf)

    @cached_property
    def _windows(self) -> list[np.ndarray]:
        source, spread = self.source, self._spread
        is_large = math.prod(source.shape) > 1.2 * sum(x[0].size for x in spread)
        if is_large or math.prod(source.planes) > 1:
            return spread + list(source.samples(self._size, CONTRASTY_SAMPLES))
        return spread

    @cached_property
    def _samples(self) -> list[list[np.ndarray]]:
        """By channel."""
        return [[_cleaned(x[i]) for x in self._windows] for i in range(self.source.channels)]

    def _is_plainly_a_scene(self) -> bool:
        """A quick look, which spares most photographs the measuring."""
        rows = np.concatenate([x[:, ::GLANCE_STRIDE].mean(0) for x in self._windows])
        values = rows[rows > np.fmin.reduce(rows, None)]  # the least may be padding
        if not values.size:
            return False
        dark, low, middle = np.sort(values)[
            [int(x * values.size) for x in (0.01, LEAST_GROUND, 0.5)]
        ]
        top = max(np.fmax.reduce(x, None) for x in self._windows)
        step = np.mean(np.nan_to_num(abs(np.diff(rows))))
        lacks_ground = self.source.is_photographic or low - dark > GROUND_STEPS * step
        return bool(lacks_ground and top - middle < SCENE_LOPSIDEDNESS * (middle - dark))

    @staticmethod
    def can_measure(source: Source, psf: np.ndarray) -> bool:
        return psf.ndim in (2, 3) and min(source.shape[-2:]) >= SMALLEST

    def _noise(self, samples: list[np.ndarray]) -> PhotonNoise:
        def measured(sample: np.ndarray) -> np.ndarray:
            return np.where(
                defects.filler(sample) | defects.saturated(sample, _least_step([sample])),
                np.nan,
                sample,
            )

        return measure_noise([measured(sample) for sample in samples])

    def _channel(self, samples: list[np.ndarray], subject: Subject) -> Channel:
        noise = self._noise(samples)
        ground, _ = _ground(samples, noise)
        known = np.concatenate([x[np.isfinite(x)] for x in samples])
        mean = float(known.mean(dtype=float)) if known.size else ground
        # Out-of-focus light can cover a whole stack; then only the noise tells where zero is.
        floor = max(noise.zero, ground - HAZE * max(mean - ground, 0), min(ground, 0))
        if subject is Subject.POINTS:
            noise = self._sky_noise(samples, noise, ground)
        smoothed_sigma = noise.sigma(ground) * background.white_noise_share(self.width)
        quantum = max(noise.gain, _least_step(samples))
        return Channel(noise, ground, min(floor, ground), smoothed_sigma, quantum)

    def _sky_noise(self, samples: list[np.ndarray], noise: PhotonNoise, sky: float) -> PhotonNoise:
        """Resampling hides noise from single pixels, and narrow or crowded stars pass for gain."""
        seen = background.smoothed_noise(samples)
        hidden = (seen or 0) / noise.sigma(sky)
        factor = hidden**2 if hidden > LEAST_HIDDEN else 1
        has_gain = seen is not None and self.width >= LEAST_WIDTH_FOR_GAIN
        return PhotonNoise(noise.gain * factor * has_gain, sky, noise.sigma(sky) ** 2 * factor)

    def channels(self, subject: Subject) -> list[Channel]:
        return [self._channel(samples, subject) for samples in self._samples]

    def subject(self) -> Subject:
        if self.psf.ndim == 3:
            return Subject.OBJECTS
        if self._is_plainly_a_scene():
            return Subject.SCENE
        grey = [np.mean(channels, 0) for channels in zip(*self._samples, strict=True)]
        noise = self._noise(grey)
        sigma = max(noise.sigma(0), _least_step(grey))
        may_be_lamps = self.source.is_photographic or self.source.channels > 1
        if background.shows_points(grey, self.width, sigma, may_be_lamps):
            return Subject.POINTS
        if self.source.is_photographic:
            return Subject.SCENE
        on_ground = _ground(grey, noise)[1]
        return Subject.OBJECTS if on_ground.mean() > LEAST_GROUND else Subject.SCENE
