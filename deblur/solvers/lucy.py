"""Richardson (1972) and Lucy (1974): the Poisson maximum-likelihood scene, step by step."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from deblur.core import arrays, boxes
from deblur.core.arrays import Array, Index
from deblur.operators.protocol import LinearBlur
from deblur.solvers.acceleration import EPS, ExtrapolationState

GUARD = math.sqrt(EPS)  # MATLAB's guard against dividing by zero
ANCHOR = 0.08  # of full coverage: steadies the barely seen pixels beyond an open border
FLOOR = 1e-6  # of the range: above single precision's round-off in a dark region
LEAST_COVERAGE = 1e-3  # scene pixels that are seen less than this start at the mean


@dataclass(frozen=True)
class PoissonData:
    """The observation, and how far it is trusted.

    `data` already includes `readout` and is multiplied by `weights`. Residuals below `damping`
    are left alone (White 1994). Predictions are held above `floor`. Where `clipped`, the data are
    only a lower bound.
    """

    data: Array
    weights: Array | None = None
    readout: Array | float = 0.0
    damping: Array | float = 0.0
    floor: float = EPS
    clipped: Array | None = None

    def exposure(self) -> Array:
        xp = arrays.namespace(self.data)
        return xp.ones_like(self.data) if self.weights is None else self.weights

    def coverage(self, blur: LinearBlur) -> Array:
        """How much of each scene pixel's light is seen."""
        if self.weights is not None or blur.kernel is not blur.psf or blur.boundary != "open":
            return blur.adjoint(self.exposure())
        # Away from the borders it is even, so that of a small frame is stretched.
        xp, small = arrays.namespace(self.data), np.minimum(blur.frame_shape, blur.psf.shape)
        corner = boxes.box([0] * len(small), small.tolist())
        coverage = blur.restricted(corner).adjoint(xp.ones_like(self.data[boxes.trailing(corner)]))
        for axis in range(-1, -len(small) - 1, -1):
            places, extra = np.arange(blur.scene_shape[axis]), blur.frame_shape[axis] - small[axis]
            places -= (places - small[axis] + 1).clip(0, extra)
            coverage = xp.take(coverage, xp.asarray(places), axis=axis)
        return coverage

    def ratio(self, blur: LinearBlur, scene: Array) -> tuple[Array, float]:
        """Observed over predicted, and the root-mean-square difference between them."""
        xp, squares = arrays.namespace(scene), []

        def divide(predicted: Array, at: Index) -> Array:
            data = self.data[at]
            readout, damping = (
                x if isinstance(x, float) else x[at] for x in (self.readout, self.damping)
            )
            if not isinstance(readout, float) or readout:
                predicted += readout
            predicted = arrays.at_least(predicted, self.floor)
            if self.clipped is not None:
                data = xp.where(self.clipped[at], xp.maximum(data, predicted), data)
            residual = data - (predicted if self.weights is None else predicted * self.weights[at])
            squares.append(arrays.dot(residual, residual))
            if isinstance(damping, float) and not damping:
                return arrays.divided_into(predicted, data)
            ratio = data / predicted
            deviance = 2 * (data * xp.log(ratio + EPS) + predicted - data)
            excess = xp.minimum(deviance / (damping**2 + 1e-300), 1.0)
            return 1 + excess**9 * (10 - 9 * excess) * (ratio - 1)

        ratio = blur.forward(scene, divide)
        return ratio, math.sqrt(math.fsum(squares) / math.prod(ratio.shape))


def back_projected(blur: LinearBlur, counts: PoissonData) -> tuple[Array, ExtrapolationState]:
    """The coverage, with `ANCHOR`, and a start: plain Lucy's step from a flat scene."""
    xp = arrays.namespace(counts.data)
    coverage = counts.coverage(blur)
    exposure = math.prod(counts.data.shape) if counts.weights is None else xp.sum(counts.weights)
    mean = max(float(xp.sum(counts.data) / (exposure + FLOOR)), 0.0)

    def averaged(gathered: Array, at: Index) -> Array:
        gathered += LEAST_COVERAGE * mean
        gathered /= coverage[at] + LEAST_COVERAGE
        gathered -= counts.readout
        return arrays.at_least(gathered, FLOOR * mean)

    start = ExtrapolationState(blur.adjoint(counts.data, averaged))
    coverage += ANCHOR
    return coverage, start


def corrected(scene: Array, coverage: Array, anchor: float, gathered: Array, at: Index) -> Array:
    """One multiplicative update of a block, from the back-projected ratio."""
    gathered += anchor
    gathered *= scene[at]
    gathered /= coverage[at]
    return arrays.at_least(gathered, 0.0)


def richardson_lucy(
    blur: LinearBlur,
    counts: PoissonData,
    coverage: Array,
    state: ExtrapolationState,
    accelerate: bool = True,
    anchor: float = 0.0,
) -> Iterator[tuple[ExtrapolationState, float]]:
    """Yield successive estimates, each with the misfit that it set out from.

    `coverage` is how much of each scene pixel's light is seen, plus `anchor`. The anchor holds
    barely seen pixels where they are, rather than let one noisy ratio throw them.
    """
    while True:
        scene = state.extrapolated()
        ratio, misfit = counts.ratio(blur, scene)
        updated = blur.adjoint(ratio, partial(corrected, scene, coverage, anchor))
        state = state.advanced(scene, updated) if accelerate else ExtrapolationState(updated)
        yield state, misfit
