"""Pyramids of blurred photographs, on which the edge network practises blind estimates."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from deblur.analysis.light import Light
from deblur.core.tone import ToneCurve
from deblur.estimation.problem import UNDECIDED
from deblur.estimation.pyramid import SMALLEST_SIDE, STEP, pyramid
from deblur.psf.geometry import centred, normalised, reframed, rescaled
from deblur.simulation import blurs, lighting
from deblur.simulation.blurs import BlurKind
from deblur.simulation.camera import Camera, convolved, in_front
from deblur.training import textures
from deblur.training.scenes import Scenes

KINDS: dict[BlurKind, float] = {
    "shake": 0.66,
    "motion": 0.13,
    "defocus": 0.11,
    "gaussian": 0.05,
    "sharp": 0.05,
}
LARGEST = {"defocus": 30, "gaussian": 20}
SIZES = {6: 0.06, 8.5: 0.08, 12: 0.12, 17: 0.17, 24: 0.2, 34: 0.17, 48: 0.13, 68: 0.07}
SIDES = (128, 181, 256, 362, 512, 724)  # of the pictures: few shapes keep a GPU's plans few
CURVED_SHARE = 0.55
NIGHT_SHARES = {True: 0.3, False: 0.14}  # with and without a tone curve
SETTLED_SIZE = 13  # pixels of blur, from which `blind` knows the tone curve


class Plan(NamedTuple):
    """What all the photographs of a batch share, so that their levels can be stacked."""

    size: float  # of the blur, roughly
    side: int
    levels: int

    @classmethod
    def random(cls, rng: np.random.Generator) -> Plan:
        size = float(rng.choice(list(SIZES), p=list(SIZES.values())))
        side = int(rng.choice([n for n in SIDES if 7 < n / size < 24]))
        first_size = max(rng.choice([2.1, 3, 3, 4.2, 6, 8.5]), size * SMALLEST_SIDE / side * 1.05)
        return cls(size, side, max(1 + int(np.log(size / first_size) / np.log(STEP) + 0.05), 1))

    def size_on(self, level: int) -> float:
        return self.size / STEP ** (self.levels - 1 - level)

    def support_on(self, level: int) -> tuple[int, int]:
        """Room for a PSF that is centred by its mass, and for its growth."""
        return (int(1.6 * self.size_on(level) + 12) | 1,) * 2


class Shot(NamedTuple):
    """One region on one level, as grey light under the assumed curve; or tensors for a batch."""

    light: Any
    saturated: Any
    truth: Any  # in stored values
    exponent: Any  # as assumed
    noise: Any
    psf: Any


def _scene(scenes: Scenes, rng: np.random.Generator, side: int, colour: bool) -> np.ndarray:
    scene = scenes.collage(rng, side) if side > 200 else scenes.patch(rng, side)
    if not colour:
        scene = np.tensordot(rng.dirichlet([2, 2, 2]).astype(np.float32), scene, 1)[None]
    if not colour and rng.random() < 0.06:
        scene = textures.with_stripes(scene[0], rng)[None]
    scene = scene * np.float32(rng.choice([rng.uniform(0.55, 1), 1 / (scene.max() + 0.01)]))
    if rng.random() < 0.15:
        scene = lighting.partly_defocused(rng, scene, rng.uniform(1, 4))
    return scene


def _blurred(rng: np.random.Generator, light: np.ndarray, psf: np.ndarray) -> np.ndarray:
    """Mostly by the one PSF; sometimes a part of the picture has a slightly different one."""
    blurred = convolved(light, psf)
    if rng.random() > 0.15:
        return blurred
    matte = lighting.in_focus_region(rng, light.shape[1:], rng.uniform(0.1, 0.35))
    other = blurs.distorted(rng, psf, blurs.log_uniform(rng, 0.04, 0.3))
    return in_front(light, matte.astype(np.float32), other, blurred)


def _assumed_curve(rng: np.random.Generator, camera: Camera) -> ToneCurve:
    """Mostly about right; otherwise the opposite guess, or one between."""
    choice, curved = rng.random(), camera.exponent > 1
    if choice < 0.15:
        return ToneCurve(float(rng.uniform(1.2, 1.9)))
    if (choice < 0.23) == curved:
        return ToneCurve()
    return ToneCurve(float(rng.uniform(1.9, 2.5)))


def wrong_psf(rng: np.random.Generator, truth: np.ndarray) -> np.ndarray:
    """A trial PSF that the estimate did not lead to: no blur, nearly the truth, or plain wrong."""
    choice = rng.random()
    if choice < 0.15:
        return np.ones((1, 1))
    if choice < 0.35:  # the classic trap: a spike on the brightest point of the true path
        spike = normalised(truth == truth.max())
        return normalised(truth + spike * rng.uniform(0.2, 2))
    if choice < 0.55:
        return truth if rng.random() < 0.6 else blurs.perturbed(rng, truth)
    if choice < 0.75:
        return rescaled(truth, np.exp(rng.normal(0, 0.2)))
    kind = list(KINDS)[rng.integers(4)]
    return blurs.random_psf(rng, kind, (max(truth.shape) + 3) * rng.uniform(0.3, 0.9))


def shots(scenes: Scenes, rng: np.random.Generator, plan: Plan) -> list[Shot]:
    """One photograph on each level, from coarse to fine."""
    kind, curved = blurs.random_kind(rng, KINDS), rng.random() < CURVED_SHARE
    size = min(plan.size, LARGEST.get(kind, np.inf)) * rng.uniform(0.65, 1.15)
    psf = blurs.random_psf(rng, kind, size)
    noise = blurs.log_normal(rng, 0.007, 0.8, 0.001, 0.05)
    camera = Camera.random(rng, noise, curved, night=rng.random() < NIGHT_SHARES[curved])
    margin = int(plan.size / 3)
    light = camera.light(_scene(scenes, rng, plan.side + 2 * margin, camera.night), rng)
    frame = (slice(None), *[slice(margin, margin + plan.side)] * 2)
    observed = camera.recorded(_blurred(rng, light, psf)[frame], rng).clip(0, 1)
    truth = camera.developed(light[frame].mean(0, keepdims=True))[0].clip(0, 1).astype(np.float32)

    settled = _assumed_curve(rng, camera)
    curves = UNDECIDED if rng.random() < 0.7 else settled, settled
    least_scale = 0.99 * plan.size_on(0) / plan.size
    pyramids = [pyramid(Light.of(observed, x), noise, least_scale, np.inf) for x in curves]
    noise_error, least_noise = np.exp(rng.normal(-0.1, 0.35)), blurs.log_uniform(rng, 0.001, 0.008)
    found = []
    for index in range(plan.levels):
        is_settled = plan.size_on(index) > SETTLED_SIZE or index == plan.levels - 1
        level = pyramids[is_settled][index]
        shape = level.light.values.shape
        side = min(shape[0], 256 if plan.size_on(index) > 20 else 181)
        box = level.best_boxes((side, side), 1)[0]
        region = level.light.part(box)
        sharp = cv2.resize(truth, None, None, level.scale, level.scale, cv2.INTER_AREA)
        sharp = np.pad(sharp, (0, 2), "edge")[box]  # a level's side may be rounded up
        told = region.curve.exponent, max(level.noise * noise_error, least_noise)
        own_psf = centred(rescaled(psf, level.scale) if level.scale < 1 else psf)
        own_psf = normalised(reframed(own_psf, plan.support_on(index)))
        exponent, level_noise = np.reshape(told, (2, 1, 1))
        found.append(Shot(region.values, region.saturated, sharp, exponent, level_noise, own_psf))
    return found
