"""Mending what measurement leaves in a PSF: a pedestal, noise below zero, and a peak off centre.

Each step acts only on plain evidence, so a computed PSF, or a camera's shake, passes unchanged.
"""

import math

import numpy as np

from deblur.psf.geometry import bell, centroid, fwhm, peak_of, reframed

MAD_TO_SIGMA = 1.4826  # for Gaussian noise
LARGEST = 2**25  # values: no instrument measures more, and mending it would take minutes
SMALLEST = 7  # pixels a side, for a rim to be told from a core
LEAST_PEAK_SIGMAS = 8  # above the rim
# Wings fall from the middle of a side to its corners. A pedestal falls less than these shares of
# its own height and of the peak's.
MOST_FALL, MOST_FALL_OF_PEAK = 0.3, 0.1
LEAST_PEDESTAL = 0.01  # of all the light
NOISE_SIGMAS = 7  # a value further below zero is a filter's lobe, and meant
KEPT_SIGMAS, SMOOTHINGS = 3, (0.7, 1.5, 3, 6)
LEAST_SHIFT = 0.75  # pixels: an even size puts the peak half a pixel off
LEAST_LIKENESS, LEAST_SPOT_WIDTH, MOST_ELONGATION = 0.9, 1.2, 2.5
CORE = 0.3  # of the peak


def robust_sigma(values: np.ndarray) -> float:
    return MAD_TO_SIGMA * float(np.median(abs(values - np.median(values))))


def rim(plane: np.ndarray) -> np.ndarray:
    return np.concatenate([plane[0], plane[-1], plane[1:-1, 0], plane[1:-1, -1]])


def _pedestal(focal: np.ndarray, sigma: float) -> float:
    """The level of the focal plane's corners, if the middles of its sides are no higher."""
    reach = max(min(focal.shape) // 8, 1)
    ends = np.r_[:reach, -reach:0]
    middles = [n // 2 + np.arange(-reach, reach + 1) for n in focal.shape]
    corners = focal[np.ix_(ends, ends)]
    sides = np.concatenate([focal[[0, -1]][:, middles[1]], focal[middles[0]][:, [0, -1]].T], None)
    level, error = float(np.median(corners)), 2 * sigma / math.sqrt(min(corners.size, sides.size))
    fall = float(np.median(sides)) - level
    allowed = min(MOST_FALL * abs(level), MOST_FALL_OF_PEAK * (focal.max() - level))
    if level > 0 and fall > allowed + error:
        return 0.0
    level = float(np.median(rim(focal))) if sigma > fall else level
    return level if abs(level) > 2 * sigma / math.sqrt(rim(focal).size) else 0.0


def denoised(psf: np.ndarray, sigma: float) -> np.ndarray:
    """Smooth each part only as far as it takes to stand above the noise; the rest is zero.

    Clipping the noise would make a new pedestal, and a threshold would cut off the wings.
    """
    from scipy import ndimage

    result, is_open = np.zeros_like(psf), np.ones(psf.shape, bool)
    for width in SMOOTHINGS:
        weights = ndimage.gaussian_filter(is_open * 1.0, width, mode="constant")
        total = ndimage.gaussian_filter(psf * is_open, width, mode="constant")
        noise = sigma * np.sqrt(weights / (2 * math.sqrt(math.pi) * width) ** psf.ndim)
        labels, _ = ndimage.label((total > KEPT_SIGMAS * noise) | ~is_open)
        found = is_open & (labels == labels[peak_of(psf)]) & (labels > 0)
        is_first = width == SMOOTHINGS[0]
        result[found] = psf[found] if is_first else total[found] / weights[found]
        is_open &= ~found
    return result.clip(0)


def _spot_offset(psf: np.ndarray) -> np.ndarray:
    """How far a round, single spot lies from the centre; zero for any other shape."""
    none = np.zeros(psf.ndim)
    if psf.ndim == 2 and abs(centroid(psf)).max() < LEAST_SHIFT:  # centred by its mass
        return none
    offset = centroid((psf - CORE * psf.max()).clip(0))
    peak, focal = peak_of(psf), psf[peak_of(psf)[:-2]]
    widths = fwhm(np.pad(focal, 1))
    if not LEAST_SPOT_WIDTH < min(widths) <= max(widths) < MOST_ELONGATION * min(widths):
        return none
    from_peak = np.subtract(peak, np.array(psf.shape) // 2)
    if abs(from_peak).max() < 1 or abs(offset[from_peak != 0]).max() < LEAST_SHIFT:
        return none
    model = bell(focal.shape, widths, offset[-2:])
    likeness = np.sum(model * focal) / np.linalg.norm(model) / np.linalg.norm(focal)
    return offset if likeness > LEAST_LIKENESS else none


def _moved(psf: np.ndarray, offset: np.ndarray) -> np.ndarray:
    from scipy import ndimage

    whole = offset.round().astype(int)
    psf = reframed(psf, (psf.shape + 2 * abs(whole)).tolist(), whole.tolist())
    return np.asarray(ndimage.shift(psf, whole - offset, mode="grid-constant").clip(0))


def cleaned(psf: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The PSF, and words for each thing that was mended."""
    if psf.ndim not in (2, 3) or min(psf.shape[-2:]) < SMALLEST or psf.size > LARGEST:
        return psf, []
    focal, mended = psf[peak_of(psf)[:-2]], []
    sigma = level = 0.0
    if rim(focal).any():
        sigma = robust_sigma(np.diff(rim(focal))) / math.sqrt(2)
        if focal.max() - np.median(rim(focal)) <= LEAST_PEAK_SIGMAS * sigma:
            return psf, []
        level = _pedestal(focal, sigma)
    if abs(level) * psf.size > LEAST_PEDESTAL * abs(psf.sum()):
        mended.append(f"freed of a pedestal at {level / (focal.max() - level):.2%} of its peak")
        psf = psf - level
        psf = psf if sigma else psf.clip(0)
    if -NOISE_SIGMAS * sigma < psf.min() < 0 or (mended and psf.min() < 0):
        mended.append("denoised")
        psf = denoised(psf, sigma)
    if psf.any() and (offset := _spot_offset(psf)).any():
        mended.append(f"centred by {', '.join(f'{round(-n, 1) + 0:g}' for n in offset)} px")
        psf = _moved(psf, offset)
    return psf, mended
