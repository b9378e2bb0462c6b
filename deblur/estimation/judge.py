"""The one criterion by which candidate PSFs are compared."""

import math
from functools import cached_property

import numpy as np

from deblur.estimation.likelihood import surprise
from deblur.estimation.pyramid import Level
from deblur.estimation.trial import Trial

NO_BLUR = np.ones((1, 1))
USUAL_RISK = 1.4  # a long PSF amplifies noise this much even when it is right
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
        risk = math.log(Trial(self.regions, psf, self.noise).error / self._unrestored_error)
        return self.surprise(psf) + float(np.dot(RISK_WEIGHTS, (risk, max(risk - USUAL_RISK, 0))))
