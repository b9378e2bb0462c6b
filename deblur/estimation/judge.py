"""The one criterion by which candidate PSFs are compared."""

import math

import numpy as np

from deblur.estimation.likelihood import surprise
from deblur.estimation.pyramid import Level
from deblur.estimation.trial import Trial

T = {"cw": 0.5}


class Judge:
    """Lower is better. The likelihood knows a right PSF when it sees one, but can be taken in by
    a large wrong one; the network's expected error is cautious, and prefers too little."""

    def __init__(self, level: Level, length: int) -> None:
        self.regions, self.noise = level.regions(length), level.noise

    def surprise(self, psf: np.ndarray) -> float:
        return surprise(self.regions, psf)

    def risk(self, psf: np.ndarray) -> float:
        return math.log(Trial(self.regions, psf, self.noise).error)

    def __call__(self, psf: np.ndarray) -> float:
        return self.surprise(psf) + T["cw"] * self.risk(psf)
