"""What the fitters and the chooser share about one picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from deblur.analysis.light import Light
from deblur.analysis.noise_fit import Sample
from deblur.assessment.verdict import Verdict
from deblur.core import threads
from deblur.core.tone import ToneCurve
from deblur.estimation import tone_curve
from deblur.estimation.candidates import Candidate
from deblur.estimation.families import Family
from deblur.estimation.kernel_update import scatter
from deblur.estimation.pyramid import PyramidLevel, pyramid
from deblur.estimation.scoring import CandidateScorer, RegionRestorer

SLIGHT = 4  # pixels: the size to assume for a picture that seemed sharp
COARSEST_BLUR = 2  # pixels that the blur spans on the first level
LONGEST_WORKED = 85  # a longer blur is found on a smaller copy, and enlarged
UNDECIDED = ToneCurve(1.5)  # near enough to either answer for the coarse levels
CURVE_PIXELS = 160_000
CURVE_TOLERANCE = 0.25  # a smaller change of the exponent is not worth new levels
USELESS, GOOD = -0.1, -1.45  # in log error
SCATTER_WEIGHT, MOST_SCATTER = 0.3, 0.55
PRIOR_WEIGHT = 0.15  # the head start, in cost, of a simple family that the classifier is sure of


@dataclass
class Problem:
    """The PSF may span `longest` pixels, and is of the `family` and under the `curve` if given."""

    light_under: Callable[[ToneCurve], Light]
    restore: RegionRestorer
    noise: float
    verdict: Verdict
    windows: Sequence[np.ndarray]  # of the picture as it is stored
    longest: float = float("inf")
    family: Family | None = None
    curve: ToneCurve | None = None
    progress: Callable[[float], None] = lambda _: None
    may_vary: bool = False  # across the frame
    focal_length: float | None = None  # millimetres, as on 35 mm film

    def __post_init__(self) -> None:
        self.size = min(self.verdict.size or SLIGHT, self.longest)
        side = round(self.size) | 1
        self.rough = np.eye(side) / side  # until a fitter knows better
        self.forget_curve()

    def forget_curve(self, longest: float = np.inf) -> None:
        """Unless it was given. One that a wrong PSF suggested would mislead a new search, whose
        PSF may span `longest` pixels."""
        self._confined = min(longest, self.longest)
        self._assume(self.curve or UNDECIDED)

    def _assume(self, curve: ToneCurve) -> None:
        light = self.light_under(curve).without_paper(self.size)
        self.frame = light.values.shape
        levels = pyramid(light, self.noise, COARSEST_BLUR / self.size, self._confined)
        self.levels = [x for x in levels if x.scale * self.size <= LONGEST_WORKED] or levels[:1]
        self._scorer: CandidateScorer | None = None

    @property
    def finest(self) -> PyramidLevel:
        return self.levels[-1]

    def settle_curve(
        self, level: PyramidLevel, psf: np.ndarray, most_log_odds: float = np.inf
    ) -> None:
        """Rebuild the levels under the curve that this estimate on that level suggests."""
        if self.curve is not None:
            return
        samples = [Sample(x.stored[None], psf) for x in level.regions(max(psf.shape), CURVE_PIXELS)]
        log_odds, exponent = tone_curve.evidence(samples)
        log_odds = float(np.clip(log_odds, -most_log_odds, most_log_odds))
        log_odds += tone_curve.prior_log_odds(self.windows)
        # In doubt the curve lies between, where a mistake costs least.
        belief = float(np.clip(0.5 + 0.6 * log_odds, 0, 1))
        exponent = round(1 + belief * (exponent - 1), 2)
        if abs(exponent - level.light.curve.exponent) > CURVE_TOLERANCE:
            self._assume(ToneCurve(exponent))

    @property
    def scorer(self) -> CandidateScorer:
        if self._scorer is None:
            self._scorer = CandidateScorer(self.levels, self.size, self.rough, self.restore)
        return self._scorer

    def belief_in(self, family: Family) -> float:
        return 1.0 if family == self.family else self.verdict.probabilities.get(family, 0)

    def best_of(self, candidates: Sequence[Candidate]) -> Candidate:
        scorer = self.scorer

        def cost(candidate: Candidate) -> float:
            head_start = (
                PRIOR_WEIGHT * self.belief_in(candidate.family) if candidate.parameters else 0
            )
            handicap = candidate.handicap + SCATTER_WEIGHT * scatter(candidate.psf)
            return scorer.score(candidate.psf).cost + handicap - head_start

        return candidates[int(np.argmin(threads.parallel_map(cost, candidates)))]

    def defies(self, candidates: Sequence[Candidate], wanted: float = USELESS) -> bool:
        """Whether even the best of them would leave more than the `wanted` log error."""
        psf = self.best_of(candidates).psf
        return self.scorer.score(psf).judgement.log_error > wanted or scatter(psf) > MOST_SCATTER
