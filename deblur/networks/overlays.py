"""The overlay network's inputs, for training and inference alike."""

import cv2
import numpy as np

from deblur.core import arrays, colour

INPUTS = 3
GAIN = 5
LOCAL_MEAN = (33, 33)


def inputs(stored: np.ndarray) -> np.ndarray:
    """The local contrast, in opponent colours, of grey or RGB planes whose range is about 1."""
    channels = np.zeros((INPUTS, *stored.shape[1:]), np.float32)
    for channel, plane in zip(channels, colour.to_opponent(stored), strict=False):
        channel[:] = plane
        channel -= cv2.blur(channel, LOCAL_MEAN)
    return arrays.arcsinh(2 * GAIN * channels) / 2
