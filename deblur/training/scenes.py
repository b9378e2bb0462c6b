"""Random sharp patches from photographs and drawings."""

import cv2
import numpy as np
import scipy.fft

from deblur.analysis.grey import crispness
from deblur.operators import fourier
from deblur.simulation import lighting
from deblur.training import drawings

# How many of each are drawn, in proportion.
DRAWINGS = (
    (drawings.dead_leaves, 42),
    (drawings.text_page, 18),
    (drawings.poster, 8),
    (drawings.printed_code, 4),
    (drawings.screenshot, 5),
    (drawings.star_field, 3),
)
PHOTO_SHARE = 0.64
LEAST_DETAIL = 0.012  # mean step between neighbours; emptier patches are mostly drawn again
LEAST_CRISPNESS = 0.4  # an edge under a Gaussian of sigma 1 has this much
MOST_TRIES = 50
ZOOM_STEP, SMALLEST_COPY = 1.25, 150


def _copies(picture: np.ndarray) -> list[np.ndarray]:
    """Ever smaller, so that a patch need not be shrunk."""
    count = int(np.log(min(picture.shape[:2]) / SMALLEST_COPY) / np.log(ZOOM_STEP))
    factors = ZOOM_STEP ** -np.arange(max(count, 0) + 1.0)
    return [cv2.resize(picture, None, None, x, x, cv2.INTER_AREA) for x in factors]


def _window(rng: np.random.Generator, picture: np.ndarray, side: int) -> np.ndarray:
    """Upright as a rule; otherwise turned and foreshortened. It is mirrored beyond its borders."""
    centre = np.array(
        [rng.integers(min(side, n) // 2, n - min(side, n) // 2 + 1) for n in picture.shape[1::-1]]
    )
    linear, method = np.eye(2), cv2.INTER_NEAREST
    if rng.random() < 0.35:
        turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 90), 1)[:, :2]
        linear, method = rng.uniform(1.1, 1.5, (2, 1)) * turn, cv2.INTER_LINEAR
    move = np.c_[linear, centre - linear @ np.full(2, side // 2)]
    flags = method | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, move, (side, side), None, flags, cv2.BORDER_REFLECT)


class Scenes:
    """`photos` are float RGB; `variety` scales the number of drawings."""

    def __init__(self, photos: list[np.ndarray], seed: int, variety: float = 2) -> None:
        rng = np.random.default_rng(seed)
        self.photos = [_copies(photo) for photo in photos]
        self.drawings = [
            _copies(draw(rng, photos))[:3]
            for draw, count in DRAWINGS
            for _ in range(int(count * variety) or 1)
        ]

    def _crop(self, rng: np.random.Generator, side: int, drawn: bool) -> np.ndarray:
        """A patch with detail that is in focus, unless such are too hard to find."""
        sources = self.drawings if drawn else self.photos
        for _ in range(MOST_TRIES):
            copies = sources[rng.integers(len(sources))]
            large = [x for x in copies[:6] if min(x.shape[:2]) > 0.7 * side] or copies[:1]
            patch = _window(rng, large[rng.integers(len(large)) * (rng.random() < 0.6)], side)
            detail = abs(np.diff(patch[::4, :, 1])).mean()
            lively = detail > LEAST_DETAIL * rng.uniform(0.3, 1.5)
            if lively and crispness(patch[..., 1]) > LEAST_CRISPNESS:
                break
        return patch

    def patch(self, rng: np.random.Generator, side: int, drawn: bool | None = None) -> np.ndarray:
        """A square (channel, row, column) patch in [0, 1], of random zoom, turn and colour."""
        drawn = rng.random() > PHOTO_SHARE if drawn is None else drawn
        patch = self._crop(rng, side, drawn)
        if drawn and rng.random() < 0.6:  # no lens is as crisp as a drawing
            patch = cv2.GaussianBlur(patch, (5, 5), rng.uniform(0.3, 0.7))
        patch = np.rot90(patch, int(rng.integers(4)))[:: rng.choice([1, -1])]
        planes = np.ascontiguousarray(np.moveaxis(patch, -1, 0))
        if rng.random() < 0.3:
            planes = planes[rng.permutation(3)]
        if rng.random() < 0.12:
            planes = 1 - planes
        planes = planes.clip(1e-6) ** np.float32(np.exp(rng.normal(0, 0.2)))
        return planes * np.float32(rng.uniform(0.7, 1))

    def collage(self, rng: np.random.Generator, side: int) -> np.ndarray:
        """A patch with pieces of others on it: too few photographs are large, to learn from."""
        scene = self.patch(rng, side)
        for _ in range(rng.integers(4)):
            span = int(side * rng.uniform(0.3, 0.7))
            top, left = rng.integers(side - span, size=2)
            below = scene[:, top : top + span, left : left + span]
            matte = lighting.outline(rng, (span, span)) if rng.random() < 0.6 else 1
            below += matte * (self.patch(rng, span) - below)
        return scene


def periodic_component(planes: np.ndarray) -> np.ndarray:
    """Remove the jump between opposite sides (Moisan 2011), for a circular blur."""
    jumps = np.zeros_like(planes)
    for view, source in ((jumps, planes), (jumps.swapaxes(-1, -2), planes.swapaxes(-1, -2))):
        step = source[..., -1] - source[..., 0]
        view[..., 0] += step
        view[..., -1] -= step
    laplacian = fourier.laplacian_spectrum(planes.shape[-2:], planes)
    laplacian[0, 0] = 1
    return planes + scipy.fft.irfft2(scipy.fft.rfft2(jumps) / laplacian, planes.shape[-2:])
