"""How a picture's stored values stand for light: their tone curve, and where they clip."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from deblur.analysis.light import CLIPPED
from deblur.analysis.source import Levels
from deblur.core.arrays import Array
from deblur.core.tone import ToneCurve
from deblur.networks import prior
from deblur.operators.protocol import LinearBlur
from deblur.solvers.saturation import Separation, separate_saturation

TREND_PSF_LENGTHS, NARROWEST_TREND = 4, 65  # a faster trend would fill the OTF's zeros


def at_stored_contrast(light: np.ndarray, curve: ToneCurve, psf_length: int) -> np.ndarray:
    """Planes that are still linear from pixel to pixel, but as evenly noisy as stored values."""
    if curve.is_identity:
        return light
    box = (max(TREND_PSF_LENGTHS * psf_length, NARROWEST_TREND) | 1,) * 2
    trend = np.stack([cv2.blur(cv2.blur(plane, box), box) for plane in light])
    stored = curve.to_stored(trend)
    return stored + (light - trend) / prior.slope(curve, stored)


@dataclass(frozen=True)
class Exposure:
    """The levels are of light, in the solvers' units."""

    curve: ToneCurve
    least: float
    ceiling: float | None
    mean: float

    @classmethod
    def of(cls, levels: Levels, curve: ToneCurve) -> Exposure:
        def light(stored: float) -> float:
            return float(curve.to_light(np.array(stored)))

        ceiling = levels.ceiling
        if not curve.is_identity:  # a camera clips at white, whether or not the samples reach it
            ceiling = min(ceiling or math.inf, CLIPPED * curve.white)
        return cls(curve, light(levels.least), ceiling and light(ceiling), light(levels.mean))

    def centred(self) -> tuple[Exposure, float]:
        """The same for stored values less a shift, which single precision then holds better."""
        shift = self.mean if self.curve.is_identity else 0.0
        ceiling = None if self.ceiling is None else self.ceiling - shift
        return Exposure(self.curve, self.least - shift, ceiling, self.mean - shift), shift

    def separated(
        self, light: Array, blur: LinearBlur, missing: Array | None = None
    ) -> tuple[Array, Separation | None]:
        """The light, less any saturated excess."""
        found = separate_saturation(light, blur, self.least, self.ceiling, missing)
        return found.observed if found else light, found
