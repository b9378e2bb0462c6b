"""Random sharp patches from photographs and drawings."""

from pathlib import Path

import cv2
import numpy as np
import scipy.fft

from deblur.training import drawings
from deblur.training.pictures import load_pictures

DRAWINGS = ((drawings.dead_leaves, 110), (drawings.text_page, 36), (drawings.star_field, 6))
PHOTO_SHARE = 0.6
LEAST_DETAIL = 0.012  # mean step between neighbours; emptier patches are mostly drawn again


class Scenes:
    def __init__(self, share: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.photos = load_pictures(share)
        self.drawings = [draw(rng, self.photos) for draw, count in DRAWINGS for _ in range(count)]

    def patch(self, rng: np.random.Generator, side: int, shrink: float = 1) -> np.ndarray:
        """Return a square RGB patch in [0, 1], with random zoom, turn, tone and colour."""
        while True:
            sources = self.photos if rng.random() < PHOTO_SHARE else self.drawings
            source = sources[rng.integers(len(sources))]
            zoom = rng.choice([1, rng.uniform(1, 3)] if sources is self.photos else [1, 1, 1.4])
            span = min(int(side * zoom * shrink), *source.shape[:2])
            top, left = (rng.integers(n - span + 1) for n in source.shape[:2])
            patch = source[top : top + span, left : left + span]
            patch = cv2.resize(patch, (side, side), interpolation=cv2.INTER_AREA)
            if abs(np.diff(patch[::4, :, 1])).mean() > LEAST_DETAIL * rng.uniform(0.3, 1.5):
                break
        if (
            sources is self.drawings and rng.random() < 0.6 / shrink
        ):  # no lens is as crisp as a drawing
            patch = cv2.GaussianBlur(patch, (5, 5), rng.uniform(0.3, 0.7))
        patch = np.rot90(patch, int(rng.integers(4)))[:: rng.choice([1, -1])]
        if rng.random() < 0.3:
            patch = patch[..., rng.permutation(3)]
        if rng.random() < 0.15:
            patch = 1 - patch
        patch = np.maximum(patch, 0) ** np.float32(np.exp(rng.normal(0, 0.2)))
        return patch * np.float32(rng.uniform(0.7, 1))


def seamless(planes: np.ndarray) -> np.ndarray:
    """Remove the jump between opposite sides (Moisan 2011), for a circular blur."""
    jumps = np.zeros_like(planes)
    for view, source in ((jumps, planes), (jumps.swapaxes(-1, -2), planes.swapaxes(-1, -2))):
        step = source[..., -1] - source[..., 0]
        view[..., 0] += step
        view[..., -1] -= step
    side = planes.shape[-1]
    ring = (2 * np.cos(2 * np.pi * np.arange(side) / side) - 2).astype(np.float32)
    laplacian = ring[:, None] + ring[: side // 2 + 1]
    laplacian[0, 0] = 1
    return planes - scipy.fft.irfft2(scipy.fft.rfft2(jumps) / laplacian)
