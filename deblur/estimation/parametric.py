"""The best straight motion, defocus or Gaussian softness for a picture."""

from functools import cache

import numpy as np

from deblur.assessment.ripples import Ripples
from deblur.estimation import families
from deblur.estimation.families import Shape
from deblur.estimation.judge import Panel

GAUSSIAN_SHARE = 0.94


def guesses(kind: str, free_form: np.ndarray, marks: Ripples, size: float) -> list[Shape]:
    """From the free-form estimate, and from the marks in the spectrum or the rough size."""
    read = {
        "motion": Shape(kind, marks.length, marks.angle),
        "defocus": Shape(kind, 2 * marks.radius),
        "gaussian": Shape(kind, max(size, families.LEAST[kind])),
    }
    return [families.fitted(kind, free_form)[0], read[kind]]


def best(starts: list[Shape], panel: Panel, longest: int, to_beat: float) -> Shape | None:
    """Tune the likeliest start, unless even its surprise is above `to_beat`.

    The likelihood places a streak's or a disk's zeros finely. A Gaussian has none, so it takes a
    little of the scene's own softness for blur.
    """
    has_zeros = starts[0].kind != "gaussian"

    @cache
    def surprise(shape: Shape) -> float:
        return panel.fine.surprise(shape.psf()) if shape.size <= longest + 1 else np.inf

    fitting = (start for start in starts if start.size <= longest + 1)
    scored = [(panel.broad_surprise(start.psf()), start) for start in fitting]
    least, shape = min(scored, key=lambda pair: pair[0], default=(np.inf, starts[0]))
    if least >= to_beat:
        return None
    steps = np.array([0.6, 0.25]) / max(shape.size, 5) if has_zeros else (0.14, 0.1, 0.05)
    for step in steps:
        shape = min([shape, *shape.neighbours(float(step))], key=surprise)
    return shape if has_zeros else Shape(shape.kind, shape.size * GAUSSIAN_SHARE)
