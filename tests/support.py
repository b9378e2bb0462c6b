"""Scenes and photographs for the tests. None of these pictures trained a shipped network."""

from functools import cache

import numpy as np
import skimage.data
from scipy.signal import fftconvolve

import deblur

SHAKE = deblur.psf.shake(11, seed=3)
RESTORERS = {
    "wiener": deblur.wiener,
    "lucy": deblur.lucy,
    "learned": deblur.restore,
    "classical": lambda *args, **options: deblur.restore(*args, prior="classical", **options),
}


@cache
def _picture(name):
    return getattr(skimage.data, name)() / 255


def grey(side=160):
    return _picture("camera")[60 : 60 + side, 150 : 150 + side].copy()


def colour(side=160):
    return _picture("coffee")[40 : 40 + side, 180 : 180 + side].copy()


def photograph(scene, psf=SHAKE, noise=0.01, seed=0):
    """A frame cut from a larger blurred scene by SciPy, and the truth for that frame."""
    kernel = psf.reshape(psf.shape + (1,) * (scene.ndim - psf.ndim))
    seen = fftconvolve(scene, kernel, "valid", axes=range(psf.ndim))
    frame = tuple(slice((n - 1) // 2, -(n // 2) or None) for n in psf.shape)
    return seen + np.random.default_rng(seed).normal(0, noise, seen.shape), scene[frame]


def as_bytes(image):
    return np.rint(image.clip(0, 1) * 255).astype(np.uint8)


def gain(restored, seen, truth):
    """Decibels by which the error fell."""
    return 10 * np.log10(np.mean((seen - truth) ** 2) / np.mean((restored - truth) ** 2))


def beads(shape=(24, 56, 56), count=40):
    rng, volume = np.random.default_rng(0), np.full(shape, 5.0)
    volume[tuple(rng.integers(0, n, count) for n in shape)] = 8000
    return fftconvolve(volume, deblur.psf.gaussian(sigma=(0.8, 0.8, 0.8)), "same")
