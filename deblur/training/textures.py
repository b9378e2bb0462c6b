"""Sharp scenes that favour one direction, as motion blur does."""

from functools import partial

import cv2
import numpy as np

from deblur.simulation.blurs import log_uniform
from deblur.simulation.lighting import smooth_field


def with_stripes(scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Lay cloth, grass or wood grain over part of a square grey scene."""

    field = partial(smooth_field, rng, scene.shape)
    (y, x), turn = np.indices(scene.shape), rng.uniform(0, np.pi)
    along = x * np.cos(turn) + y * np.sin(turn) + field(4) * rng.uniform(0, 14)
    if rng.random() < 0.6:
        pattern = np.sin(along * 2 * np.pi / rng.uniform(2.8, 9))
    else:
        places = np.arange(-600, 600, rng.uniform(1, 3))
        pattern = np.interp(along, places, rng.normal(0, 0.7, places.size)) * (1 + field(24) / 2)
    cover = (field(4) * 6 + rng.normal(1, 3)).clip(0, 1) * rng.uniform(0.08, 0.3)
    return (scene * 0.8 + 0.1 + cover * pattern).clip(0, 1).astype(np.float32)


def _turned(wide: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    """The middle of a square that is half as large again, upright or at any angle."""
    turn = cv2.getRotationMatrix2D((side * 0.75,) * 2, rng.choice([0, 90, rng.uniform(0, 180)]), 1)
    turned = cv2.warpAffine(wide, turn, wide.shape, flags=cv2.INTER_CUBIC)
    return turned[side // 4 :, side // 4 :][:side, :side]


def grained(rng: np.random.Generator, side: int) -> np.ndarray:
    """Wood, brushed metal or hair: long fibres, with the few crisp marks that prove it sharp."""
    wide = side * 3 // 2
    fibres = rng.standard_normal(
        (max(int(wide / log_uniform(rng, 12, 150)), 2), int(wide / rng.uniform(1, 3))), np.float32
    )
    scene = 0.5 + rng.uniform(0.04, 0.16) * cv2.resize(
        fibres, (wide, wide), interpolation=cv2.INTER_CUBIC
    )
    for _ in range(rng.integers(wide // 30, wide // 10)):
        start, shade = rng.integers(0, wide, 2), [float(rng.choice([0.1, 0.1, 0.9]))]
        reach = np.roll([int(log_uniform(rng, 6, wide)), int(rng.normal(0, 2))], rng.integers(2))
        cv2.line(scene, start.tolist(), (start + reach).tolist(), shade, int(rng.integers(1, 4)))
    return _turned(scene, side, rng).clip(0, 1)
