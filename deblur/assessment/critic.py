"""Judging a restoration, region by region, with no truth to compare it with."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import cv2
import numpy as np

from deblur.networks import critic, runtime
from deblur.networks.critic import Opinion

LONGEST = 36  # pixels: the critic learned no longer blur, so a longer one is judged shrunk
SHRINKING = 1.5  # and the more so the longer, for less fine detail is then restored
CELL = 8
REGION_SIGMA = 4  # cells
# Below the first share of the change the input is kept exactly; above the second, the result.
KEEP_INPUT, KEEP_RESULT = 0.33, 0.65
ODDS_WEIGHT, ODDS_RANGE = 0.1, (-4, 1)  # a sharpened sharp picture shows in the odds alone
SURE_ODDS, BENEFIT_OF_DOUBT = (2, 3), 0.17  # where all else succeeded, stripes are no ringing
MOSTLY = 0.8
FAINTEST_CHANGE = 1e-6  # squared: where less happens, the surroundings decide


@dataclass(frozen=True)
class Judgement:
    confidence: float  # that the restoration succeeded, from 0 to 1
    improved: float  # the share of the picture's detail where it is kept
    log_error: float  # the log of its expected squared error over the input's
    change: float  # its mean squared difference from the input
    detail: float  # in the input, by which parts count towards `log_error`

    @classmethod
    def pooled(cls, parts: Sequence[Judgement]) -> Judgement:
        """For the tiles of one picture."""
        confidence, improved, log_error, change, detail = np.transpose(sorted(map(astuple, parts)))
        return cls(
            float(np.average(confidence, weights=change + FAINTEST_CHANGE)),
            float(np.average(improved, weights=detail)),
            float(np.log(np.average(np.exp(log_error), weights=detail))),
            float(change.mean()),
            float(detail.mean()),
        )

    def words(self) -> str:
        words = f"confidence {self.confidence:.0%}"
        if self.improved < MOSTLY:
            words += f"; only {self.improved:.0%} of the detail got better, and the rest was kept"
        return words


def _resized(plane: np.ndarray, factor: float) -> np.ndarray:
    size = [max(round(n * factor), 1) for n in plane.shape[::-1]]
    return cv2.resize(plane, size, interpolation=cv2.INTER_AREA)


def judge(
    observed: np.ndarray, restored: np.ndarray, residual: np.ndarray, psf_length: int, rim: int = 0
) -> tuple[Judgement, np.ndarray]:
    """The judgement, and for each pixel the share of the restoration to keep.

    The pictures are grey float32 planes of stored values whose range is about 1. So many pixels
    around the `rim` have no say.
    """
    shape = observed.shape
    if psf_length > LONGEST:
        observed, restored, residual = (
            _resized(x, (LONGEST / psf_length) ** SHRINKING) for x in (observed, restored, residual)
        )
    opinion = Opinion.of(runtime.run_whole("critic", critic.inputs(observed, restored, residual)))
    change = (restored - observed) ** 2
    if rim := min(rim * len(change) // shape[0], min(change.shape) // 4):
        change = np.pad(change[rim:-rim, rim:-rim], rim)

    def regional(values: np.ndarray) -> np.ndarray:
        cells = _resized(values, 1 / CELL)
        near, far = (cv2.GaussianBlur(cells, (0, 0), k * REGION_SIGMA) for k in (1, 3))
        return near + 0.05 * far

    weights = change + FAINTEST_CHANGE
    share = regional(opinion.share * weights) / regional(weights)
    odds = regional(opinion.log_odds * np.sqrt(weights)) / regional(np.sqrt(weights))
    share += ODDS_WEIGHT * odds.clip(*ODDS_RANGE)
    log_odds = np.average(opinion.log_odds, weights=np.sqrt(weights))
    share += np.interp(log_odds, SURE_ODDS, (0, BENEFIT_OF_DOUBT)).astype(np.float32)
    shares = ((share - KEEP_INPUT) / (KEEP_RESULT - KEEP_INPUT)).clip(0, 1)
    detail = critic.error_weights(observed)
    judgement = Judgement(
        confidence=float(0.5 + 0.5 * np.tanh(log_odds / 2)),
        improved=float(np.average(shares, weights=_resized(detail, 1 / CELL))),
        log_error=float(np.log(np.average(np.exp(opinion.log_error.clip(-6, 6)), weights=detail))),
        change=float(change.mean()),
        detail=float(detail.mean()),
    )
    return judgement, cv2.resize(shares, shape[::-1], interpolation=cv2.INTER_LINEAR)
