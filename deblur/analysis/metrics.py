"""How close one image is to another."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from deblur.core import dtypes
from deblur.core.errors import DeblurError
from deblur.core.picture import Picture

SSIM_WINDOW = 7
SSIM_FLOORS = 0.01**2, 0.03**2


class _Pair(NamedTuple):
    image: np.ndarray
    reference: np.ndarray
    peak: float
    valid: np.ndarray  # elsewhere a file declares a value missing, and both hold 0


def _top_down(picture: Picture) -> Picture:
    if not picture.bottom_up:
        return picture
    return replace(picture, pixels=np.flip(picture.pixels, picture.letters.index("Y")))


def _comparable(image: Any, reference: Any) -> _Pair:
    """Both as fractions of their type's full scale, and the peak to judge errors by."""
    pictures = [x if isinstance(x, Picture) else Picture(np.asarray(x)) for x in (image, reference)]
    if isinstance(image, Picture) and isinstance(reference, Picture):
        pictures = [_top_down(x) if image.bottom_up != reference.bottom_up else x for x in pictures]
    image, reference = (x.pixels for x in pictures)
    if {image.dtype.kind, reference.dtype.kind} - set("buif"):
        raise DeblurError("That is not an image; give real numbers, such as a result's .image.")
    if image.shape != reference.shape:
        raise DeblurError(
            f"The images have shapes {image.shape} and {reference.shape}; compare like with like."
        )
    valid = np.ones(image.shape, bool)
    for picture in pictures:
        if (missing := picture.missing()) is not None:
            (valid[..., :-1] if picture.alpha else valid)[missing] = False
    if not valid.any():
        raise DeblurError("The images have no valid pixel in common; compare like with like.")
    if not valid.all():
        image, reference = (np.where(valid, x, 0).astype(x.dtype) for x in (image, reference))
    if not (np.isfinite(image).all() and np.isfinite(reference).all()):
        raise DeblurError("An image holds NaN or infinite values; fill them before comparing.")
    # Floats far above 1 beside integers are a floating-point copy at the integers' scale.
    common = max(map(dtypes.full_scale, (image, reference)))
    image, reference = (
        x / (common if dtypes.is_float(x) and x.max() > 2 else dtypes.full_scale(x))
        for x in (image, reference)
    )
    top = float(abs(reference).max())
    peak = top if common == 1 and top and not 0.01 < top <= 1 else 1.0
    return _Pair(image, reference, peak, valid)


def psnr(image: Any, reference: Any) -> float:
    """Peak signal-to-noise ratio in decibels; infinite for equal images.

    The peak is the integer type's largest value. For floats it is 1, or the reference's own
    peak where that lies outside 0.01 to 1.

    >>> round(psnr(np.full((2, 2), 0.6), np.full((2, 2), 0.5)), 6)
    20.0
    """
    image, reference, peak, valid = _comparable(image, reference)
    error = float(np.mean(np.square((image - reference) / peak, dtype=float), where=valid))
    return -10 * math.log10(error) if error else math.inf


def _local_similarity(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """In even windows, with sample covariances, for planes whose peak is 1."""
    one, other = one.astype(float), other.astype(float)
    terms = one, other, one * other, one * one + other * other
    first, second, product, squares = (cv2.blur(x, (SSIM_WINDOW,) * 2) for x in terms)
    unbiased = SSIM_WINDOW**2 / (SSIM_WINDOW**2 - 1)
    joint, apart = first * second, first * first + second * second
    covariance, variances = unbiased * (product - joint), unbiased * (squares - apart)
    luminance = (2 * joint + SSIM_FLOORS[0]) / (apart + SSIM_FLOORS[0])
    return np.asarray(luminance * (2 * covariance + SSIM_FLOORS[1]) / (variances + SSIM_FLOORS[1]))


def ssim(image: Any, reference: Any) -> float:
    """Structural similarity (Wang et al. 2004), averaged over channels and planes."""
    described = reference if isinstance(reference, Picture) else Picture.of(np.asarray(reference))
    image, reference, peak, valid = _comparable(image, reference)
    plane = [described.letters.index(axis) for axis in "YX"]
    stacks = [np.moveaxis(np.atleast_2d(x), plane, (-2, -1)) for x in (image, reference, valid)]
    size = stacks[0].shape[-2:]
    if min(size) < SSIM_WINDOW:
        raise DeblurError(f"SSIM needs {SSIM_WINDOW} pixels a side; these images are {size}.")
    inner = (slice(SSIM_WINDOW // 2, -(SSIM_WINDOW // 2)),) * 2  # where whole windows fit
    total, count = 0.0, 0
    for one, other, used in zip(*(stack.reshape(-1, *size) for stack in stacks), strict=True):
        local = _local_similarity(one / peak, other / peak)
        total += float(local[inner].sum(dtype=float, where=used[inner]))
        count += int(used[inner].sum())
    return total / count if count else math.nan
