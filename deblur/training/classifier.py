"""The two shipped models of `assess`: the kind of blur, and its size."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from deblur.assessment import examples
from deblur.assessment.examples import Example
from deblur.assessment.fitting import Outcome, Recipe, fit
from deblur.training import overlays
from deblur.training.scenes import Scenes

SIZES = np.geomspace(3, 80, 15).round(1)
GROUP = 20
KIND = Recipe((128, 48), epochs=40)


def scenes_to_degrade(scenes: Scenes, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        side = int(rng.choice([rng.integers(48, 256), rng.integers(256, 400)], p=(0.15, 0.85)))
        scene = scenes.patch(rng, side).mean(-1)
        if rng.random() < 0.15:
            scene = overlays.with_cloth(scene, rng)
        elif rng.random() < 0.14:
            scene = overlays.at_night(scene, rng)
        if rng.random() < 0.6:  # a good lens and a scanner are still a little soft
            scene = cv2.GaussianBlur(scene, (5, 5), rng.uniform(0.3, 0.75))
        yield scene


def made_examples(scenes: Scenes, count: int, seed: int) -> list[Example]:
    rng = np.random.default_rng(seed)
    supply = scenes_to_degrade(scenes, rng)
    return [
        x for _ in trange(count, mininterval=20) for x in examples.from_scene(next(supply), rng)
    ]


def fitted(made: list[Example], recipe: Recipe) -> Outcome:
    """These patches share their photographs, so the test figure flatters; see benchmarks/."""
    return fit([made[start : start + GROUP] for start in range(0, len(made), GROUP)], recipe)


def train(made: list[Example], seed: int, folder: Path) -> None:
    sized = [
        replace(x, label=str(SIZES[abs(np.log(SIZES / x.size)).argmin()])) for x in made if x.size
    ]
    fitted(made, replace(KIND, seed=seed)).model.save(folder / "kind.npz")
    fitted(sized, Recipe((48,), epochs=30, seed=seed)).model.save(folder / "size.npz")
