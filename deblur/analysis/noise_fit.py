"""Measuring an image's noise and detail, once, for all its tiles."""

from typing import NamedTuple

import numpy as np

from deblur.analysis.source import Source
from deblur.analysis.spectrum import Spectrum, fit_spectra
from deblur.core import colour, fft
from deblur.operators.periodic import PeriodicModel
from deblur.psf.field import Kernel, PSFField, psf_in

SAMPLED_PIXELS = 600_000
LOCAL_SAMPLES, LEAST_LOCAL_SIDE = 12, 128


class Sample(NamedTuple):
    planes: np.ndarray  # (channel, *space)
    psf: np.ndarray


def sample_size(psf: np.ndarray) -> tuple[int, ...]:
    """Large enough for a periodogram to resolve the OTF's zeros."""
    least, most = (256, 768) if psf.ndim < 3 else (64, 128)
    return tuple(int(np.clip(64 * -(-max(psf.shape[-2:]) // 8), least, most)) for _ in psf.shape)


def filled(sample: np.ndarray) -> np.ndarray:
    """A (channel, *space) sample with its NaN gaps closed smoothly."""
    gaps = np.isnan(sample)
    if not gaps.any():
        return sample
    model = PeriodicModel(
        np.where(gaps, 0, sample), np.ones((1,) * (sample.ndim - 1)), "open", gaps
    )
    return model.crop(model.smoothly_filled())


def spectrum_samples(source: Source, psf: np.ndarray) -> list[np.ndarray]:
    size = tuple(map(min, sample_size(psf), source.shape, strict=True))
    samples = source.samples(size, int(np.clip(SAMPLED_PIXELS // np.prod(size), 2, 9)))
    return [filled(sample) for sample in samples]


def local_samples(source: Source, kernel: Kernel) -> list[Sample]:
    """Under a PSF that varies they are small, so that each has about one PSF."""
    if not isinstance(kernel, PSFField):
        return [Sample(planes, kernel) for planes in spectrum_samples(source, kernel)]
    side = fft.fast_length(max(LEAST_LOCAL_SIDE, kernel.step, 3 * max(kernel.shape)))
    return [
        Sample(filled(source.peek(index).astype(np.float32)), psf_in(kernel, index[-2:]))
        for index in source.windows((side, side), LOCAL_SAMPLES)
    ]


def fit_source(source: Source, psf: np.ndarray) -> list[Spectrum]:
    """One spectrum for each opponent colour."""
    return fit_spectra(
        np.stack([colour.to_opponent(x) for x in spectrum_samples(source, psf)]), psf
    )


def noise_level(source: Source, spectrum: Spectrum) -> float:
    """The noise in one channel, as a fraction of full scale, or in a float image's own units."""
    return spectrum.effective * source.channels**0.5 * source.coding.span / source.coding.white


def noise_words(source: Source, spectrum: Spectrum) -> str:
    level = noise_level(source, spectrum)
    photographic = source.coding.white == 255 or 0.05 < source.coding.span / source.coding.white < 2
    return f"noise {level:.2%}" if photographic else f"noise {level * source.coding.white:.3g}"
