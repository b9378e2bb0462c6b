"""PSNR beside scikit-image's, on the samples: ``python benchmarks/quality.py``."""

from collections.abc import Callable
from pathlib import Path

import common
import numpy as np
from skimage import restoration

import deblur

SAMPLES = Path(__file__).parent.parent / "sample_images"
PSFS = ("shake:21,1", "motion:15,30", "disk:4", "gaussian:sigma=1.6")
NOISES = (0.005, 0.01, 0.03)


def by_channel(
    method: Callable, image: np.ndarray, psf: np.ndarray, pad: int, *args: float
) -> np.ndarray:
    planes = np.moveaxis(np.atleast_3d(image) / np.float32(255), -1, 0)
    inner = np.s_[pad : -pad or None]
    results = [method(np.pad(x, pad, "edge"), psf, *args)[inner, inner] for x in planes]
    return np.dstack(results).reshape(image.shape).clip(0, 1)


def oracle(method: Callable, settings: tuple) -> Callable:
    """With edge padding, and the setting that turns out best against the truth."""
    return lambda seen, psf, truth: max(
        (by_channel(method, seen, psf, 2 * max(psf.shape), setting) for setting in settings),
        key=lambda result: deblur.psnr(result, truth),
    )


METHODS = {
    "The blurred input": lambda seen, psf, _: seen,
    "scikit-image `wiener`, balance 0.1": lambda seen, psf, _: by_channel(
        restoration.wiener, seen, psf, 0, 0.1
    ),
    "scikit-image `wiener`, padded, best balance": oracle(
        restoration.wiener, tuple(np.geomspace(1e-3, 1, 10))
    ),
    "scikit-image `richardson_lucy`, padded, best count": oracle(
        restoration.richardson_lucy, (3, 6, 12, 25, 50)
    ),
    "`wiener`": lambda seen, psf, _: deblur.wiener(seen, psf).image,
    "`lucy`": lambda seen, psf, _: deblur.lucy(seen, psf).image,
    "`restore --prior classical`": lambda seen, psf, _: (
        deblur.restore(seen, psf, prior="classical").image
    ),
    "`restore`": lambda seen, psf, _: deblur.restore(seen, psf).image,
    "`blind`, not given the PSF": lambda seen, psf, _: deblur.blind(seen).image,
}

if __name__ == "__main__":
    cases = []
    for first, name in enumerate(("camera", "coffee", "chelsea")):
        for second, psf in enumerate(map(deblur.psf.parse, PSFS)):
            scene = deblur.read(SAMPLES / f"{name}.png").pixels
            seen, truth = common.photograph(scene, psf, NOISES[(first + second) % 3])
            cases.append((seen, psf, truth))
    before = np.array([deblur.psnr(seen, truth) for seen, _, truth in cases])
    common.heading("Method", "Mean PSNR, dB", "Least gain, dB")
    for name, method in METHODS.items():
        after = np.array([deblur.psnr(method(*case), case[2]) for case in cases])
        common.row(name, f"{after.mean():.2f}", f"{(after - before).min():.2f}")
