"""Draw the README's picture: ``python benchmarks/picture.py``."""

from pathlib import Path

import numpy as np

import deblur

ROOT = Path(__file__).parent.parent

if __name__ == "__main__":
    before = deblur.read(ROOT / "sample_images/coffee_shaken.jpg").pixels
    gap = np.full_like(before[:, :8], 255)
    deblur.write(
        ROOT / "docs/before_after.jpg", np.hstack([before, gap, deblur.blind(before).image])
    )
