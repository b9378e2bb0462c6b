"""The edge network's inputs and outputs, for training and inference alike.

It is shown Wiener restorations under a trial PSF, and predicts the salient edges that the next
PSF is fitted to, in place of the shock filter and thresholds of Cho and Lee (2009).
"""

from typing import Any, NamedTuple

from deblur.core import arrays
from deblur.core.arrays import Array

INPUTS = 7
GAIN = 12  # brings gradients near unit size
FIRMNESS = 8  # the firm restoration rings less; the gentle one has more detail


class Prediction(NamedTuple):
    """Maps of (channel, region, row, column). Gradients are of light, over the local slope."""

    edges: Array  # sharp gradients, weighted by their use to the fit
    change: Array  # from the firm restoration's gradients to those that explain the picture
    inliers: Array  # how far the linear model holds at each observed pixel (Pan et al. 2016)

    @classmethod
    def of(cls, outputs: Array) -> Prediction:
        return cls(outputs[0:2, ...], outputs[2:4, ...], outputs[4:5, ...])


def gradients(planes: Array) -> Array:
    """Periodic forward differences down and across, as a new first axis."""
    xp = arrays.namespace(planes)
    return xp.stack([xp.roll(planes, -1, axis=axis) - planes for axis in (-2, -1)])


def wiener_weight(noise: Any) -> Any:
    """The weight of the squared gradient in the gentle restoration."""
    return 0.003 + (noise / 0.08) ** 2


def inputs(
    light: Array,
    gentle: Array,
    firm: Array,
    firm_gradients: Array,
    slope: Array,
    saturated: Array,
    noise: Array | float,
) -> Array:
    """The `INPUTS` channels of each region, from it and its two Wiener restorations, in light."""
    xp, gain = arrays.namespace(light), GAIN / slope
    detail = [*firm_gradients, 2 * (gentle - firm), (firm - light) / 2]
    context = [xp.zeros_like(light) + 3 * GAIN * noise, saturated, light / slope - 0.4]
    return xp.stack([*(plane * gain for plane in detail), *context], axis=1)
