"""Random PSFs, and the errors that measuring or estimating one leaves in it."""

from typing import Literal

import cv2
import numpy as np
from scipy import interpolate

from deblur import psf as psfs
from deblur.psf.geometry import balanced, normalised, rescaled
from deblur.psf.trajectory import rasterised

BlurKind = Literal["sharp", "gaussian", "defocus", "motion", "shake"]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def log_normal(
    rng: np.random.Generator, median: float, spread: float, low: float, high: float
) -> float:
    return float(np.clip(median * np.exp(rng.normal(0, spread)), low, high))


def random_kind(rng: np.random.Generator, shares: dict[BlurKind, float]) -> BlurKind:
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


def _softened(psf: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(np.pad(psf, 2), (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)


def _halting_shake(rng: np.random.Generator, size: float) -> np.ndarray:
    """A hand that changes course and pace: quick, faint stretches join places where it rested."""
    count = int(rng.integers(3, 10))
    headings = np.cumsum(rng.normal(0, rng.uniform(0.6, 2), count)) + rng.uniform(0, 2 * np.pi)
    strides = np.stack([np.sin(headings), np.cos(headings)]) * rng.uniform(0.3, 1, count)
    spline = interpolate.CubicSpline if rng.random() < 0.7 else interpolate.PchipInterpolator
    route = spline(np.linspace(0, 1, count), np.cumsum(strides, 1), axis=1)
    along = np.linspace(0, 1, 200)
    lingering = np.exp(np.interp(along, along[::20], rng.normal(0, rng.uniform(0.1, 0.8), 10)))
    for place in rng.choice([0, 1, *rng.random(3)], rng.integers(3), replace=False):
        lingering += log_uniform(rng, 2, 25) * np.exp(-(((along - place) / 0.02) ** 2))
    clock = np.cumsum(lingering)
    moments = np.linspace(clock[0], clock[-1], 20 * int(size + 4))
    return rasterised(route(np.interp(moments, clock, along)), size)


def random_psf(rng: np.random.Generator, kind: BlurKind, size: float) -> np.ndarray:
    """Draw a PSF of one kind that is about `size` pixels across."""
    if kind == "sharp":
        return np.ones((1, 1))
    if kind == "gaussian":
        return psfs.gaussian(2 * int(size * 0.6) + 3, size / 5)
    if kind == "defocus":
        psf = psfs.disk(max(size / 2, 0.8))
        if rng.random() < 0.3:  # spherical aberration brightens or dims the rim
            y, x = np.indices(psf.shape) - psf.shape[0] // 2
            psf = psf * np.exp(rng.uniform(-1, 1) * (x**2 + y**2) / max(size / 2, 1) ** 2)
    elif kind == "motion":
        psf = psfs.motion(size, rng.choice([0, 90, *rng.uniform(0, 180, 6)]))
    else:
        psf = psfs.shake(size, rng) if rng.random() < 0.5 else _halting_shake(rng, size)
    if rng.random() < 0.5:  # the lens's own blur
        psf = _softened(psf, rng.uniform(0.3, 0.8 if rng.random() < 0.85 else 1.4))
    return normalised(psf)


def perturbed(rng: np.random.Generator, psf: np.ndarray) -> np.ndarray:
    """The PSF as an estimate might have it: a little off in size, weights, specks and tails."""
    if rng.random() < 0.5:
        psf = rescaled(psf, 1 + rng.normal(0, 0.04))
    if rng.random() < 0.3:
        psf = _softened(psf, rng.uniform(0.25, 0.5))
    psf = psf ** np.exp(rng.normal(0, 0.12))
    mottle = cv2.GaussianBlur(rng.normal(size=psf.shape), (0, 0), rng.uniform(0.4, 1.5))
    psf = psf * np.exp(mottle / (mottle.std() + 0.1) * rng.uniform(0, 0.3))
    if rng.random() < 0.5:
        specks = (rng.normal(size=psf.shape) - 1.3).clip(0)
        psf = psf + psf.max() * rng.uniform(0, 0.03) * specks
    return normalised(np.where(psf > psf.max() * rng.uniform(0, 0.06), psf, 0))


def distorted(rng: np.random.Generator, psf: np.ndarray, amount: float) -> np.ndarray:
    """The PSF elsewhere in the frame, or at another depth: stretched, sheared and turned."""
    psf = np.pad(psf, int(max(psf.shape) * amount) + 1)
    linear = np.eye(2) * np.exp(rng.normal(0, amount)) + rng.normal(0, amount / 2, (2, 2))
    centre = np.array(psf.shape[::-1]) // 2
    moved = cv2.warpAffine(psf, np.c_[linear, centre - linear @ centre], psf.shape[::-1])
    return balanced(moved + 1e-6 * psf)
