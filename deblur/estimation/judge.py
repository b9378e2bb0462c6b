"""The one criterion by which candidate PSFs are compared."""

import math
from functools import cached_property

import numpy as np

from deblur.estimation.likelihood import surprise
from deblur.estimation.pyramid import Level
from deblur.estimation.trial import Trial
from deblur.psf.geometry import rescaled

NO_BLUR = np.ones((1, 1))
USUAL_RISK = 1.8  # even a right PSF, if long, raises the log of the expected error this much
JUDGED_PIXELS = 120_000
BROAD_SIZE = 8  # pixels that the blur must still span in the broad view
FINE_WEIGHT = 0.3
RISK_WEIGHTS = (0.002, 0.2)  # for all risk, and for what exceeds the usual


class Judge:
    """The likelihood knows a right PSF, but a large wrong one can take it in. The network is too
    cautious to choose by, but sees when a restoration would be a wreck, so it has a veto."""

    def __init__(self, level: Level, length: int, pixels: int) -> None:
        self.regions, self.noise = level.regions(length, pixels), level.noise

    def surprise(self, psf: np.ndarray) -> float:
        return surprise(self.regions, psf)

    @cached_property
    def _unrestored_error(self) -> float:
        return Trial(self.regions, NO_BLUR, self.noise).error

    def cost(self, psf: np.ndarray) -> float:
        """Lower is better; for no blur it is the surprise alone."""
        if psf.size == 1:
            return self.surprise(psf)
        risk = math.log(Trial(self.regions, psf, self.noise).error / self._unrestored_error)
        return self.surprise(psf) + float(np.dot(RISK_WEIGHTS, (risk, max(risk - USUAL_RISK, 0))))


class Panel:
    """Judges at two scales. The broad view sees past the noise and compression of real cameras;
    the fine one tells a nearly right PSF from the right one."""

    def __init__(self, levels: list[Level], size: float, length: int) -> None:
        broad = next((x for x in levels[-3:] if x.scale * size >= BROAD_SIZE), levels[-1])
        self._shrink = broad.scale / levels[-1].scale
        self.fine = Judge(levels[-1], length, JUDGED_PIXELS)
        self._broad = Judge(broad, round(length * self._shrink), JUDGED_PIXELS)

    def broad_surprise(self, psf: np.ndarray) -> float:
        return self._broad.surprise(rescaled(psf, self._shrink))

    def cost(self, psf: np.ndarray) -> float:
        fine = FINE_WEIGHT * self.fine.surprise(psf) if self._shrink < 1 else 0
        return self._broad.cost(rescaled(psf, self._shrink)) + fine
