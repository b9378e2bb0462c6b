"""Finding a PSF of any shape, from coarse to fine."""

from collections.abc import Callable

import numpy as np

from deblur.estimation.kernel_step import flattened
from deblur.estimation.pyramid import STEP, Level
from deblur.psf.geometry import rescaled

T = {"its": 6, "last": 6, "settle": 3, "p": 0.8, "between": 1.0, "cn": 0.0, "big": 4}


def longest_on(level: Level, bound: float) -> int:
    """An odd side within the user's bound and well within the picture."""
    return int(min(bound * level.scale + 2 * (level.scale < 1), min(level.grey.shape) / 2) - 1) | 1


def refined(
    level: Level, psf: np.ndarray, bound: float, lifted: int, settled: int = 0
) -> np.ndarray:
    """Take `lifted` steps that each end by flattening the PSF, then `settled` that don't."""
    length = max(psf.shape)
    for step in range(lifted + settled):
        psf = level.trial(psf, length, T["cn"] * (level.scale < 1)).improved(
            longest_on(level, bound)
        )
        psf = flattened(psf, T["p"]) if step < lifted else psf
    return psf


def descend(levels: list[Level], bound: float, tell: Callable[[float], None]) -> np.ndarray:
    psf = np.ones((1, 1))
    for index, level in enumerate(levels[:-1]):
        psf = refined(level, psf, bound, T["its"] if level.grey.size < 150000 else T["big"])
        psf = rescaled(flattened(psf, T["between"]), STEP)
        tell(((index + 1) / len(levels)) ** 2)
    return refined(levels[-1], psf, bound, T["last"] - T["settle"], T["settle"])
