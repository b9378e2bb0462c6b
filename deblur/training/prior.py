"""The prior of `restore`: three data steps, each followed by the network, trained end to end."""

import json
from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.fft import irfft2, rfft2

from deblur.core import colour
from deblur.core.tone import IDENTITY, ToneCurve
from deblur.networks import prior
from deblur.training.export import export
from deblur.training.loop import device_of, stacked
from deblur.training.prior_examples import LAPLACIAN, Example, example
from deblur.training.scenes import Scenes
from deblur.training.supply import Supply
from deblur.training.unet import Body, Tail, head, mixed_precision

WIDTHS = (prior.HIDDEN, 48, 96)
BATCH = 4
RECENT = 60  # batches, which are used again, turned, while the next is being made
COLOUR_SHARE, CURVED_SHARE = 0.5, 0.55  # of the batches
STAGE_WEIGHTS = (0.04, 0.04, 1)
GAIN = 4  # brings the inputs near unit size
ERROR_FLOOR = 3e-5  # about 45 dB, beyond which nothing is worth learning

to_opponent: Any = partial(colour.to_opponent, axis=prior.CHANNEL_AXIS)
from_opponent: Any = partial(colour.from_opponent, axis=prior.CHANNEL_AXIS)


class Stage(nn.Module):
    """Denoises one data step's result; `hidden` carries features to the next stage."""

    def __init__(self, body: Body) -> None:
        super().__init__()
        self.head, self.body = head(prior.INPUTS, prior.HIDDEN, False), body
        self.told = nn.Conv2d(prior.FEATURES + 1, prior.HIDDEN, 1, bias=False)
        self.tail = Tail(prior.HIDDEN, 3, False)
        self.keep = nn.Parameter(torch.full((1, prior.HIDDEN, 1, 1), 0.3))

    def forward(self, inputs: Tensor, features: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        # In proportion to the noise, so that the network still commutes with brightness.
        noise = prior.NOISE_GAIN * prior.TYPICAL_NOISE * features[:, 1:2].exp()
        told = noise * torch.cat([features, (-features[:, 2:3]).exp()], 1)
        with mixed_precision(inputs, self.training):
            seen = self.head(inputs * GAIN) + self.told(told * GAIN)
            hidden = self.body(seen + self.keep.to(seen.dtype) * hidden)
            return self.tail(hidden) / GAIN, hidden


def _first_schedule() -> Tensor:
    """Near to where training settles."""
    levels = [(-5.8, -2.9), (-3.9, -3.0), (-3.0, -2.2)]  # for brightness and for colour
    exponents = [(1.1, 1.2), (0.5, 0.8), (0.5, 0.5)]
    rows = [
        [
            [[level, 1, -0.3, 0.5, 0.7, 0.7], [exponent, 0, -0.2, 0, 0, 0]]
            for level, exponent in zip(*stage, strict=True)
        ]
        for stage in zip(levels, exponents, strict=True)
    ]
    return torch.tensor(rows)[:, [0, 1, 1]]


class Prior(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        body = Body(WIDTHS, bias=False)
        self.stages = nn.ModuleList(Stage(body) for _ in range(prior.STAGES))
        self.schedule = nn.Parameter(_first_schedule())
        self.register_buffer("laplacian", torch.as_tensor(LAPLACIAN), persistent=False)

    def forward(self, batch: Example, curve: ToneCurve) -> list[Tensor]:
        """The scene after each stage, in stored opponent colours, for a circular blur."""
        channels, otf = batch.light.shape[1], rfft2(batch.psf)
        laplacian: Any = self.laplacian
        observed: Any = curve.to_stored(batch.light)
        told = to_opponent(observed), batch.local_mean, batch.saturation
        slope, features = prior.slope(curve, observed), batch.features[..., None, None]
        power = otf.abs() ** 2
        schedule: Any = self.schedule[:, :channels]

        scene = to_opponent(batch.light.mean((2, 3), keepdim=True))
        residual = batch.light - from_opponent(scene)
        previous: Any = told[0]
        hidden, estimates = observed.new_zeros((1, prior.HIDDEN, 1, 1)), []
        for index, stage in enumerate(self.stages):
            penalty = prior.stage_penalty(schedule[index], laplacian, batch.features)
            wiener = otf.conj() * (1 / (power + penalty))
            step = irfft2(wiener * rfft2(to_opponent(residual)))
            fitted = prior.to_stored(curve, scene + step)
            if curve.is_identity:
                stored_step = (fitted - previous)[:, :1]
            elif index:
                stored_step = irfft2(wiener[:, :1] * rfft2((residual / slope).mean(1, True)))
            else:
                centred = previous[:, :1] - previous[:, :1].mean((2, 3), keepdim=True)
                stored_step = irfft2(wiener[:, :1] * rfft2(centred)) - centred
            inputs: Any = prior.inputs(curve, batch.noise, fitted, previous, stored_step, *told)
            inputs = inputs.contiguous(memory_format=torch.channels_last)
            correction, hidden = stage(inputs, features, hidden)
            previous = fitted + correction[:, :channels]
            estimates.append(previous)
            if index + 1 < prior.STAGES:
                scene = prior.to_light(curve, previous)
                predicted = from_opponent(irfft2(otf * rfft2(scene)))
                residual = batch.trust * (batch.light - predicted)
        return estimates


def _log_error(estimate: Tensor, batch: Example) -> Tensor:
    """Where the truth is clipped, anything brighter is right too."""
    error = from_opponent(estimate) - batch.truth
    error = to_opponent(torch.where(batch.truth == 1, error.clamp(max=0), error))
    return ((error**2).mean((2, 3)).sum(1) + ERROR_FLOOR).log().mean()


def _batch(scenes: Scenes, rng: np.random.Generator) -> tuple[list[Tensor], bool]:
    in_colour, curved = rng.random() < COLOUR_SHARE, rng.random() < CURVED_SHARE
    return stacked([example(scenes, rng, in_colour, curved) for _ in range(BATCH)]), curved


def _turned(batch: Example, rng: np.random.Generator) -> Example:
    """Transposed or mirrored; the PSF is mirrored about its origin."""
    names = "truth", "light", "trust", "saturation", "psf"
    planes = {name: getattr(batch, name) for name in names}
    if rng.random() < 0.5:
        planes = {name: x.mT.contiguous() for name, x in planes.items()}
    axes = [axis for axis in (-2, -1) if rng.random() < 0.5]
    planes = {name: x.flip(axes) for name, x in planes.items()}
    for axis in axes:
        planes["psf"] = planes["psf"].roll(1, axis)
    return batch._replace(**planes)


class Task:
    rate = 2e-3

    def __init__(self, scenes: Scenes, workers: int = 0) -> None:
        self.network, self.supply = Prior(), Supply(partial(_batch, scenes), workers)
        self.recent: deque[tuple[Example, bool]] = deque(maxlen=RECENT)

    def _next_batch(self, rng: np.random.Generator) -> tuple[Example, bool]:
        if self.supply.is_ready:
            fields, curved = self.supply.take(rng)
            self.recent.append((Example(*(x.to(device_of(self.network)) for x in fields)), curved))
            return self.recent[-1]
        batch, curved = self.recent[rng.integers(len(self.recent))]
        return _turned(batch, rng), curved

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        """The mean log error, so that easy and hard cases count alike, as in mean PSNR."""
        batch, curved = self._next_batch(rng)
        estimates = self.network(batch, ToneCurve(batch.exponent) if curved else IDENTITY)
        pairs = zip(STAGE_WEIGHTS, estimates, strict=True)
        return torch.stack([weight * _log_error(x, batch) for weight, x in pairs]).sum()

    def export(self, folder: Path) -> None:
        inputs = {
            "inputs": torch.zeros(1, prior.INPUTS, 16, 16),
            "features": torch.zeros(1, prior.FEATURES, 1, 1),
            "hidden": torch.zeros(1, prior.HIDDEN, 8, 8),
        }
        stages = enumerate(self.network.stages)
        graphs = {f"prior{i}": (stage, inputs) for i, stage in stages}
        schedule = json.dumps(self.network.schedule.tolist())
        export(graphs, folder / "prior.bin", {"schedule": schedule})
