"""The blur map network: which pixels are sharp, which smeared by motion, and how far defocused?"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from deblur import psf as psfs
from deblur.networks import blur_map
from deblur.networks.blur_map import BlurMap
from deblur.psf.defocus import soft_disk
from deblur.simulation import blurs, lighting
from deblur.simulation.blurs import BlurKind
from deblur.simulation.camera import Camera, convolved, in_front
from deblur.training import textures
from deblur.training.export import export
from deblur.training.loop import batched
from deblur.training.scenes import Scenes
from deblur.training.unet import UNet

WIDTHS = (16, 32, 64)
SIDE, MARGIN = 112, 8
BATCH = 6
KINDS: dict[BlurKind, float] = {"sharp": 0.34, "motion": 0.33, "defocus": 0.33}
LENGTHS, RADII = (5, 34), (0.8, 11)
SHARP_RADIUS = 1.2  # pixels: a good lens has this much
LAYERED_SHARE = 0.7


def _layer_blur(rng: np.random.Generator, kind: BlurKind) -> tuple[np.ndarray, np.ndarray]:
    """A PSF, and what the network should say of it."""
    if kind == "sharp":
        return np.ones((1, 1)), np.array([0, 1, 0, 0, 0])
    if kind == "motion":
        length, angle = blurs.log_uniform(rng, *LENGTHS), rng.uniform(0, 180)
        psf = psfs.motion(length, angle)
        psf = blurs.perturbed(rng, psf) if rng.random() < 0.3 else psf
        turn = np.radians(2 * angle)
        return psf, np.array([1, 0, 0, length * np.cos(turn), length * np.sin(turn)])
    radius = blurs.log_uniform(rng, *RADII)
    psf = soft_disk(radius, rng.uniform(0.1, 0.9))
    return psf, np.array([0, radius < SHARP_RADIUS, radius, 0, 0])


def _scene(scenes: Scenes, rng: np.random.Generator, side: int) -> np.ndarray:
    """Grain and stripes have a direction too, but are no motion."""
    choice = rng.random()
    if choice < 0.04:
        return textures.grained(rng, side)[None].astype(np.float32)
    scene = scenes.patch(rng, side, drawn=choice > 0.85).mean(0)
    return (textures.with_stripes(scene, rng) if choice < 0.08 else scene)[None].astype(np.float32)


def example(scenes: Scenes, rng: np.random.Generator) -> list[np.ndarray]:
    """One or two layers, each with its own blur, of which the nearer hides the farther."""
    side = SIDE + 2 * MARGIN
    noise = blurs.log_normal(rng, 0.005, 0.8, 0.001, 0.04)
    camera = Camera.random(rng, noise, rng.random() < 0.8, night=rng.random() < 0.05)
    psf, label = _layer_blur(rng, blurs.random_kind(rng, KINDS))
    light = convolved(camera.light(_scene(scenes, rng, side), rng), psf)
    labels = np.broadcast_to(label[:, None, None], (len(label), side, side))
    if rng.random() < LAYERED_SHARE:
        psf, label = _layer_blur(rng, blurs.random_kind(rng, KINDS))
        matte = lighting.outline(rng, (side, side))
        front = camera.light(_scene(scenes, rng, side), rng)
        light = in_front(front, matte, psf, light)
        labels = labels + convolved(matte[None], psf) * (label[:, None, None] - labels)
    inner = (..., slice(MARGIN, -MARGIN), slice(MARGIN, -MARGIN))
    picture = camera.recorded(light[inner], rng)[0].clip(0, 1).astype(np.float32)
    return [blur_map.inputs(picture), labels[inner].clip(-99, 99)]


class Task:
    rate = 2.5e-3

    def __init__(self, scenes: Scenes) -> None:
        self.scenes, self.network = scenes, UNet(blur_map.INPUTS, blur_map.OUTPUTS, WIDTHS)

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        inputs, labels = batched([example(self.scenes, rng) for _ in range(BATCH)], self.network)
        motion, sharp, radius, cosine, sine = labels.unbind(1)
        said: Any = BlurMap.of(self.network(inputs))
        kind_loss = 2 * binary_cross_entropy_with_logits(said.motion, motion.clamp(0, 1))
        kind_loss += binary_cross_entropy_with_logits(said.sharp, sharp.clamp(0, 1))
        radius_loss = ((1 - motion) * (said.radius - radius).abs() / (radius + 2)).mean()
        miss = (said.cosine - cosine).abs() + (said.sine - sine).abs()
        streak_loss = (motion**2 * miss / (cosine.hypot(sine) + 8)).mean()
        return kind_loss + 3 * radius_loss + 2 * streak_loss

    def export(self, folder: Path) -> None:
        inputs = {"inputs": torch.zeros(1, blur_map.INPUTS, 16, 16)}
        export({"blur_map": (self.network, inputs)}, folder / "blur_map.bin", {})
