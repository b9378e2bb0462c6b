"""Scenes, clocks and tables for the benchmarks."""

import platform
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import psutil
import skimage.data

import deblur
from deblur.core import threads
from deblur.psf.geometry import reframed

SHAKE = reframed(deblur.psf.shake(15, seed=4), (21, 21))
COMMAND = Path(sys.executable).with_name("deblur")


def photos() -> dict[str, np.ndarray]:
    """Sharp pictures that no shipped network was trained on."""
    named = {name: getattr(skimage.data, name)() for name in ("camera", "coffee", "chelsea")}
    return named | {"motorcycle": skimage.data.stereo_motorcycle()[0]}


def mosaic(rows: int, columns: int) -> np.ndarray:
    """A sharp colour scene of any size, from turned and shifted photographs."""
    rng, scene = np.random.default_rng(0), np.zeros((rows + 300, columns + 300, 3), np.uint8)
    sources = [photo for photo in photos().values() if photo.ndim == 3]
    for top, left in np.ndindex(-(-rows // 290), -(-columns // 290)):
        source = np.rot90(sources[rng.integers(len(sources))], rng.integers(4))
        y, x = (rng.integers(n - 290) for n in source.shape[:2])
        scene[290 * top :, 290 * left :][:290, :290] = source[y : y + 290, x : x + 290]
    return scene[:rows, :columns]


def photograph(scene: np.ndarray, psf: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """A frame cut from the blurred scene, so that nothing wraps around, and its truth."""
    frame = tuple(slice(n // 2, -(n // 2) or None) for n in psf.shape)
    return deblur.blur(scene, psf, noise, rng=0)[frame], scene[frame]


def rolled(scene: np.ndarray, degrees: float, shift: float) -> np.ndarray:
    """As a camera sees it that rolls while it moves along an arc of `shift` pixels."""
    size, total = scene.shape[1::-1], np.zeros(scene.shape, np.float32)
    times = np.linspace(-0.5, 0.5, 41)
    for t in times:
        warp = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees * t, 1)
        warp[:, 2] += shift * t, shift * (2 * t**2 - 1 / 6)
        total += cv2.warpAffine(scene, warp, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    noise = np.random.default_rng(0).standard_normal(scene.shape, np.float32)
    return np.rint(total / len(times) + noise).clip(0, 255).astype(np.uint8)


def grey_floats(rows: int, columns: int, psf: np.ndarray = SHAKE) -> np.ndarray:
    scene = cv2.cvtColor(mosaic(rows, columns), cv2.COLOR_RGB2GRAY) / np.float32(255)
    return deblur.blur(scene, psf, 0.005, rng=0, boundary="symmetric").clip(1e-3)


def shell(*arguments: object) -> None:
    subprocess.run([COMMAND, *map(str, arguments)], check=True, capture_output=True)


def seconds(work: Callable[[], object], repeats: int = 3, at_least: float = 1) -> float:
    """The best of `repeats` runs, and of more until they have taken `at_least` so long."""
    times: list[float] = []
    while len(times) < repeats or sum(times) < at_least:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def watched(work: Callable[[], object], in_children: bool = False) -> tuple[float, float]:
    """The seconds and the peak of added resident megabytes, for one run."""
    me, done, peak = psutil.Process(), threading.Event(), 0

    def resident() -> int:
        return sum(x.memory_info().rss for x in (me.children(True) if in_children else [me]))

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.02 if in_children else 0.004):
            with suppress(psutil.Error):
                peak = max(peak, resident())

    before, watcher = resident(), threading.Thread(target=watch)
    watcher.start()
    try:
        return seconds(work, 1, 0), max(peak - before, 0) / 1e6
    finally:
        done.set()


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells: object) -> None:
    shown = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def machine() -> None:
    versions = f"Python {platform.python_version()}, scikit-image {skimage.__version__}"
    print(f"{threads.cores()} cores, {platform.machine()}, {versions}")
