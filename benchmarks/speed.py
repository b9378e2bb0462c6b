"""deblur beside scikit-image and DIPlib, in one run: ``python benchmarks/speed.py [GROUP...]``."""

import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from itertools import count
from pathlib import Path

import common
import diplib
import numpy as np
from common import SHAKE, grey_floats, mosaic, photograph, row, seconds, shell, watched
from PIL import Image
from scipy import signal, special
from skimage import restoration

import deblur

SMALL, LARGE = (500, 530), (2100, 2900)
MEGAPIXEL, PHOTO = (870, 1150), (3000, 4000)
PSF = SHAKE.astype(np.float32)


@cache
def yardstick() -> float:
    image = grey_floats(2000, 3000)
    return seconds(lambda: restoration.richardson_lucy(image, PSF, 10, clip=False))


def beside(name: str, ours: Callable, peers: dict[str, Callable], **options: bool) -> None:
    """In turns, so that a busy spell of the machine slows all alike."""
    peak = watched(ours, **options)[1]
    rounds = [[seconds(work, 1, 0.3) for work in (ours, *peers.values())] for _ in range(3)]
    best, *others = np.min(rounds, axis=0).tolist()
    time, peer = min(zip(others, peers, strict=True))
    row(name, best, f"{time / best:.1f} times as fast as {peer}", f"{peak:.0f}")


def alone(name: str, ours: Callable, per: float = 1, **options: bool) -> None:
    first, peak = watched(ours, **options)
    best = min(first, seconds(ours, 2))
    row(name, best / per, f"{best / per / yardstick():.2f} yardsticks", f"{peak:.0f}")


def shaken(shape: tuple[int, int]) -> np.ndarray:
    return photograph(mosaic(shape[0] + 20, shape[1] + 20), SHAKE, 0.005)[0]


def blind(folder: Path) -> None:
    pictures = {
        "12 MP JPEG": shaken(PHOTO),
        "The same with roll": common.rolled(mosaic(*PHOTO), 0.6, 18),
    }
    for name, picture in pictures.items():
        Image.fromarray(picture).save(photo := folder / "photo.jpg", quality=92)
        work = partial(shell, "blind", photo, "--overwrite")
        alone(f"`deblur blind`, file to file: {name}", work, in_children=True)
    alone("`blind`, 1 MP colour", partial(deblur.blind, shaken(MEGAPIXEL) / np.float32(255)))
    alone("`blind`, 255 x 255 grey", partial(deblur.blind, grey_floats(255, 255)))


def restore(_: Path) -> None:
    for name, shape in ("1", MEGAPIXEL), ("6", LARGE):
        image = shaken(shape) / np.float32(255)
        work = partial(deblur.restore, image, SHAKE)
        alone(f"`restore`, {name} MP colour, per megapixel", work, image.size / 3e6)


def wiener(_: Path) -> None:
    image = shaken(PHOTO) / np.float32(255)
    alone("`wiener` with no `nsr`, 12 MP colour", partial(deblur.wiener, image, SHAKE))
    for rows, columns in SMALL, LARGE:
        image = grey_floats(rows, columns)
        beside(
            f"Circular `wiener` with `nsr`, {rows} x {columns}",
            partial(deblur.wiener, image, SHAKE, 0.01, "circular"),
            {"scikit-image": partial(restoration.wiener, image, PSF, 0.01)},
        )


def lucy(_: Path) -> None:
    for rows, columns in SMALL, LARGE:
        image = grey_floats(rows, columns)
        peers = {
            "scikit-image": partial(restoration.richardson_lucy, image, PSF, 10, clip=False),
            "DIPlib": partial(diplib.RichardsonLucy, image, PSF, 0.0, 10, set()),
        }
        work = partial(deblur.lucy, image, SHAKE, 10, False)
        beside(f"Ten plain Lucy iterations, {rows} x {columns}", work, peers)


def accelerated(_: Path) -> None:
    image = grey_floats(*MEGAPIXEL)

    def likelihood(iterations: int, accelerate: bool) -> float:
        scene = deblur.lucy(image, SHAKE, iterations, accelerate).image.astype(float)
        predicted = signal.fftconvolve(scene, SHAKE, "valid")
        return float(np.sum(special.xlogy(image[10:-10, 10:-10], predicted) - predicted))

    goal = likelihood(100, False)
    steps = next(iterations for iterations in count(18, 2) if likelihood(iterations, True) >= goal)
    beside(
        f"The likelihood of 100 plain iterations, 1 MP, in {steps} accelerated ones",
        partial(deblur.lucy, image, SHAKE, steps),
        {"scikit-image": partial(restoration.richardson_lucy, image, PSF, 100, clip=False)},
    )


def volume(_: Path) -> None:
    psf = deblur.psf.widefield(1.3, 520, (0.2, 0.08, 0.08), shape=(31, 61, 61)).astype(np.float32)
    beads = np.random.default_rng(0).random((48, 400, 420), np.float32) ** 200
    stack = deblur.blur(beads, psf) + np.float32(1e-3)
    beside(
        "Ten plain Lucy iterations, 48 x 400 x 420, widefield PSF",
        partial(deblur.lucy, stack, psf, 10, False, offset=0),
        {"scikit-image": partial(restoration.richardson_lucy, stack, psf, 10, clip=False)},
    )


def commands(folder: Path) -> None:
    Image.fromarray(shaken(PHOTO)).save(photo := folder / "photo.jpg", quality=92)
    alone("`deblur assess`, 12 MP JPEG", partial(shell, "assess", photo), in_children=True)
    alone("`deblur --help`", partial(shell, "--help"), in_children=True)
    (many := folder / "many").mkdir()
    np.save(psf := folder / "psf.npy", SHAKE)
    scene = deblur.blur(mosaic(300, 2400), SHAKE, 0.01, rng=0)
    for index in range(200):
        deblur.write(many / f"{index}.png", scene[:256, 10 * index :][:, :256])
    line = partial(shell, "lucy", many, "--psf", psf, "--overwrite", "--jobs")
    name = "`deblur lucy`, a folder of 200 small files, two jobs"
    beside(name, partial(line, 2), {"one job": partial(line, 1)}, in_children=True)


if __name__ == "__main__":
    groups = blind, restore, wiener, lucy, accelerated, volume, commands
    common.machine()
    common.heading("Work", "Seconds", "Beside the peer", "Peak MB")
    for group in groups:
        if group.__name__ in (sys.argv[1:] or [group.__name__]):
            with tempfile.TemporaryDirectory() as temporary:
                group(Path(temporary))
    print(f"\nA yardstick was {yardstick():.2f} s.")
