"""Time and memory from 12 to 120 megapixels of colour: ``python benchmarks/scale.py``."""

from functools import partial

import common

import deblur

if __name__ == "__main__":
    common.machine()
    common.heading("Work", "MP", "Seconds", "Seconds per MP", "Peak MB beyond input and output")
    for shape in (3001, 4001), (9491, 12647):
        image = deblur.blur(common.mosaic(*shape), common.SHAKE, 0.005, rng=0)
        megapixels = shape[0] * shape[1] / 1e6
        for name in "wiener", "restore":
            time, peak = common.watched(partial(getattr(deblur, name), image, common.SHAKE))
            extra = peak - image.nbytes / 1e6
            common.row(f"`{name}`", f"{megapixels:.0f}", time, time / megapixels, f"{extra:.0f}")
