"""What the readers of microscope makers' formats share."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from deblur.core.acquisition import Acquisition
from deblur.core.picture import Picture

AXES = "TZCYXS"


def positive(value: Any) -> float | None:
    """Files write nothing, zero or a word for what is unknown."""
    try:
        number = float(value)
    except TypeError, ValueError:
        return None
    return number if 0 < number < math.inf else None


def image(
    values: np.ndarray, axes: list[str], sizes: dict[str, Any], acquisition: Acquisition
) -> Picture:
    """In OME's order. Axes that OME lacks, such as tiles and phases, become positions."""
    for axis in "YX":  # a scan in XZ is a volume of one row
        if axis not in axes:
            values, axes = values[..., None], [*axes, axis]
    lengths = dict(zip(axes, values.shape, strict=True))
    known = [axis for axis in AXES if axis in "YX" or lengths.get(axis, 1) > 1]
    order = [axis for axis in axes if axis not in known] + known
    values = values.transpose([axes.index(axis) for axis in order])
    values = values.reshape(-1, *(lengths[axis] for axis in known))
    has_positions, is_rgb = len(values) > 1, lengths.get("S", 1) >= 3
    voxel_size = {axis: n for axis in "XYZ" if axis in known and (n := positive(sizes.get(axis)))}
    if "X" in voxel_size:
        voxel_size.setdefault("Y", voxel_size["X"])
    return Picture(
        values if has_positions else values[0],
        "P" * has_positions + "".join(known),
        "rgb" if is_rgb else "grey",
        voxel_size=voxel_size,
        linear=not is_rgb,
        acquisition=acquisition,
    )


def together(images: list[Picture]) -> Picture:
    own = ["maker's own metadata, apart from the calibration and optics"]
    return replace(images[0], others=tuple(images[1:]), extras={"own": own})
