"""Tone curves: from stored values to light, and back."""

from dataclasses import dataclass
from typing import Any

from deblur.core import arrays
from deblur.core.arrays import Array

# sRGB's constants (IEC 61966-2-1), so that its exponent gives that very curve.
OFFSET = 0.055
TOE = 0.04045
SRGB_EXPONENT = 2.4


@dataclass(frozen=True)
class ToneCurve:
    """A power law with a straight toe, which keeps 0 and `white` in place.

    An exponent of 1 is the identity. Training passes a tensor, with an exponent per example.
    """

    exponent: Any = 1.0
    white: float = 1.0

    @property
    def is_identity(self) -> bool:
        return isinstance(self.exponent, int | float) and self.exponent == 1

    def _toe(self) -> tuple[Any, Any, Any]:
        """The bare power law's value and slope at the toe, and its tangent's value at 0."""
        value = ((TOE + OFFSET) / (1 + OFFSET)) ** self.exponent
        slope = value * self.exponent / (TOE + OFFSET)
        return value, slope, value - slope * TOE

    def _base(self, stored: Array) -> Array:
        """What the exponent is applied to."""
        above_toe = arrays.clipped(stored, TOE * self.white)
        return above_toe * (1 / (self.white * (1 + OFFSET))) + OFFSET / (1 + OFFSET)

    def to_light(self, stored: Array) -> Array:
        if self.is_identity:
            return stored
        _, slope, black = self._toe()
        below_toe = arrays.clipped(stored * (1 / self.white) - TOE, None, 0.0)
        light = arrays.raised(self._base(stored), self.exponent) + slope * below_toe
        return (light - black) * (self.white / (1 - black))

    def to_stored(self, light: Array) -> Array:
        if self.is_identity:
            return light
        toe, slope, black = self._toe()
        past_toe = light * ((1 - black) / self.white) + (black - toe)
        curved = arrays.raised(arrays.clipped(past_toe, 0.0) + toe, 1 / self.exponent)
        straight = arrays.clipped(past_toe, None, 0.0) / slope
        return (curved * (1 + OFFSET) - OFFSET + straight) * self.white

    def slope(self, stored: Array) -> Array:
        """The light per stored unit, which scales noise and detail alike."""
        scale = self.exponent / (1 + OFFSET) / (1 - self._toe()[2])
        return arrays.raised(self._base(stored), self.exponent - 1) * scale


IDENTITY = ToneCurve()
SRGB = ToneCurve(SRGB_EXPONENT)
