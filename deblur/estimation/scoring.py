"""The cost by which PSFs are compared. Lower is better."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deblur.analysis.exposure import at_stored_contrast
from deblur.analysis.light import Light
from deblur.assessment.critic import Judgement, judge
from deblur.core import threads
from deblur.core.arrays import Shape
from deblur.estimation.candidates import NO_BLUR
from deblur.estimation.likelihood import neg_log_likelihood
from deblur.estimation.pyramid import PyramidLevel
from deblur.psf.geometry import rescaled

SCORED_PIXELS = 120_000
MOST_LENGTH = 2.2  # times the classifier's size, for regions: a failed search may sprawl
LEAST_CONFIDENCE = 0.2  # of the critic, in a winner
COARSE_SIZE = 8  # pixels that the blur must still span on the coarser level
FINE_WEIGHT = 0.3
CRITIC_WEIGHT = 0.1
CLIPPED_SHARE, CLIPPED_WEIGHT = 0.002, 0.1
CLIPPED_LEADS = (0.2, 0.6)


class RestoredRegion(NamedTuple):
    scene: np.ndarray  # in stored values
    residual: np.ndarray  # in those too
    light: np.ndarray  # the observation, less its saturated excess
    trust: np.ndarray


# Restores a region with a PSF and a strength, as the method finally will.
RegionRestorer = Callable[[Light, np.ndarray, float], RestoredRegion]


def judged(
    restore: RegionRestorer, trials: list[tuple[Light, np.ndarray]], length: int
) -> Judgement:
    """The critic's opinion of regions that are each restored with their PSF."""

    def of(trial: tuple[Light, np.ndarray]) -> Judgement:
        region, psf = trial
        restored = restore(region, psf, 1)
        return judge(region.stored, restored.scene.clip(-0.1, 1.1), restored.residual, length)[0]

    return Judgement.pooled(threads.parallel_map(of, trials))


class KernelScorer:
    def __init__(self, level: PyramidLevel, length: int, pixels: int) -> None:
        self.regions: list[Light] = level.regions(length, pixels)
        self._planes = [
            at_stored_contrast(x.values[None], x.curve, length)[0] for x in self.regions
        ]

    def neg_log_likelihood(self, psf: np.ndarray) -> float:
        return neg_log_likelihood(self._planes, psf)


@dataclass(frozen=True)
class Score:
    neg_log_likelihood: float
    judgement: Judgement
    likelihood_weight: float

    @property
    def cost(self) -> float:
        by_critic = CRITIC_WEIGHT * self.judgement.log_error
        return self.likelihood_weight * self.neg_log_likelihood + by_critic


def likelihood_weight(regions: list[Light], lead: Callable[[], float]) -> float:
    """Clipped light may break the linear model; then no PSF has much of a `lead` over no blur."""
    if np.mean([region.saturated.mean() for region in regions]) <= CLIPPED_SHARE:
        return 1.0
    return float(np.interp(lead(), CLIPPED_LEADS, (CLIPPED_WEIGHT, 1)))


class CandidateScorer:
    """The likelihood tells a nearly right PSF from the right one, but a large wrong one can take
    it in, as can light trails. So the critic also judges a sample that is restored with each."""

    def __init__(
        self, levels: list[PyramidLevel], size: float, rough: np.ndarray, restore: RegionRestorer
    ) -> None:
        length = min(max(rough.shape), round(MOST_LENGTH * size) + 8)
        # A coarser level sees past the noise and compression of real cameras.
        coarse = next((x for x in levels[-3:] if x.scale * size >= COARSE_SIZE), levels[-1])
        self._shrink, self._restore = coarse.scale / levels[-1].scale, restore
        self.fine = KernelScorer(levels[-1], length, SCORED_PIXELS)
        self._coarse = KernelScorer(coarse, round(length * self._shrink), SCORED_PIXELS)
        self._length = length
        self._scores: dict[tuple[Shape, bytes], Score] = {}
        self._weight = likelihood_weight(
            self.fine.regions,
            lambda: self.neg_log_likelihood(NO_BLUR) - self.neg_log_likelihood(rough),
        )

    def coarse_neg_log_likelihood(self, psf: np.ndarray) -> float:
        return self._coarse.neg_log_likelihood(rescaled(psf, self._shrink))

    def neg_log_likelihood(self, psf: np.ndarray) -> float:
        fine = FINE_WEIGHT * self.fine.neg_log_likelihood(psf) if self._shrink < 1 else 0
        return self.coarse_neg_log_likelihood(psf) + fine

    def _judgement(self, psf: np.ndarray) -> Judgement:
        return judged(self._restore, [(region, psf) for region in self.fine.regions], self._length)

    def score(self, psf: np.ndarray) -> Score:
        key = psf.shape, psf.tobytes()
        if key not in self._scores:
            self._scores[key] = Score(
                self.neg_log_likelihood(psf), self._judgement(psf), self._weight
            )
        return self._scores[key]
