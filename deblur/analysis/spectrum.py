"""Telling scene from noise in a blurred picture's power spectrum.

The spectrum is modelled as ``|otf|^2 scene + noise``. The scene is a sum of power laws. The noise
is white, plus smooth coloured terms for what else fills the OTF's zeros: compression, denoising
in the camera, and error in the PSF. All weights are fitted by Whittle's likelihood.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from deblur.core import arrays, fft, threads
from deblur.core.arrays import Array
from deblur.operators import fourier

COLOURED_PENALTY = 0.15  # coloured noise must explain the data this much better than the scene does
FLAT_PENALTY = 0.03  # and a scene that is nearly white, this much better than noise does
COUNT_POWER = 0.7  # real scenes stray from any power law, so a crowded cell is not that much surer
LEAST_NOISE = 2e-4  # of the picture's range
RINGS, SHELLS = 24, 24  # bins by frequency and by the OTF's power
ITERATIONS = 120


def _scene_terms(laplacian: Array) -> list[Array]:
    """The powers 0.5, 1, 1.5 and 2 of 1 / laplacian; photographs lie near 1.2."""
    root = 1 / (laplacian + 1e-4) ** 0.5
    square = root * root
    return [root, square, square * root, square * square]


def _noise_terms(laplacian: Array, reach: float) -> list[Array]:
    soft = 1 / (1 + laplacian * laplacian)
    return [0 * laplacian + 1, soft, soft / (laplacian + (6 / reach) ** 2)]


def _mixed(weights: ArrayLike, terms: list[Array]) -> Array:
    xp = arrays.namespace(terms[0])
    with threads.serial_blas():
        return xp.tensordot(arrays.like(weights, terms[0]), xp.stack(terms), axes=1)


@dataclass(frozen=True)
class Spectrum:
    """A fitted model of one channel.

    `white` is the deviation of the noise at the finest scale. `effective` is that of the white
    noise which would harm a restoration as much as all the fitted error does. `ratio` is the
    noise-to-signal ratio where the restoration is most sensitive to it.
    """

    scene_weights: tuple[float, ...]
    noise_weights: tuple[float, ...]
    reach: float
    white: float
    effective: float
    ratio: float
    detail: float  # the scene's root-mean-square gradient, judged at those same frequencies

    def scene(self, laplacian: Array) -> Array:
        return _mixed(self.scene_weights, _scene_terms(laplacian))

    def with_noise(self, added: float) -> Spectrum:
        """With white noise of this deviation besides."""
        white, *coloured = self.noise_weights
        effective = math.hypot(self.effective, added)
        return replace(self, noise_weights=(white + added**2, *coloured), effective=effective)


def penalties(spectra: Sequence[Spectrum], laplacian: Array) -> Array:
    """For each spectrum, noise over scene at each frequency, as the Wiener filter needs it."""
    noise = _mixed([x.noise_weights for x in spectra], _noise_terms(laplacian, spectra[0].reach))
    return noise / _mixed([x.scene_weights for x in spectra], _scene_terms(laplacian))


def taper(length: int) -> np.ndarray:
    """Tukey's window, of unit mean square."""
    edge = np.minimum(np.arange(length) + 0.5, length - np.arange(length) - 0.5) / length
    window = np.sin(np.minimum(4 * edge, 1) * np.pi / 2) ** 2
    return (window / np.sqrt(np.mean(window**2))).astype(np.float32)


def periodogram(patches: np.ndarray) -> np.ndarray:
    """The mean power of tapered patches, scaled so that white noise shows its variance."""
    axes = tuple(range(1, patches.ndim))
    window = reduce(np.multiply.outer, map(taper, patches.shape[1:]))
    tapered = (patches - patches.mean(axes, keepdims=True)) * window
    return fourier.power(fft.rfftn(tapered, len(axes))).mean(0) / window.size


def _seen_through_taper(psf: np.ndarray, model: np.ndarray) -> np.ndarray:
    """The OTF's power as a periodogram shows it: tapering fills its zeros a little."""
    shape = model.shape
    overlaps = (np.fft.irfft(abs(np.fft.rfft(taper(n))) ** 2, n) / n for n in shape)
    lags = fft.irfftn(fourier.power(fourier.transfer(psf, shape, model)), shape)
    lags *= reduce(np.multiply.outer, overlaps)
    return np.maximum(fft.rfftn(lags, psf.ndim).real, 0)


def _bins(values: np.ndarray, lowest: float, highest: float, count: int) -> np.ndarray:
    place = np.log(np.clip(values, lowest, highest) / lowest) / np.log(highest / lowest)
    return (place * (count - 1)).astype(int)


def fit_spectra(patches: np.ndarray, psf: np.ndarray | list[np.ndarray]) -> list[Spectrum]:
    """Fit each channel of (patch, channel, *space) samples whose range is about 1.

    There is one PSF, or one for each patch.
    """
    psfs, model = psf if isinstance(psf, list) else [psf], patches[0, 0]
    laplacian = np.tile(fourier.laplacian_spectrum(model.shape, model).ravel(), len(psfs))
    otf_power = np.concatenate([_seen_through_taper(one, model).ravel() for one in psfs])
    lowest = min((16 / max(model.shape)) ** 2, 1.0)  # below this, the taper's own spectrum shows
    cell = _bins(laplacian + 0.1 * laplacian**3, lowest, 200, RINGS) * SHELLS
    cell += _bins(otf_power, 1e-7, 1, SHELLS)
    cell = np.where(laplacian >= lowest, cell + 1, 0)
    counts = np.bincount(cell)
    used = np.flatnonzero(counts[1:]) + 1

    def means(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell, values)[used] / counts[used]

    def power(channel: np.ndarray) -> np.ndarray:
        return np.concatenate([periodogram(x).ravel() for x in np.split(channel, len(psfs))])

    cells = counts[used], means(laplacian), means(otf_power)
    reach = max(max(one.shape) for one in psfs)
    return [_fit(means(power(channel)), *cells, reach) for channel in patches.swapaxes(0, 1)]


def _fit(
    power: np.ndarray, counts: np.ndarray, laplacian: np.ndarray, otf_power: np.ndarray, reach: int
) -> Spectrum:
    if not power.size:  # a single pixel
        power = counts = laplacian = otf_power = np.ones(1)
    power = np.maximum(power, LEAST_NOISE**2)
    scene_terms, noise_terms = np.array(_scene_terms(laplacian)), _noise_terms(laplacian, reach)
    split = len(scene_terms)
    terms = np.concatenate([scene_terms * otf_power, noise_terms]) + 1e-30
    penalties = np.ones(len(terms))
    penalties[split + 1 :] += COLOURED_PENALTY
    penalties[0] += FLAT_PENALTY
    cell_weights = counts**COUNT_POWER
    weights = cell_weights.sum() / (terms / power @ cell_weights) / len(terms)
    for _ in range(ITERATIONS):
        predicted = weights @ terms
        weights *= (terms @ (cell_weights * power / predicted**2)) / (
            terms @ (cell_weights / predicted) * penalties
        )
        weights[split] = max(weights[split], LEAST_NOISE**2)
    weights = np.maximum(weights, 1e-18)

    scene, noise = weights[:split] @ scene_terms, weights[split:] @ noise_terms
    amplification = counts * (otf_power + 1e-12) / (otf_power + noise / scene) ** 2
    white = weights[split:] @ _noise_terms(np.array(6.5), reach)

    def typical(values: np.ndarray) -> float:
        return float(np.average(values, weights=amplification))

    return Spectrum(
        tuple(weights[:split].tolist()),
        tuple(weights[split:].tolist()),
        reach,
        white=float(white) ** 0.5,
        effective=max(typical(noise), float(white)) ** 0.5,
        ratio=float(np.exp(typical(np.log(noise / scene)))),
        detail=typical(scene * laplacian) ** 0.5,
    )
