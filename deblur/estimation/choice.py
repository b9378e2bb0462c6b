"""Choosing among a free-form PSF, the parametric ones and no blur at all."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from deblur.estimation import families, free_form
from deblur.estimation.families import Shape
from deblur.estimation.pyramid import pyramid

NO_BLUR = np.ones((1, 1))


@dataclass(frozen=True)
class Finding:
    psf: np.ndarray
    shape: Shape
    words: str
    expected_gain: float = 0.0  # decibels

    @classmethod
    def nothing(cls, kind: str, words: str) -> "Finding":
        return cls(NO_BLUR.copy(), Shape(kind, 0.0), words)

    def settings(self) -> dict[str, Any]:
        angle = {"angle": self.shape.angle} if self.shape.kind == "motion" else {}
        described = {"kind": self.shape.kind, "size": self.shape.size, **angle}
        return {"blur": self.words, **described, "expected_gain": self.expected_gain}


def find_psf(survey, verdict, bound, family, tell):
    levels = pyramid(survey.grey, survey.noise, 0)
    k = free_form.descend(levels, bound, tell)
    return Finding(k, Shape("shake", families.extent(k)), "x")
