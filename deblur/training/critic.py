"""The critic: a discriminator of sharp photographs from deblur's own failed restorations.

It is trained adversarially, in rounds. Each round has deblur restore new photographs, rightly and
wrongly, and the failures that fool the critic of the moment are then shown to it most often.
"""

from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits

from deblur.networks import critic, runtime
from deblur.networks.critic import Opinion
from deblur.training import critic_examples
from deblur.training.critic_examples import Attempt, Case
from deblur.training.export import export
from deblur.training.loop import batched, device_of, stacked
from deblur.training.scenes import Scenes
from deblur.training.supply import Supply
from deblur.training.unet import UNet

WIDTHS = (16, 32, 64)
SIDE = 120
CASES_PER_BATCH = 4  # each with two attempts on the same crop, which teaches it to rank them
RECENT = 100  # batches, which are used again, turned, while the next is being made
ROUND_STEPS = 9000
KNOWN_CASES, BLIND_CASES = (1300, 450), (0, 22)  # made for the first round, and for later ones
REGION = 24  # pixels, over which errors are averaged
ERROR_FLOOR = 2e-5
WORTHWHILE_GAIN = 0.3  # decibels
HARD_WEIGHT = 4  # how much more often a case is drawn if it fools the critic outright


def _pooled(values: Tensor) -> Tensor:
    return avg_pool2d(values, REGION)


def _success(before: Tensor, after: Tensor, is_photograph: Tensor) -> Tensor:
    """From 0 for a restoration that loses decibels to 1 for one that gains them."""
    errors = [x.mean((1, 2)) + ERROR_FLOOR for x in (before, after)]
    gain = 10 * (errors[0] / errors[1]).log10()
    return torch.maximum(((gain - WORTHWHILE_GAIN) / 1.2 + 0.5).clip(0, 1), is_photograph)


def _pair(case: Case, rng: np.random.Generator) -> list[list[np.ndarray]]:
    top, left = (rng.integers(n - SIDE + 1) for n in case.observed.shape)
    gain = np.float32(np.exp(rng.normal(0, 0.2)))

    def view(plane: np.ndarray) -> np.ndarray:
        return gain * plane[top : top + SIDE, left : left + SIDE]

    def example(attempt: Attempt) -> list[np.ndarray]:
        observed, restored = view(case.observed), view(attempt.restored)
        errors = view(case.error), view(attempt.error), restored - observed
        return [
            critic.inputs(observed, restored, view(attempt.residual)),
            critic.error_weights(observed),
            *np.square(errors),
            np.array(attempt.is_photograph),
        ]

    return [example(case.attempts[i]) for i in rng.choice(len(case.attempts), 2, replace=False)]


def _batch(cases: list[Case], chances: np.ndarray, rng: np.random.Generator) -> list[Tensor]:
    chosen = rng.choice(len(cases), CASES_PER_BATCH, p=chances)
    return stacked([example for index in chosen for example in _pair(cases[index], rng)])


class Task:
    rate = 2e-3

    def __init__(self, scenes: Scenes, workers: int = 0) -> None:
        self.scenes, self.workers = scenes, workers
        self.network = UNet(critic.INPUTS, 3, WIDTHS)
        self.cases: list[Case] = []
        self.recent: deque[list[Tensor]] = deque(maxlen=RECENT)
        self.round = -1

    @torch.no_grad()
    def _fooling(self, case: Case, rng: np.random.Generator) -> float:
        """How sure the critic is of the wrong answer, on a crop of two of the attempts."""
        inputs, _, before, after, _, is_photograph = batched(_pair(case, rng), self.network)
        opinion: Any = Opinion.of(self.network(inputs))
        beliefs = opinion.log_odds.mean((1, 2)).sigmoid()
        return float((beliefs - _success(before, after, is_photograph)).abs().max())

    def _start_round(self, rng: np.random.Generator, number: int) -> None:
        later = number > 0
        if later:  # the blind search chooses by the critic of the moment
            self.export(runtime.WEIGHTS)
            runtime.forget()
        for blindly, counts in enumerate((KNOWN_CASES, BLIND_CASES)):
            make = partial(critic_examples.case, self.scenes, blindly=bool(blindly))
            self.cases += Supply(make, self.workers).several(rng, counts[later])
        weights = np.array([1.0 + 2 * case.is_blind for case in self.cases])
        if later:
            weights *= [1 + HARD_WEIGHT * self._fooling(case, rng) for case in self.cases]
        self.supply = Supply(partial(_batch, self.cases, weights / weights.sum()), self.workers)
        self.round = number

    def _next_batch(self, rng: np.random.Generator) -> list[Tensor]:
        if self.supply.is_ready:
            self.recent.append([x.to(device_of(self.network)) for x in self.supply.take(rng)])
        *planes, is_photograph = self.recent[rng.integers(len(self.recent)) if self.workers else -1]
        turns, mirrored = int(rng.integers(4)), [-1] * int(rng.integers(2))
        return [*(x.rot90(turns, (-2, -1)).flip(mirrored) for x in planes), is_photograph]

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        if step // ROUND_STEPS != self.round:
            self._start_round(rng, step // ROUND_STEPS)
        inputs, detail, before, after, change, is_photograph = self._next_batch(rng)
        success = _success(before, after, is_photograph)
        opinion: Any = Opinion.of(self.network(inputs))
        share = _pooled(opinion.share * change) / (_pooled(change) + 1e-9)
        claimed, detail = _pooled(opinion.log_error.clamp(-6, 6).exp() * detail), _pooled(detail)
        before, after, change = (_pooled(x) + ERROR_FLOOR for x in (before, after, change))

        # A blend's error is a parabola in the share, and least at this one.
        best_share = (0.5 + (before - after) / (2 * change)).clamp(-0.2, 1.2)
        share_loss = ((share - best_share) ** 2 * change / (before + after)).mean()
        verdict_loss = binary_cross_entropy_with_logits(opinion.log_odds.mean((1, 2)), success)
        miss = ((claimed / detail).log() - (after / before).log()).clamp(-3, 3)
        whole_claim = (claimed.mean((1, 2)) / detail.mean((1, 2))).log()
        whole_miss = whole_claim - (after.mean((1, 2)) / before.mean((1, 2))).log()
        ranking_loss = (whole_miss[::2] - whole_miss[1::2]).abs().mean()
        return 8 * share_loss + verdict_loss + 0.6 * miss.abs().mean() + ranking_loss

    def export(self, folder: Path) -> None:
        inputs = {"inputs": torch.zeros(1, critic.INPUTS, 16, 16)}
        export({"critic": (self.network, inputs)}, folder / "critic.bin", {})
