"""The prior network's inputs and schedule, for training (on tensors) and inference alike.

The network is unrolled half-quadratic splitting (Zhang et al. 2020, USRNet): each of its stages
denoises the result of one exact data step. Data steps work in light; the network sees stored
values, in opponent colours, where noise and detail are about even.
"""

from typing import Any, NamedTuple

import numpy as np

from deblur.core import arrays, colour
from deblur.core.arrays import Array
from deblur.core.tone import ToneCurve

CHANNEL_AXIS = -3
STAGES = 3
INPUTS = 14
HIDDEN = 32  # feature channels that each stage hands to the next
TYPICAL_NOISE, TYPICAL_DETAIL = 0.01, 0.08
LAPLACIAN_FLOOR = 0.01  # keeps the penalty above zero at the lowest frequencies
NOISE_GAIN = 4  # brings the noise map to the size of the other inputs
DARKEST_LIGHT = -0.015  # of white: no light is negative, but its noise is
SHADOWS = 0.08  # of white: added before the curve's slope is taken, which is steep at black


class Degradation(NamedTuple):
    """What is known of the whole picture. Levels are in stored values whose range is about 1."""

    noise: Any  # effective, with compression and error in the PSF
    white_noise: Any
    detail: Any  # the scene's root-mean-square gradient
    motion_doubt: Any = 0.0  # from 0 if the PSF holds everywhere to 1 if it only roughly does
    focus_doubt: Any = 0.0  # the same, where what is left is defocus to remove

    def features(self) -> list[float]:
        """Each is about 0 for a usual picture; the first is always 1."""
        noise = np.clip(np.log(self.noise / TYPICAL_NOISE), -3.5, 3)
        excess = np.clip(np.log(self.noise / self.white_noise), 0, 3.5)
        faintness = np.clip(np.log(TYPICAL_DETAIL / (self.detail + 1e-9)), -1.5, 2.5)
        return [1.0, noise, excess, faintness, self.motion_doubt, self.focus_doubt]


FEATURES = 6


def stage_penalty(schedule: Array, laplacian: Array, features: Array) -> Array:
    """How firmly one data step holds to the last estimate, per channel and frequency.

    It is a power of the Laplacian's spectrum. The stage's learned (channel, 2, feature) `schedule`
    turns the (..., feature) `features` into the log of its level, and its exponent.
    """
    xp = arrays.namespace(laplacian)
    terms = xp.sum(schedule * features[..., None, None, :], axis=-1)
    level, exponent = terms[..., 0:1, None], terms[..., 1:2, None]
    return xp.exp(level + exponent * xp.log(laplacian + LAPLACIAN_FLOOR))


def to_stored(curve: ToneCurve, light: Array) -> Array:
    """From light to what the network sees, both in opponent colours."""
    if curve.is_identity:
        return light
    rgb = arrays.clipped(colour.from_opponent(light, CHANNEL_AXIS), DARKEST_LIGHT * curve.white)
    return colour.to_opponent(curve.to_stored(rgb), CHANNEL_AXIS)


def to_light(curve: ToneCurve, stored: Array) -> Array:
    if curve.is_identity:
        return stored
    rgb = colour.from_opponent(stored, CHANNEL_AXIS)
    return colour.to_opponent(curve.to_light(rgb), CHANNEL_AXIS)


def slope(curve: ToneCurve, stored: Array) -> Array:
    """Light per stored unit, as far as it scales noise."""
    return curve.slope(arrays.clipped(stored, 0.0) + SHADOWS * curve.white)


def saturation_maps(excess: Array, trust: Array, hidden: Array, white: float) -> Array:
    """Where the observation was filled in, and two clues to the shapes of the light sources."""
    xp = arrays.namespace(excess)
    distrust = 1 - xp.mean(trust, axis=0)
    brilliance = xp.log(1 + xp.mean(excess, axis=0) / white)
    lost = arrays.raised(hidden[0, ...] + 1e-3, 6)
    return xp.stack([0.25 * distrust, 0.25 * brilliance, 0.5 * lost])


def inputs(
    curve: ToneCurve,
    noise: Array | float,
    fitted: Array,
    previous: Array,
    stored_step: Array,
    observed: Array,
    local_mean: Array,
    saturation: Array | None = None,
) -> Array:
    """The `INPUTS` channels for one stage, from (..., channel, row, column) opponent colours.

    `fitted` is the data step's result and `previous` what it set out from. `stored_step` is the
    brightness of the same step taken in stored values, which spreads no noise from the highlights
    into the shadows. `saturation` is from `saturation_maps`.
    """
    xp = arrays.namespace(fitted)
    brightness = fitted[..., :1, :, :]
    blank = xp.zeros_like(brightness)
    no_colour = [blank] * (3 - fitted.shape[-3])
    gain = blank + NOISE_GAIN
    if not curve.is_identity:  # noise that came from brighter pixels is magnified
        ratio = slope(curve, observed[..., :1, :, :]) / slope(curve, brightness)
        gain = NOISE_GAIN * arrays.clipped(ratio, None, 6.0)
    channels = [
        *(fitted - local_mean, *no_colour),
        *(fitted - previous, *no_colour),
        *(fitted - observed, *no_colour),
        stored_step,
        gain * noise,
        *([blank] * 3 if saturation is None else [saturation]),
    ]
    return xp.concat(channels, axis=CHANNEL_AXIS)
