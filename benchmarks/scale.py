"""Time and memory from 12 to 120 megapixels of colour: ``python benchmarks/scale.py``."""

import subprocess
import sys
from functools import partial

import common
import numpy as np

import deblur


def measure(name: str, repeats: int) -> None:
    """In a process of its own, so that no memory is left over from another row."""
    strip = deblur.blur(common.mosaic(300, 4001), common.SHAKE, 0.005, rng=0)
    image = np.tile(strip, (10 * repeats, 1, 1))
    megapixels = image.size / 3e6
    time, peak = common.watched(partial(getattr(deblur, name), image, common.SHAKE))
    extra = peak - image.nbytes / 1e6
    common.row(f"`{name}`", f"{megapixels:.0f}", time, time / megapixels, f"{extra:.0f}")


if __name__ == "__main__" and sys.argv[1:]:
    measure(sys.argv[1], int(sys.argv[2]))
elif __name__ == "__main__":
    common.machine()
    common.heading("Work", "MP", "Seconds", "Seconds per MP", "Peak MB beyond input and output")
    for name in "wiener", "restore":
        for repeats in "1", "10":
            subprocess.run([sys.executable, __file__, name, repeats], check=True)
