"""Choosing among a free-form PSF, the parametric ones and no blur at all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deblur import threads
from deblur.assessment.ripples import power_of, ripples
from deblur.assessment.survey import Survey
from deblur.assessment.verdict import Verdict
from deblur.estimation import families, free_form, parametric
from deblur.estimation.families import Shape
from deblur.estimation.judge import NO_BLUR, Judge
from deblur.estimation.pyramid import pyramid
from deblur.psf.geometry import normalised, reframed, rescaled

SLIGHT = 4  # pixels: the size to assume for a picture that seemed sharp
LONGEST_WORKED = 85  # a longer blur is found on a smaller copy, and enlarged
JUDGED_PIXELS = 130_000
PROMISING = 0.05  # a family is tuned if its first guess comes this near to the free form
MARGIN = 0.01  # by which the winner must beat no blur
RESEMBLANCE = 0.008


@dataclass(frozen=True)
class Finding:
    psf: np.ndarray
    shape: Shape
    words: str

    @classmethod
    def nothing(cls, kind: str, words: str) -> "Finding":
        return cls(NO_BLUR.copy(), Shape(kind, 0.0), words)

    def settings(self) -> dict[str, Any]:
        angle = {"angle": self.shape.angle} if self.shape.kind == "motion" else {}
        return {"blur": self.words, "kind": self.shape.kind, "size": self.shape.size, **angle}


def _described(psf: np.ndarray, kinds: Sequence[str]) -> Shape:
    """A free-form PSF in words: as the family that it resembles, or else as shake."""
    fits = [families.fitted(kind, psf) for kind in kinds]
    shape, miss = min(fits, key=lambda fit: fit[1], default=(None, 1))
    return shape if shape and miss < RESEMBLANCE else Shape("shake", families.extent(psf))


def find_psf(
    survey: Survey,
    verdict: Verdict,
    bound: float,
    family: str | None,
    tell: Callable[[float], None],
) -> Finding:
    """The PSF will span at most `bound` pixels, and be of the `family` if one is given."""
    size = min(verdict.size or SLIGHT, bound)
    levels = pyramid(survey.grey, survey.noise, 2 / size, bound)
    levels = [level for level in levels if level.scale * size <= LONGEST_WORKED] or levels[:1]
    level, kinds = levels[-1], [kind for kind in families.LEAST if family in (kind, None)]
    free = free_form.estimate(levels, size, lambda done: tell(0.8 * done))
    judge = Judge(level, max(free.shape), JUDGED_PIXELS)
    marks = ripples(power_of((Survey(level.grey) if level.scale < 1 else survey).windows))
    to_beat = np.inf if family else judge.surprise(free) + PROMISING

    def best_of(kind: str) -> Shape | None:
        guesses = parametric.guesses(kind, free, marks, size * level.scale)
        return parametric.best(guesses, judge, level.longest, to_beat)

    shapes = list(filter(None, threads.parallel_map(best_of, kinds)))
    psfs = [shape.psf() for shape in shapes] + [free] * (family in (None, "shake"))
    costs = threads.parallel_map(judge.cost, psfs)
    if min(costs, default=np.inf) > judge.surprise(NO_BLUR) - MARGIN:
        return Finding.nothing("unknown", "no estimate of the blur can be trusted")

    winner = int(np.argmin(costs))
    shape = shapes[winner] if winner < len(shapes) else _described(free, kinds)
    shape = replace(shape, size=shape.size / level.scale)
    psf = shape.psf() if winner < len(shapes) else rescaled(free, 1 / level.scale)
    sides = [n if n <= bound else int(bound - 1) | 1 for n in psf.shape]
    return Finding(normalised(reframed(psf, sides)), shape, shape.words())
