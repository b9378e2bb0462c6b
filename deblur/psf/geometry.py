"""Moving, resizing and trimming PSFs."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from deblur.core import boxes


def normalised(psf: np.ndarray) -> np.ndarray:
    return psf / psf.sum()


def offsets(length: int) -> np.ndarray:
    """Each index's distance from the centre."""
    return np.arange(length) - length // 2


def marginal(psf: np.ndarray, axis: int) -> np.ndarray:
    """The sum over every other axis."""
    return psf.sum(tuple(other for other in range(psf.ndim) if other != axis % psf.ndim))


def centroid(psf: np.ndarray) -> np.ndarray:
    """The centre of mass, measured from the array's centre."""
    profiles = [marginal(psf, axis) for axis in range(psf.ndim)]
    moments = [profile @ offsets(profile.size) for profile in profiles]
    return np.array(moments) / psf.sum()


def peak_of(psf: np.ndarray) -> tuple[int, ...]:
    return tuple(int(i) for i in np.unravel_index(psf.argmax(), psf.shape))


def fwhm(spot: np.ndarray, peak: Sequence[int] | None = None) -> list[float]:
    """The full width at half maximum along each axis through the peak, in pixels.

    NaN where the spot does not fall to half within the array.
    """
    peak = tuple(peak or peak_of(spot))

    def half_width(side: np.ndarray) -> float:
        half = side[0] / 2
        after = int((side <= half).argmax())
        if not after:
            return math.nan
        return float(after - (half - side[after]) / (side[after - 1] - side[after]))

    lines = [
        np.moveaxis(spot, axis, -1)[peak[:axis] + peak[axis + 1 :]] for axis in range(spot.ndim)
    ]
    return [half_width(x[i:]) + half_width(x[i::-1]) for x, i in zip(lines, peak, strict=True)]


def bell(shape: Sequence[int], widths: ArrayLike, centre: ArrayLike) -> np.ndarray:
    """A Gaussian with a peak of 1 and these FWHM, so far from the array's centre."""
    axes = zip(np.ix_(*map(offsets, shape)), np.ravel(centre), np.ravel(widths), strict=True)
    return np.asarray(0.5 ** (4 * sum(((x - at) / width) ** 2 for x, at, width in axes)))


def reframed(
    psf: np.ndarray, shape: Sequence[int], centre: Sequence[int] | None = None
) -> np.ndarray:
    """Pad or cut to `shape`, around the point `centre` pixels from the old centre."""
    axes = zip(psf.shape, shape, centre or [0] * psf.ndim, strict=True)
    starts = [old // 2 - new // 2 + shift for old, new, shift in axes]
    return boxes.window(psf, boxes.box(starts, shape)).copy()


def common_shape(psfs: Sequence[np.ndarray]) -> tuple[int, ...]:
    """The least that holds any of them."""
    return tuple(map(max, zip(*(psf.shape for psf in psfs), strict=True)))


def stacked(psfs: Sequence[np.ndarray]) -> np.ndarray:
    shape = common_shape(psfs)
    return np.stack([reframed(psf, shape) for psf in psfs])


def trimmed(psf: np.ndarray, margin: int = 0) -> np.ndarray:
    """Cut empty borders, keeping the centre where it is and `margin` pixels all round."""
    reach = [abs(index - n // 2).max() for index, n in zip(psf.nonzero(), psf.shape, strict=True)]
    return reframed(psf, [2 * (pixels + margin) + 1 for pixels in reach])


def centred(psf: np.ndarray) -> np.ndarray:
    """Move the centre of mass to the array's centre, by whole pixels so that nothing smears."""
    shift = [round(offset) for offset in centroid(psf)]
    shape = [n + 2 * abs(offset) + 1 for n, offset in zip(psf.shape, shift, strict=True)]
    return trimmed(reframed(psf, shape, shift))


def balanced(psf: np.ndarray) -> np.ndarray:
    """Move the centre of mass exactly to the centre, at the cost of a slight smear."""
    psf = np.pad(centred(psf), 2)
    for axis, shift in enumerate(centroid(psf)):
        after, before = (np.roll(psf, step, axis) for step in (-1, 1))
        # Quadratic interpolation, by central differences.
        slope = (after - before) / 2
        half_curvature = (after + before) / 2 - psf
        psf = psf + shift * slope + shift**2 * half_curvature
    return trimmed(normalised(psf.clip(0)))


def rescaled(psf: np.ndarray, factor: float) -> np.ndarray:
    """The same blur on pixels `factor` times finer."""
    for axis, old in enumerate(psf.shape):
        new = 2 * math.ceil((old // 2 + 0.5) * factor) + 1
        distance = offsets(new)[:, None] - offsets(old) * factor
        weights = np.maximum(1 - abs(distance) / max(factor, 1), 0)  # linear interpolation
        weights /= weights.sum(0)  # each old pixel hands on all its light
        moved = np.einsum("no,o...->n...", weights, np.moveaxis(psf, axis, 0))
        psf = np.moveaxis(moved, 0, axis)
    return trimmed(normalised(psf))


def wrapped(psf: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Lay the PSF on a periodic grid with its centre at index 0; a longer PSF folds over."""
    grid = np.zeros(shape, psf.dtype)
    index = (offsets(n) % length for n, length in zip(psf.shape, shape, strict=True))
    if all(n <= length for n, length in zip(psf.shape, shape, strict=True)):
        grid[np.ix_(*index)] = psf
    else:
        np.add.at(grid, np.ix_(*index), psf)
    return grid
