"""How probable a picture is under a PSF, with no network and no truth.

The picture is whitened by the spectrum that the PSF predicts, and turned by the PSF's phase. A
right PSF explains the spectrum's dips, and leaves a signal whose energy is gathered at edges.
Both count in one likelihood: that of a Gaussian signal whose variance changes from place to place.
"""

import cv2
import numpy as np

from deblur.analysis.spectrum import fit_spectra, penalties
from deblur.core import fft, threads
from deblur.operators import fourier
from deblur.operators.periodic import PeriodicModel

DIRECTIONS = 48
NEIGHBOURHOOD = 1.5  # pixels over which the variance is taken as steady
CALMEST = 0.15  # of the mean variance; without a floor, clipped areas would favour no blur


def _in_region(region: np.ndarray, psf: np.ndarray) -> float:
    (spectrum,) = fit_spectra(region[None, None], psf)
    model = PeriodicModel(region[None] - region.mean(), psf)
    laplacian = model.laplacian_spectrum()
    penalty, scene = penalties([spectrum], laplacian)[0], spectrum.scene(laplacian)
    values = fft.rfftn(model.inpaint(model.smoothly_filled(), penalty, 5)[0], 2)

    # Planks and grass favour a direction at every scale alike, which must not pass for motion.
    turn = np.arctan2(*np.ix_(*fourier.angles(model.shape)))
    sector = np.rint(turn / np.pi * DIRECTIONS).astype(int) % DIRECTIONS
    power, otf_power = fourier.power(values) / (scene * region.size), model.blur.power
    for _ in range(2):
        clear = (otf_power / (otf_power + penalty)) ** 2
        sums = (
            np.bincount(sector.ravel(), x.ravel()) + 4
            for x in (clear * power / (otf_power + penalty), clear)
        )
        otf_power = otf_power * np.divide(*sums).astype(np.float32)[sector]

    variance = scene * (otf_power + penalty)
    phase = (
        model.blur.otf.conj() + 0.5 * np.sqrt(penalty) + 1e-5
    )  # where the scene is lost, the noise passes unturned
    whitening = phase / (abs(phase) * np.sqrt(variance) + 1e-20)
    energy = model.crop(fft.irfftn(values * whitening, model.shape)) ** 2
    inner = (slice(rim := min(region.shape) // 16, -rim),) * 2
    local = cv2.GaussianBlur(energy, (0, 0), NEIGHBOURHOOD)[inner]
    return float(np.log(variance).mean() + np.log(local + CALMEST * local.mean() + 1e-12).mean())


def neg_log_likelihood(regions: list[np.ndarray], psf: np.ndarray) -> float:
    """Minus twice the log-likelihood per pixel, up to a constant."""
    return float(np.mean(threads.parallel_map(lambda region: _in_region(region, psf), regions)))
