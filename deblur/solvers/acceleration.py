"""Biggs and Andrews' (1997) extrapolation for multiplicative updates."""

from dataclasses import dataclass

from deblur.core import arrays
from deblur.core.arrays import Array

EPS = 2.0**-52


@dataclass(frozen=True)
class ExtrapolationState:
    """The last two estimates of a non-negative array, and the updates that led to them."""

    current: Array
    previous: Array | None = None
    step: Array | None = None
    earlier_step: Array | None = None

    def extrapolated(self) -> Array:
        """Go on along the last move, as far as the last two updates agree in direction."""
        if self.previous is None or self.step is None or self.earlier_step is None:
            return self.current
        agreement = arrays.dot(self.step, self.earlier_step)
        alpha = agreement / (arrays.dot(self.earlier_step, self.earlier_step) + EPS)
        guess = self.current - self.previous
        guess *= min(max(alpha, 0.0), 1.0)
        guess += self.current
        return arrays.at_least(guess, 0.0)

    def advanced(self, start: Array, updated: Array) -> ExtrapolationState:
        return ExtrapolationState(updated, self.current, updated - start, self.step)
