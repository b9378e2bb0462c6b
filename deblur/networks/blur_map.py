"""The blur map network's inputs and outputs, for training and inference alike."""

from typing import NamedTuple

import cv2
import numpy as np

from deblur.core import arrays
from deblur.core.arrays import Array

INPUTS = 4
OUTPUTS = 5
LOCAL_MEAN = (33, 33)
GAIN = 25
USUAL_LENGTH, USUAL_RADIUS = 15, 3  # pixels


class BlurMap(NamedTuple):
    """Maps of (..., row, column)."""

    motion: Array  # the log odds that this pixel is smeared by motion
    sharp: Array  # the log odds that it is sharp
    radius: Array  # of its defocus, in pixels
    # Its streak's length times the cosine and sine of twice the angle, which has no sign.
    cosine: Array
    sine: Array

    @classmethod
    def of(cls, outputs: Array) -> BlurMap:
        motion, sharp, radius, cosine, sine = (outputs[..., i, :, :] for i in range(OUTPUTS))
        radius = USUAL_RADIUS * (1 + radius)
        return cls(3 * motion, 3 * sharp, radius, USUAL_LENGTH * cosine, USUAL_LENGTH * sine)


def inputs(grey: np.ndarray) -> np.ndarray:
    """The `INPUTS` channels: three bands of a plane whose range is about 1, and its brightness."""
    fine, soft, mean = (cv2.blur(grey, size) for size in ((3, 3), (9, 9), LOCAL_MEAN))
    bands = np.stack([4 * (grey - fine), 2 * (fine - soft), (grey - mean) / 2])
    return np.concatenate([arrays.arcsinh(GAIN * bands), [2 * grey - 1]], dtype=np.float32)
