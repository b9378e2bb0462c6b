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
from deblur.training.scenes import Scenes

SIZES = np.geomspace(3, 80, 15).round(1)
GROUP = 20
KIND = Recipe((128, 48), epochs=40)


def _with_cloth(scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Stripes, grass and grain have a direction as motion does, but are sharp."""

    def field(cells: int) -> np.ndarray:
        return cv2.resize(rng.normal(size=(cells, cells)), scene.shape, interpolation=cv2.INTER_CUBIC)

    (y, x), turn = np.indices(scene.shape), rng.uniform(0, np.pi)
    along = x * np.cos(turn) + y * np.sin(turn) + field(4) * rng.uniform(0, 14)
    if rng.random() < 0.6:
        pattern = np.sin(along * 2 * np.pi / rng.uniform(2.8, 9))
    else:
        places = np.arange(-600, 600, rng.uniform(1, 3))
        pattern = np.interp(along, places, rng.normal(0, 0.7, places.size)) * (1 + field(24) / 2)
    cover = (field(4) * 6 + rng.normal(1, 3)).clip(0, 1) * rng.uniform(0.08, 0.3)
    return (scene * 0.8 + 0.1 + cover * pattern).clip(0, 1).astype(np.float32)


def _at_night(scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Lamps far beyond white, whose trails stay bright and crisp."""
    lamps, count = np.zeros_like(scene), int(np.exp(rng.uniform(0.7, 4.3)))
    lamps.flat[rng.integers(lamps.size, size=count)] = np.exp(rng.uniform(2.5, 5.5, count))
    lamps = cv2.GaussianBlur(lamps, (0, 0), rng.uniform(0.5, 1.3))
    return scene ** np.float32(rng.uniform(1, 2.5)) * np.float32(rng.uniform(0.2, 0.8)) + lamps


def scenes_to_degrade(scenes: Scenes, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        side = int(rng.choice([rng.integers(48, 256), rng.integers(256, 400)], p=(0.15, 0.85)))
        scene = scenes.patch(rng, side).mean(-1)
        if rng.random() < 0.15:
            scene = _with_cloth(scene, rng)
        elif rng.random() < 0.14:
            scene = _at_night(scene, rng)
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
