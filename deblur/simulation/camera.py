"""One camera for all training: light is blurred, counted, clipped, bent, sharpened and compressed.

Pictures here are float32 (channel, row, column), with white at 1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import scipy.fft

from deblur.core.tone import SRGB, ToneCurve
from deblur.psf.geometry import wrapped
from deblur.simulation import lighting

MID_GREY = 0.45  # the stored value at which a camera's noise is stated
SHARPENING_SIGMA = 1.0


class Photograph(NamedTuple):
    observed: np.ndarray
    truth: np.ndarray  # the same shot with no blur, noise or compression


def _smoothed(planes: np.ndarray, sigma: float) -> np.ndarray:
    return np.stack([cv2.GaussianBlur(plane, (5, 5), sigma) for plane in planes])


def convolved(light: np.ndarray, psf: np.ndarray, periodic: bool = False) -> np.ndarray:
    if periodic:
        otf = scipy.fft.rfft2(wrapped(psf.astype(np.float32), light.shape[1:]))
        return scipy.fft.irfft2(scipy.fft.rfft2(light) * otf, light.shape[1:])
    return np.stack([cv2.filter2D(plane, -1, np.flip(psf)) for plane in light])


def in_front(
    light: np.ndarray,
    matte: np.ndarray,
    psf: np.ndarray,
    behind: np.ndarray,
    periodic: bool = False,
) -> np.ndarray:
    """A layer with its own blur, which hides part of a background that is blurred already."""
    cover = convolved(matte[None], psf, periodic)
    return convolved(light * matte, psf, periodic) + behind * (1 - cover)


def compressed(planes: np.ndarray, quality: int, full_chroma: bool = False) -> np.ndarray:
    """Pass grey or RGB planes through JPEG, keeping values beyond [0, 1] unclipped."""
    inside = planes.clip(0, 1)
    pixels = np.rint(np.moveaxis(inside[::-1] * 255, 0, -1)).astype(np.uint8, order="C")
    sampling = (
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
        if full_chroma
        else cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420
    )
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    _, data = cv2.imencode(".jpg", pixels, options)
    decoded = np.atleast_3d(np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED), np.float32))
    return np.moveaxis(decoded, -1, 0)[::-1] / 255 + (planes - inside)


@dataclass(frozen=True)
class Camera:
    """With an exponent of 1 it is a linear sensor, or software that blurs stored values."""

    noise: float = 0.0  # its deviation at mid grey, in stored values
    exponent: float = 1.0
    shadow_lift: float = 0.0  # from sRGB's straight toe (0) towards a pure power law (1)
    contrast: float = 0.0  # of the S-curve that makers add
    exposure: float = 1.0
    night: bool = False
    photon_share: float = 0.0  # of the noise's variance; the rest is even
    noise_width: float = 0.0  # pixels over which demosaicing and denoising spread it
    sharpening: float = 0.0
    jpeg_quality: int | None = None
    full_chroma: bool = False

    @classmethod
    def random(
        cls, rng: np.random.Generator, noise: float, curved: bool, night: bool = False
    ) -> Camera:
        """Curved cameras are consumers' cameras, which also process their pictures more."""

        def sometimes(share: float, low: float, high: float, otherwise: float = 0.0) -> float:
            return float(rng.uniform(low, high)) if rng.random() < share else otherwise

        quality = 98 - 43 * rng.random() ** 1.7
        return cls(
            noise=noise,
            exponent=float(rng.uniform(1.7, 2.7)) if curved else 1.0,
            shadow_lift=sometimes(0.5 * curved, 0, 1),
            contrast=sometimes(0.35 * curved, 0, 0.5),
            exposure=sometimes(0.1, 1.1, 3 if curved else 1.7, otherwise=1.0),
            night=night,
            photon_share=sometimes(0.8 if curved else 0.15, 0.3, 1),
            noise_width=sometimes(0.25 if curved else 0.12, 0.4, 0.9),
            sharpening=sometimes(0.25 if curved else 0.05, 0.2, 1.2),
            jpeg_quality=int(quality) if rng.random() < (0.7 if curved else 0.2) else None,
            full_chroma=rng.random() < 0.25,
        )

    @property
    def clips(self) -> bool:
        """A linear sensor that is exposed with care keeps even its noise beyond black and white."""
        return self.exponent != 1 or self.exposure > 1 or self.night

    def light(self, scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """What reaches the sensor from a sharp picture's scene."""
        curve = SRGB if self.exponent != 1 else ToneCurve()
        light = curve.to_light(scene) * np.float32(self.exposure)
        return lighting.at_night(light, rng) if self.night else light

    def _bent(self, light: np.ndarray) -> np.ndarray:
        if self.exponent == 1:
            return light
        light = light.clip(0, 1.2)
        stored = ToneCurve(self.exponent).to_stored(light)
        if self.shadow_lift:
            stored += self.shadow_lift * (light ** (1.09 / self.exponent) - stored)
        if self.contrast:
            inside = stored.clip(0, 1)
            stored += self.contrast * inside * (1 - inside) * (2 * inside - 1)
        return stored

    def _finished(self, stored: np.ndarray) -> np.ndarray:
        stored = stored.clip(0, 1) if self.clips else stored
        if self.sharpening:  # unsharp masking
            stored = stored + self.sharpening * (stored - _smoothed(stored, SHARPENING_SIGMA))
        return stored.clip(0, 1) if self.clips else stored

    def _noise_field(self, light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Noise in stored values: the photons' share follows the root of the light."""
        field = rng.standard_normal(light.shape, np.float32)
        if self.noise_width:
            field = 1.5 * _smoothed(field, self.noise_width)
        if not self.photon_share:
            return self.noise * field
        curve = ToneCurve(self.exponent)

        def photon_variance(values: np.ndarray) -> np.ndarray:
            return (values + 0.002) / curve.slope(curve.to_stored(values)) ** 2

        usual = float(photon_variance(curve.to_light(np.array([MID_GREY])))[0])
        relative = photon_variance(light.clip(0, 1)) / usual
        return self.noise * field * np.sqrt(1 + self.photon_share * (relative - 1))

    def developed(self, light: np.ndarray) -> np.ndarray:
        """The picture of this light, were there no noise and no compression."""
        return self._finished(self._bent(light))

    def recorded(self, light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The picture of light that is already blurred."""
        stored = self._finished(self._bent(light) + self._noise_field(light, rng))
        if self.jpeg_quality:
            stored = compressed(stored, self.jpeg_quality, self.full_chroma)
        return stored

    def photograph(
        self, scene: np.ndarray, psf: np.ndarray, rng: np.random.Generator, periodic: bool = False
    ) -> Photograph:
        """Beyond its borders the scene wraps around if `periodic`, and is mirrored otherwise."""
        light = self.light(scene, rng)
        return Photograph(
            self.recorded(convolved(light, psf, periodic), rng), self.developed(light)
        )
