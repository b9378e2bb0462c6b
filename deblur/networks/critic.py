"""The critic's inputs and outputs, for training and inference alike."""

from typing import NamedTuple

import cv2
import numpy as np

from deblur.core import arrays
from deblur.core.arrays import Array

INPUTS = 10
SURROUNDINGS, NEARBY = (41, 41), (11, 11)
FAINTEST_CONTRAST = 0.004
FAINTEST_DETAIL = 3e-6  # squared


class Opinion(NamedTuple):
    """Maps of (..., row, column)."""

    log_odds: Array  # that this is a sharp photograph, and not a failed restoration
    share: Array  # of the change from observed to restored that brings it nearest to the truth
    log_error: Array  # of the restoration's squared error over the observation's

    @classmethod
    def of(cls, outputs: Array) -> Opinion:
        log_odds, share, log_error = (outputs[..., channel, :, :] for channel in range(3))
        return cls(3 * log_odds, 0.5 + share, 1.5 * log_error)


def error_weights(observed: np.ndarray) -> np.ndarray:
    """Roughly where a blurred picture's error lies, whatever is then done to it."""
    soft = cv2.blur(observed, (3, 3))
    return cv2.blur((soft - cv2.blur(soft, NEARBY)) ** 2, NEARBY).clip(0) + FAINTEST_DETAIL


def inputs(observed: np.ndarray, restored: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """The `INPUTS` channels, from grey planes of stored values whose range is about 1.

    `residual` is what the restoration, blurred again, leaves unexplained. Where the PSF is wrong
    or the picture was sharp, that is more than noise.
    """
    mean = cv2.blur(observed, SURROUNDINGS)
    contrast = np.sqrt(cv2.blur((observed - mean) ** 2, SURROUNDINGS).clip(0)) + FAINTEST_CONTRAST
    smooth = [cv2.blur(plane, (3, 3)) for plane in (observed, restored, residual)]
    gain, change = 1 / contrast, 2 * (restored - observed)
    signed = [observed - mean, restored - mean, change]
    signed += [8 * (observed - smooth[0]), 3 * (restored - smooth[1]), 12 * residual]
    channels = np.empty((INPUTS, *observed.shape), np.float32)
    for index, plane in enumerate(signed):
        channels[index] = arrays.by_slabs(lambda x, by: arrays.arcsinh(x * by), plane, gain)
    for index, plane in enumerate([change, 20 * smooth[2], 12 * (residual - smooth[2])], 6):
        channels[index] = 0.35 * np.log(abs(cv2.blur((plane * gain) ** 2, NEARBY)) + 1e-3)
    channels[9] = 0.6 * np.log(contrast / 0.05)
    return channels
