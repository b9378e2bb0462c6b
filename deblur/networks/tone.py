"""The tone network's inputs, for training and inference alike.

Only under the right curve is a picture a convolution, with nothing but noise at the zeros of the
OTF. A wrong curve makes harmonics of the scene, which fill those zeros and ring unevenly. So the
network is shown a Wiener restoration and its residual under each of two curves.
"""

import cv2
import numpy as np

from deblur.core import arrays, fft
from deblur.core.tone import IDENTITY, ToneCurve
from deblur.networks.edges import wiener_weight
from deblur.operators.periodic import PeriodicModel
from deblur.operators.protocol import Boundary

INPUTS = 8
CAMERA = ToneCurve(2.25)  # its second output is the log of the true exponent over this one
RESIDUAL_WEIGHT = 0.001  # of the squared gradient: so low that little of the scene is left over
PASSBAND = 0.2  # of the Laplacian's spectrum; above it, harmonics are lost in noise
CG_ITERATIONS = 5
CLIPPED = 0.97


def _under(
    curve: ToneCurve, stored: np.ndarray, psf: np.ndarray, noise: float, boundary: Boundary
) -> tuple[np.ndarray, np.ndarray]:
    """The grey restoration and the residual, both in stored values."""
    light = curve.to_light(stored).mean(0, keepdims=True)
    mean = light.mean()
    model = PeriodicModel(light - mean, psf, boundary)
    laplacian = model.laplacian_spectrum()
    penalty = RESIDUAL_WEIGHT * laplacian + 1e-9
    values = model.inpaint(model.smoothly_filled(), penalty, CG_ITERATIONS)
    restored = model.crop(model.deconvolved(values, wiener_weight(noise) * laplacian)) + mean
    response = penalty / (penalty + model.blur.power) / (1 + laplacian / PASSBAND)
    residual = model.crop(model.filter(response)(values))
    if not curve.is_identity:  # the filter carries the noise of bright parts into dark ones
        spread = fft.irfftn(response, model.shape) ** 2
        spread_over = model.filter(fft.rfftn(spread / spread.sum(), 2).real)
        variance = spread_over(curve.slope(curve.to_stored(values + mean)) ** 2)
        residual /= np.sqrt(model.crop(variance).clip(1e-4))
    return curve.to_stored(restored)[0].clip(-0.3, 1.3), residual[0]


def inputs(
    stored: np.ndarray, psf: np.ndarray, noise: float, boundary: Boundary = "open"
) -> np.ndarray:
    """The `INPUTS` channels for (channel, row, column) values whose white is 1."""
    grey = stored.mean(0)
    (plain, plain_residual), (curved, curved_residual) = (
        _under(curve, stored, psf, noise, boundary) for curve in (IDENTITY, CAMERA)
    )
    residuals = np.stack([plain_residual, curved_residual])
    residuals /= np.median(abs(residuals[:, ::3, ::3])) * 3 + 1e-7
    energies = [cv2.blur(residual**2, (7, 7)).clip(0) + 1e-3 for residual in residuals]
    channels = [
        2 * (grey - 0.4),
        4 * (plain - grey),
        4 * (curved - grey),
        arrays.arcsinh(20 * (curved - plain)),
        *arrays.arcsinh(residuals),
        2 * (energies[0] - energies[1]) / (energies[0] + energies[1]),
        (stored >= CLIPPED).mean(0),
    ]
    return np.stack(channels, dtype=np.float32)
