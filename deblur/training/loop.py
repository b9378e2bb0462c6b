"""The optimiser and the resumable training loop."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

WARM_UP = 100
COOLING_SHARE = 0.5  # the rate is constant before this last share, so a run can be lengthened
CHECKPOINT_EVERY = 250
DECAY = 0.1  # of the weights, per unit of the rate


def _orthogonalised(matrices: Tensor) -> Tensor:
    """By the Newton-Schulz iteration."""
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315)
        matrices = matrices.baddbmm(polynomial, matrices, beta=3.4445)
    return matrices


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised steps (Jordan 2024). PyTorch's own takes no convolutions."""

    def __init__(self, weights: Iterable[Tensor], rate: float) -> None:
        by_shape: dict[torch.Size, list[Tensor]] = {}
        for weight in weights:
            by_shape.setdefault(weight.shape, []).append(weight)
        super().__init__([{"params": alike} for alike in by_shape.values()], {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights, rate = group["params"], group["lr"]
            gradients = torch.stack([weight.grad for weight in weights])
            momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 0.07)
            steps = _orthogonalised(gradients.lerp(momentum, 0.93).flatten(2))
            for weight, step in zip(weights, steps.view(gradients.shape), strict=True):
                weight.mul_(1 - DECAY * rate).sub_(step, alpha=3 * rate)


def stacked(examples: Sequence[Sequence[np.ndarray]]) -> list[Tensor]:
    """Each field of the examples, in single precision."""
    return [torch.as_tensor(np.stack(x, dtype=np.float32)) for x in zip(*examples, strict=True)]


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


def batched(examples: Sequence[Sequence[np.ndarray]], network: nn.Module) -> list[Tensor]:
    return [field.to(device_of(network)) for field in stacked(examples)]


def fit(
    network: nn.Module,
    loss_of: Callable[[np.random.Generator, int], Tensor],
    top_rate: float,
    steps: int,
    seed: int,
    checkpoint: Path,
    seconds: float = np.inf,
) -> None:
    """Train for `steps` in all or for `seconds` more, going on from `checkpoint` if it exists."""
    named = dict(network.named_parameters())
    inner = [name for name, weight in named.items() if "body" in name and weight.ndim == 4]
    optimisers = [
        Muon([named.pop(name) for name in inner], top_rate),
        torch.optim.Adam(named.values(), top_rate, betas=(0.9, 0.99)),
    ]
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    done = 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, "cpu", weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    losses, start = [], time.monotonic()
    bar = trange(done, steps, initial=done, total=steps, mininterval=20)
    for step in bar:
        left = max(min(1 - step / steps, 1 - (time.monotonic() - start) / seconds), 0)
        rate = top_rate * min((step + 1) / WARM_UP, 1, left / COOLING_SHARE)
        loss = loss_of(np.random.default_rng([seed, step]), step)
        network.zero_grad()
        loss.backward()
        if nn.utils.clip_grad_norm_(network.parameters(), 1.0).isfinite():
            losses.append(loss.item())
            for optimiser in optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = rate
                optimiser.step()
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == steps or not left:
            bar.set_postfix(loss=np.mean(losses[-CHECKPOINT_EVERY:]))
            partial = checkpoint.with_suffix(".partial")
            torch.save([step + 1, *(part.state_dict() for part in parts)], partial)
            partial.replace(checkpoint)
        if not left:
            break
