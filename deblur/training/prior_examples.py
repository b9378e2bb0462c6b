"""Photographs for the prior to learn from, prepared as `restore` prepares them."""

from typing import Any, NamedTuple

import numpy as np
import scipy.fft

from deblur.core.colour import to_opponent
from deblur.core.tone import ToneCurve
from deblur.estimation.defocus_map import SOFTNESS
from deblur.networks import prior
from deblur.operators import fourier
from deblur.operators.periodic import PeriodicBlur
from deblur.psf.defocus import soft_disk
from deblur.psf.geometry import wrapped
from deblur.simulation import blurs, lighting
from deblur.simulation.blurs import BlurKind
from deblur.simulation.camera import Camera, convolved, in_front
from deblur.solvers.saturation import separate_saturation
from deblur.training import textures
from deblur.training.scenes import Scenes, periodic_component

SIDE = 128
LAPLACIAN = fourier.laplacian_spectrum((SIDE, SIDE), np.zeros(1, np.float32))
KINDS: dict[BlurKind, float] = {
    "shake": 0.52,
    "motion": 0.14,
    "defocus": 0.18,
    "gaussian": 0.13,
    "sharp": 0.03,
}
SIZES = {"shake": (7, 85), "motion": (3, 55), "defocus": (3, 36), "gaussian": (3, 18)}
# How the assumed PSF stands to the true one.
MISMATCHES = {"none": 0.42, "estimated": 0.2, "drifting": 0.15, "moving": 0.07, "depth": 0.16}
NIGHT_SHARES = {True: 0.24, False: 0.04}  # with and without a tone curve
CEILING = 0.97  # compression leaves clipped values a little under white
LEAST_NOISE = 3e-4


class Example(NamedTuple):
    """Arrays for one example, or tensors for a batch."""

    truth: Any  # in stored RGB
    light: Any  # the observation in RGB, by the assumed curve, without its saturated excess
    trust: Any
    saturation: Any
    local_mean: Any
    psf: Any  # as assumed, wrapped around the origin
    exponent: Any  # as assumed
    noise: Any
    features: Any  # of its `Degradation`


class Blurs(NamedTuple):
    """Of the picture's two layers, and what the prior is told."""

    back: np.ndarray
    front: np.ndarray | None
    assumed: np.ndarray
    motion_doubt: float = 0.0
    focus_doubt: float = 0.0


def _blurs(rng: np.random.Generator, mismatch: str) -> Blurs:
    if mismatch == "depth":
        radius = blurs.log_uniform(rng, 0.7, 13)
        other = radius * np.exp(rng.normal(0, rng.choice([0.15, 0.7])))
        guess = radius * (other / radius) ** rng.uniform(0, 0.7) * np.exp(rng.normal(-0.05, 0.13))
        back, front = (soft_disk(min(x, 20), rng.uniform(0.15, 0.9)) for x in (radius, other))
        assumed = soft_disk(min(guess, 20), SOFTNESS) if guess >= 1 else np.ones((1, 1))
        return Blurs(back, front, assumed, focus_doubt=1.0)
    if mismatch in ("drifting", "moving"):
        kind: BlurKind = "shake" if rng.random() < 0.65 else "motion"
        psf, doubt = blurs.random_psf(rng, kind, blurs.log_uniform(rng, 5, 45)), rng.uniform(0.2, 1)
        amount = 0.22 * doubt * rng.uniform(0.2, 1)
        back, front = (blurs.distorted(rng, psf, amount) for _ in range(2))
        if mismatch == "moving":
            own = blurs.random_psf(rng, "motion", blurs.log_uniform(rng, 2, 30))
            front = own if rng.random() < 0.5 else blurs.distorted(rng, psf, 0.35)
            doubt = max(doubt, rng.uniform(0.6, 1))
        return Blurs(back, front, blurs.perturbed(rng, psf) if rng.random() < 0.6 else psf, doubt)
    kind = blurs.random_kind(rng, KINDS)
    psf = blurs.random_psf(rng, kind, blurs.log_uniform(rng, *SIZES.get(kind, (1, 2))))
    doubt = rng.uniform(0, 0.6) * (rng.random() < (0.5 if mismatch == "estimated" else 0.08))
    return Blurs(psf, None, blurs.perturbed(rng, psf) if mismatch == "estimated" else psf, doubt)


def _scene(scenes: Scenes, rng: np.random.Generator, colour: bool) -> np.ndarray:
    scene = scenes.patch(rng, SIDE)
    grey = scene.mean(0, keepdims=True)
    if not colour:
        scene = textures.with_stripes(grey[0], rng)[None] if rng.random() < 0.05 else grey
    elif rng.random() < 0.1:  # nearly grey
        scene = grey + np.float32(rng.uniform(0, 0.7) ** 2) * (scene - grey)
    if rng.random() < 0.12:  # a camera's own pixels are soft
        scene = lighting.partly_defocused(rng, scene, rng.uniform(0.7, 2.5), rng.uniform(0, 0.6))
    if rng.random() < 0.12:  # hazy, or a plain part of a larger picture
        scene = scene.mean() + np.float32(rng.uniform(0.1, 0.6)) * (scene - scene.mean())
    return periodic_component(scene)


def _lights(
    scenes: Scenes, rng: np.random.Generator, camera: Camera, blur: Blurs, colour: bool, even: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Blurred and sharp. An `even` change of the PSF has no outline."""
    back = camera.light(_scene(scenes, rng, colour), rng)
    if blur.front is None:
        return convolved(back, blur.back, periodic=True), back
    shape, front = back.shape[1:], back
    matte = (0.5 + 0.6 * lighting.smooth_field(rng, shape, 3)).clip(0, 1)
    if not even:
        matte, front = lighting.outline(rng, shape), camera.light(_scene(scenes, rng, colour), rng)
    behind = convolved(back, blur.back, periodic=True)
    blurred = in_front(front, matte, blur.front, behind, periodic=True)
    return blurred, back + matte * (front - back)


def _degradation(
    rng: np.random.Generator, error: np.ndarray, truth: np.ndarray, otf: np.ndarray, blur: Blurs
) -> prior.Degradation:
    """As a Wiener filter would feel them, and about as wrong as `restore` measures them."""
    spectrum, scene = (abs(scipy.fft.rfft2(x)) ** 2 / x.size for x in (error, truth))
    white = max(float(np.sqrt(np.mean(spectrum[LAPLACIAN > 5]))), LEAST_NOISE)
    power, noise = abs(otf) ** 2, white
    for _ in range(3):
        gain = power / (power + (noise / 0.06) ** 2 * LAPLACIAN + 1e-9) ** 2
        noise = max(float(np.sqrt(np.average(spectrum, weights=gain))), LEAST_NOISE)
    detail = np.sqrt(np.average(scene * LAPLACIAN, weights=gain)) * np.exp(rng.normal(0, 0.35))
    excess = max(np.log(noise / white), 0)
    if blur.front is not None:  # the spectrum shows little of a PSF's change
        noise *= np.exp(-excess * rng.uniform(0, 0.7))
    noise = max(noise * np.exp(rng.normal(0, 0.07 + 0.25 * min(excess, 1))), LEAST_NOISE)
    return prior.Degradation(noise, min(white, noise), detail, blur.motion_doubt, blur.focus_doubt)


def example(scenes: Scenes, rng: np.random.Generator, colour: bool, curved: bool) -> Example:
    mismatch = str(rng.choice(list(MISMATCHES), p=list(MISMATCHES.values())))
    blur = _blurs(rng, mismatch)
    is_layered = blur.front is not None
    sigma = blurs.log_normal(rng, 0.005 if is_layered else 0.008, 0.9, 0.0006, 0.08)
    night = rng.random() < NIGHT_SHARES[curved] / (1 + 2 * is_layered)
    camera = Camera.random(rng, sigma, curved, night)
    even = mismatch == "drifting" or (mismatch == "depth" and rng.random() < 0.4)
    blurred, sharp = _lights(scenes, rng, camera, blur, colour, even)
    observed, truth = camera.recorded(blurred, rng), camera.developed(sharp)
    if colour and rng.random() < 0.05:  # a grey picture in three channels, noise and all
        observed, truth = (x.mean(0) + 0.1 * (x - x.mean(0)) for x in (observed, truth))

    psf = wrapped(blur.assumed.astype(np.float32), (SIDE, SIDE))
    otf = scipy.fft.rfft2(psf)
    curve = ToneCurve(camera.exponent * float(np.exp(rng.normal(0, 0.08))) if curved else 1.0)
    ceiling = float(curve.to_light(np.array(CEILING))) if camera.clips else None
    light = curve.to_light(observed)
    trust, saturation = np.ones_like(light), np.zeros((3, SIDE, SIDE), np.float32)
    if found := separate_saturation(
        light, PeriodicBlur(blur.assumed, (SIDE, SIDE), light), 0.0, ceiling
    ):
        light, trust = found.observed, found.trust
        saturation = prior.saturation_maps(found.excess, trust, found.hidden, 1.0)
    stored = curve.to_stored(light)

    predicted = scipy.fft.irfft2(scipy.fft.rfft2(curve.to_light(truth)) * otf)
    error = (trust * (light - predicted) / prior.slope(curve, stored)).mean(0)
    told = _degradation(rng, error, truth.mean(0), otf, blur)
    # A larger picture's local mean differs from a patch's own.
    local_mean = to_opponent(stored).mean((1, 2), keepdims=True)
    local_mean += rng.normal(0, 0.05, local_mean.shape)
    exponent, noise = (np.full((1, 1, 1), x) for x in (curve.exponent, told.noise))
    features = np.array(told.features())
    return Example(
        truth, light, trust, saturation, local_mean, psf[None], exponent, noise, features
    )
