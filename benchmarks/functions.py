"""Every function on small and large inputs, in seconds: ``python benchmarks/functions.py``."""

import tempfile
from functools import partial
from pathlib import Path

import common

import deblur
from deblur import matlab

CASES = {
    "0.07 MP grey, 3 px": ((251, 263), False, deblur.psf.gaussian(3, 0.9)),
    "1 MP grey, 21 px": ((1009, 997), False, common.SHAKE),
    "2 MP colour, 21 px": ((1201, 1669), True, common.SHAKE),
    "2 MP colour, 101 px": ((1201, 1669), True, deblur.psf.motion(101, 40)),
}
WORK = {
    "blur": lambda image, psf, _: deblur.blur(image, psf, 0.01),
    "wiener": lambda image, psf, _: deblur.wiener(image, psf),
    "lucy": lambda image, psf, _: deblur.lucy(image, psf),
    "restore": lambda image, psf, _: deblur.restore(image, psf),
    "blind": lambda image, psf, _: deblur.blind(image),
    "blind(init=)": lambda image, psf, _: deblur.blind(image, init=psf),
    "assess": lambda image, psf, _: deblur.assess(image),
    "ssim": lambda image, psf, _: deblur.ssim(image, image),
    "write": lambda image, psf, path: deblur.write(path, image),
    "read": lambda image, psf, path: deblur.read(path),
    "matlab.imfilter": lambda image, psf, _: matlab.imfilter(image, psf),
    "matlab.edgetaper": lambda image, psf, _: matlab.edgetaper(image, psf),
    "matlab.deconvwnr": lambda image, psf, _: matlab.deconvwnr(image, psf, 0.01),
    "matlab.deconvreg": lambda image, psf, _: matlab.deconvreg(image, psf, image.size * 2e-5),
    "matlab.deconvlucy": lambda image, psf, _: matlab.deconvlucy(image, psf),
    "matlab.deconvblind": lambda image, psf, _: matlab.deconvblind(image, psf),
}
COMMANDS = ("blur", "wiener", "lucy", "restore")


def timed(work: partial) -> float:
    first = common.seconds(work, 1, 0)
    return first if first > 1 else min(first, common.seconds(work, 1, 0))


def main(folder: Path) -> None:
    cases = []
    for index, (shape, is_colour, psf) in enumerate(CASES.values()):
        image = deblur.blur(common.mosaic(*shape), psf, 0.005, rng=0, boundary="symmetric")
        cases.append((image if is_colour else image[..., 1].copy(), psf, folder / f"{index}.png"))
        deblur.write(folder / f"{index}.npy", psf)
    common.machine()
    common.heading("Seconds", *CASES)
    for name, work in WORK.items():
        common.row(f"`{name}`", *(timed(partial(work, *case)) for case in cases))
    for name in COMMANDS:
        lines = (
            (name, path, "--psf", path.with_suffix(".npy"), "--overwrite") for *_, path in cases
        )
        common.row(f"`deblur {name}`", *(timed(partial(common.shell, *line)) for line in lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
