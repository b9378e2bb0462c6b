"""Random camera shake."""

import math

import numpy as np

from deblur.core import checks
from deblur.psf.geometry import normalised

LONGEST = 500
SAMPLES_PER_PIXEL = 24  # dense enough that a fast stretch of the path leaves no gaps
# The tremor is a sum of sinusoids. Each path draws its own values from these ranges.
HARMONICS = 12
SPECTRAL_DECAY = (1.1, 2.4)  # a harmonic's amplitude falls as its order to this power
HALF_CYCLES = (0.6, 1.5)  # of the fundamental, during the exposure


def _random_path(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Positions (y, x) at equal steps of time, in no particular unit."""
    time = np.linspace(0, 1, samples)
    orders = np.arange(1, HARMONICS + 1)
    amplitudes = rng.normal(size=(2, HARMONICS)) / orders ** rng.uniform(*SPECTRAL_DECAY)
    phases = rng.uniform(0, 2 * np.pi, (2, HARMONICS, 1))
    waves = np.sin(rng.uniform(*HALF_CYCLES) * np.pi * orders[:, None] * time + phases)
    tremor = (amplitudes[..., None] * waves).sum(axis=1)
    drift = rng.normal(size=(2, 1)) * time
    return tremor + drift


def rasterised(path: np.ndarray, size: float) -> np.ndarray:
    """The PSF of a path, scaled to span `size` pixels. Each position is spread bilinearly."""
    path = path - path.mean(axis=1, keepdims=True)
    path *= max(size - 1, 0) / np.ptp(path, axis=1).max()
    reach = math.ceil(abs(path).max())
    pixels = np.arange(-reach, reach + 1)
    row_weights, column_weights = np.maximum(1 - abs(path[..., None] - pixels), 0)
    return normalised(row_weights.T @ column_weights)


def shake(size: float = 21, seed: int | np.random.Generator | None = None) -> np.ndarray:
    """Draw the PSF of a hand-held exposure whose path spans `size` pixels.

    The path is a drift plus tremor with a falling spectrum, so it ranges from a bent streak to
    loops, and is brightest where the hand lingers. Its centre of mass is the array's centre.

    >>> round(float(shake(15, seed=0).sum()), 6)
    1.0
    """
    size = checks.number("size", size, 0, LONGEST, above=True)
    path = _random_path(SAMPLES_PER_PIXEL * math.ceil(size + 4), checks.generator(seed))
    return rasterised(path, size)
