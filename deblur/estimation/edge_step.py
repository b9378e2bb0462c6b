"""Predicting the sharp edges of a picture, with the network, under the current PSF.

Training runs `predicted_edges` itself, on tensors.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from deblur.analysis.light import Light
from deblur.core import arrays, boxes, threads
from deblur.core.arrays import Array
from deblur.core.tone import ToneCurve
from deblur.estimation import kernel_update
from deblur.estimation.kernel_update import EdgeData
from deblur.networks import edges, runtime
from deblur.networks.edges import Prediction
from deblur.operators.periodic import PeriodicModel
from deblur.psf.geometry import stacked

CG_ITERATIONS = 3
STACK_PIXELS = 40_000  # enough to outweigh the interpreter, and still in the cache
SLOPE_SIGMA = 5  # pixels
SHADOWS = 0.12  # added before the curve's slope is taken, which is steep at black


def _shipped_network(inputs: Array) -> Array:
    return runtime.run_batch("edges", inputs=inputs)[0]


def local_slope(model: PeriodicModel, light: Array, curve: ToneCurve) -> Array:
    """Dividing by this gives shadows the say that they have in stored values."""
    if curve.is_identity:
        return model.xp.ones_like(light)
    smoothing = model.filter(model.xp.exp(-(SLOPE_SIGMA**2) / 2 * model.laplacian_spectrum()))
    return curve.slope(curve.to_stored(arrays.clipped(smoothing(light), 0.0)) + SHADOWS)


def predicted_edges(
    regions: Light,
    psfs: np.ndarray,
    noise: Array | float,
    network: Callable[[Array], Array] = _shipped_network,
) -> EdgeData:
    """For a stack of regions, with one PSF or a stack of them."""
    xp = arrays.namespace(regions.values)
    mean = xp.mean(regions.values, axis=(1, 2), keepdims=True)
    model = PeriodicModel(regions.values - mean, psfs)
    penalty = model.laplacian_spectrum() * edges.wiener_weight(noise)
    centred = model.inpaint(model.smoothly_filled(), penalty * edges.FIRMNESS, CG_ITERATIONS)
    gentle, firm = (model.deconvolved(centred, penalty * k) + mean for k in (1, edges.FIRMNESS))
    light = centred + mean
    slope, firm_gradients = local_slope(model, light, regions.curve), edges.gradients(firm)

    frame = boxes.extent(model.frame_box)
    padded = boxes.box([x.start for x in model.frame_box], runtime.padded_shape(frame))
    planes = light, gentle, firm, firm_gradients, slope, model.embed(regions.saturated)
    inputs = edges.inputs(*(x[boxes.trailing(padded)] for x in planes), noise)  # type: ignore[call-arg]
    outputs = xp.moveaxis(network(inputs), 1, 0)[..., : frame[0], : frame[1]]
    predicted = Prediction.of(model.embed(outputs))

    explained = model.blur.forward(firm_gradients + predicted.change * slope)
    residual = (edges.gradients(light) - explained) * (predicted.inliers / slope)
    return EdgeData(predicted.edges, residual)


def in_stacks[Result](
    function: Callable[[Light, np.ndarray], Result], regions: list[Light], psfs: list[np.ndarray]
) -> list[Result]:
    """Map over regions of one size, with one PSF or one each, in a stack for each thread."""
    stack = stacked(psfs)
    size = min(-(-len(regions) // threads.available()), -(-STACK_PIXELS // regions[0].values.size))

    def in_stack(start: int) -> Result:
        part = slice(start, start + size)
        return function(Light.stacked(regions[part]), stack[part] if len(psfs) > 1 else stack[0])

    return threads.parallel_map(in_stack, range(0, len(regions), size))


def next_psf(regions: list[Light], psf: np.ndarray, noise: float, longest: int) -> np.ndarray:
    """The next estimate, at most `longest` pixels a side."""
    data = in_stacks(partial(predicted_edges, noise=noise), regions, [psf])
    support = tuple(min(n, longest) for n in kernel_update.grown_support(psf))
    return kernel_update.pruned_and_centred(kernel_update.updated(psf, data, support))
