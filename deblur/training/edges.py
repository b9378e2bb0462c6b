"""The edge network of `blind`. Its loss is the error of the PSF that its edges lead to."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, fft, nn

from deblur.analysis.light import Light
from deblur.core import arrays
from deblur.core.tone import ToneCurve
from deblur.estimation import edge_step, kernel_update
from deblur.estimation.pyramid import STEP
from deblur.networks import edges
from deblur.operators import fourier
from deblur.psf.geometry import centred, normalised, reframed, rescaled, trimmed
from deblur.simulation import blurs
from deblur.training.edge_examples import Plan, Shot, shots, wrong_psf
from deblur.training.export import export
from deblur.training.loop import device_of, stacked
from deblur.training.scenes import Scenes
from deblur.training.supply import Supply
from deblur.training.unet import Body, Tail, head, mixed_precision

WIDTHS = (32, 48, 96)
BATCH = 6
POOL = 16  # batches under way
STEPS_PER_LEVEL = (2, 5)
PSF_FLOOR = 0.025  # an error that is not worth lessening
GRADIENT_WEIGHTS, GRADIENTS_FIRST = (2.0, 0.5), 1500  # the PSF alone is slow to teach features
OFF_PATH_SHARE, FLATTENED_SHARE = 0.06, 0.3
LOST = 0.8  # a PSF error beyond which an estimate seldom recovers


class Edges(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.head, self.body = head(edges.INPUTS, WIDTHS[0], True), Body(WIDTHS, bias=True)
        self.tail, self.scene_tail = Tail(WIDTHS[0], 7, True), Tail(WIDTHS[0], 2, True)

    def features(self, inputs: Tensor) -> Tensor:
        with mixed_precision(inputs, self.training):
            return self.body(self.head(inputs))

    def prediction(self, inputs: Tensor, features: Tensor) -> Tensor:
        """The channels of a `Prediction`."""
        with mixed_precision(inputs, self.training):
            outputs = self.tail(features)
        offset, extra, salience, inliers, rest = outputs.split([2, 2, 1, 1, 1], 1)
        firm = inputs[:, :2]
        salient = (firm + offset) * (1.5 * salience.sigmoid())
        change = extra + (salient - firm) * (rest + 2).sigmoid()
        return torch.cat([salient / edges.GAIN, change / edges.GAIN, (inliers + 2).sigmoid()], 1)

    def scene_gradients(self, inputs: Tensor, features: Tensor) -> Tensor:
        """A richer thing to learn from, and no more."""
        with mixed_precision(inputs, self.training):
            return (inputs[:, :2] + self.scene_tail(features)) / edges.GAIN

    def forward(self, inputs: Tensor) -> Tensor:
        return self.prediction(inputs, self.features(inputs))


def _ramps(shifts: Any, shape: tuple[int, ...]) -> list[Any]:
    """The phases that move a half spectrum by each of the shifts, down and across."""
    angles = [arrays.like(axis, shifts) for axis in fourier.angles(shape)]
    return [torch.exp(-1j * shifts[..., None] * axis) for axis in angles]


def _on_lags(psfs: Any, lags: tuple[int, ...]) -> Any:
    rows, columns = psfs.shape[1:]
    padded = nn.functional.pad(psfs, (0, lags[1] - columns, 0, lags[0] - rows))
    return padded.roll((-(rows // 2), -(columns // 2)), (1, 2))


def _psf_errors(found: Any, truth: Any) -> tuple[Tensor, Tensor]:
    """The harm to a restoration, and the shift of the truth that lessens it most.

    Both PSFs lie on the lag grid. They are aligned because blur has no fixed origin.
    """
    shape, reach = tuple(found.shape[1:]), 3 + found.shape[1] // 16
    laplacian = fourier.laplacian_spectrum(shape, truth)
    otf, true_otf = fft.rfft2(found), fft.rfft2(truth)
    harm = 1 / ((laplacian + 0.02) * (true_otf.abs() ** 2 + 0.015 * laplacian))
    trials = torch.arange(-4 * reach, 4 * reach + 1, device=found.device) / 4
    down, across = _ramps(trials, shape)
    best = (down @ (harm * otf.detach().conj() * true_otf) @ across.T).real.flatten(1).argmax(1)
    row, column = best // len(trials), best % len(trials)
    miss = otf - true_otf * down[row, :, None] * across[column, None, :]
    return (harm * (miss.real**2 + miss.imag**2)).mean((1, 2)), trials[torch.stack([row, column])]


def _gradient_loss(predicted: Tensor, truth: Any, shifts: Tensor) -> Tensor:
    """A restoration moves against its PSF."""
    shape = tuple(truth.shape[1:])
    down, across = _ramps(-shifts, shape)
    truth = fft.irfft2(fft.rfft2(truth) * down[0, :, :, None] * across[1, :, None, :], shape)
    miss = predicted[..., : shape[0], : shape[1]].movedim(1, 0) - edges.gradients(truth)
    lengths = ((miss[..., 3:-3, 3:-3] ** 2).sum(0) + 1e-5).sqrt()
    return (lengths.mean((1, 2)) + 0.01).log().mean()


def _batch(scenes: Scenes, rng: np.random.Generator) -> list[list[Tensor]]:
    plan = Plan.random(rng)
    return [stacked(x) for x in zip(*(shots(scenes, rng, plan) for _ in range(BATCH)), strict=True)]


def _next_trial(rng: np.random.Generator, found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    if rng.random() < OFF_PATH_SHARE:
        return centred(wrong_psf(rng, truth))
    psf = kernel_update.pruned_and_centred(found)
    if rng.random() < FLATTENED_SHARE:
        return kernel_update.flattened(psf, rng.uniform(0.8, 1))
    return psf


class Task:
    """It learns on its own estimates, led from coarse to fine as `blind` would."""

    rate = 1.5e-3

    def __init__(self, scenes: Scenes, workers: int = 0) -> None:
        self.network, self.supply = Edges(), Supply(partial(_batch, scenes), workers)
        self.pool: list[Iterator[tuple[Tensor, Tensor]]] = []

    def _step(self, shot: Shot, trials: list[np.ndarray]) -> tuple[np.ndarray, Tensor, Tensor]:
        """The next PSFs, their errors, and the loss of the scene's gradients."""
        support = tuple(shot.psf.shape[1:])
        psfs = np.stack([normalised(reframed(psf, support) + 1e-12) for psf in trials])
        rooms = np.stack(
            [reframed(np.ones(kernel_update.grown_support(x)), support) for x in trials]
        )
        scene_gradients = []

        def network(inputs: Any) -> Any:
            inputs = inputs.contiguous(memory_format=torch.channels_last)
            features = self.network.features(inputs)
            scene_gradients.append(self.network.scene_gradients(inputs, features))
            return self.network.prediction(inputs, features)

        regions = Light(shot.light, shot.saturated, ToneCurve(shot.exponent))
        data = edge_step.predicted_edges(regions, psfs, shot.noise, network)
        lags = kernel_update.lag_grid(support)
        start, room = (_on_lags(arrays.like(x, shot.light), lags) for x in (psfs, rooms))
        autocorrelation, correlation = kernel_update.correlations(data, lags)
        found: Any = kernel_update.projected_fista(autocorrelation, correlation, start, room)
        truth = _on_lags(shot.psf, lags)
        errors, shifts = _psf_errors(found, truth)[0], _psf_errors(start, truth)[1]
        gradient_loss = _gradient_loss(scene_gradients[0], shot.truth, shifts)
        centre = [n // 2 for n in support]
        found = found.detach().roll(centre, (1, 2))[:, : support[0], : support[1]]
        return found.numpy(force=True), errors, gradient_loss

    def _episode(self, rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
        """The two losses of each step that a batch of photographs takes."""
        levels = self.supply.take(rng)
        trials = [np.ones((1, 1))] * BATCH
        for fields in levels:
            truths = [trimmed(psf.astype(float)) for psf in Shot(*fields).psf.numpy()]
            shot = Shot(*(field.to(device_of(self.network)) for field in fields))
            extra = 2 * (fields is levels[0]) + 2 * (fields is levels[-1])
            for _ in range(rng.integers(*STEPS_PER_LEVEL) + extra):
                found, errors, gradient_loss = self._step(shot, trials)
                if not np.isfinite(found).all():
                    return
                yield (errors + PSF_FLOOR).log().mean(), gradient_loss
                trials = [_next_trial(rng, *pair) for pair in zip(found, truths, strict=True)]
            # One region fails more often than a whole photograph; don't dwell on lost causes.
            for index in np.flatnonzero(
                errors.numpy(force=True) > LOST * (1 + 2 * rng.random(BATCH))
            ):
                trials[index] = blurs.perturbed(rng, truths[index])
            trials = [rescaled(psf, STEP) for psf in trials]

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        while True:
            if not self.pool or (len(self.pool) < POOL and self.supply.is_ready):
                self.pool.append(self._episode(rng.spawn(1)[0]))
                episode = self.pool[-1]
            else:
                episode = self.pool[rng.integers(len(self.pool))]
            if losses := next(episode, None):
                return losses[0] + GRADIENT_WEIGHTS[step > GRADIENTS_FIRST] * losses[1]
            self.pool.remove(episode)

    def export(self, folder: Path) -> None:
        inputs = {"inputs": torch.zeros(1, edges.INPUTS, 16, 16)}
        export({"edges": (self.network, inputs)}, folder / "edges.bin", {})
