"""Half-quadratic splitting with the shipped network as the prior."""

import json
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from deblur.core import arrays, boxes, colour
from deblur.core.arrays import Array
from deblur.core.tone import ToneCurve
from deblur.networks import prior, runtime
from deblur.operators.periodic import PeriodicModel
from deblur.solvers.saturation import Separation

CG_ITERATIONS = (10, 3, 2)  # for filling the gaps, before each stage
PATCHWISE_CG_ITERATIONS = (2, 0, 0)  # dear, and a field is solved too gently to ring far
GAP_FIRMNESS = 4  # the network never saw a border in training, so the gaps are kept calm
LOCAL_MEAN = (129, 129)  # the network learned on patches, each with its own mean taken away


class Estimate(NamedTuple):
    """In stored values."""

    scene: Array  # in opponent colours
    residual: Array  # the grey of what its blur leaves unexplained


class _NetworkWindow:
    """As much of the grid as can blur into the frame, in the network's whole blocks."""

    def __init__(self, model: PeriodicModel) -> None:
        block = runtime.MULTIPLE
        self.box = tuple(slice(x.start - x.start % block, x.stop) for x in model.scene_box)
        self.shape = runtime.padded_shape(boxes.extent(self.box))
        self._padded = boxes.box([part.start for part in self.box], self.shape)
        self.frame = boxes.within(model.frame_box, self._padded)
        self.used = boxes.within(self.box, self._padded)

    def read(self, planes: Array) -> np.ndarray:
        return boxes.window(arrays.to_host(planes), self._padded, circular=True)


def learned_prior(
    model: PeriodicModel,
    mean: float,
    curve: ToneCurve,
    degradation: prior.Degradation,
    saturation: Separation | None = None,
) -> Iterator[tuple[Estimate, float]]:
    """Yield the frame after each data step and its denoising.

    `model` holds the observed light less its `mean`.
    """
    xp, window = model.xp, _NetworkWindow(model)
    channels, laplacian = model.observed.shape[0], model.laplacian_spectrum()
    notes = runtime.graph("prior0").get_modelmeta().custom_metadata_map
    schedule = arrays.like(json.loads(notes["schedule"]), laplacian)
    cg_iterations = PATCHWISE_CG_ITERATIONS if model.varies else CG_ITERATIONS
    features = np.array(degradation.features(), np.float32)
    offset = np.array([mean, 0, 0], np.float32)[:channels, None, None]

    def penalty_of(stage: int) -> Array:
        table = schedule[stage, :channels, ...]
        return prior.stage_penalty(table, laplacian, arrays.like(features, laplacian))

    def inpainted(residual: Array, penalty: Array, stage: int) -> Array:
        return model.inpaint_opponent(residual, GAP_FIRMNESS * penalty, cg_iterations[stage])

    def to_stored(light: Array) -> Array:
        return arrays.by_slabs(lambda x: prior.to_stored(curve, x + arrays.like(offset, x)), light)

    inputs_of = partial(prior.inputs, curve, degradation.noise)
    penalty = penalty_of(0)
    residual = inpainted(model.smoothly_filled(), penalty, 0)
    observed = to_stored(residual)
    previous = window.read(observed)
    told = [previous, np.stack([cv2.blur(plane, LOCAL_MEAN) for plane in previous])]
    if saturation:
        told.append(window.read(model.embed(prior.saturation_maps(*saturation[1:], curve.white))))
    trust = 1 - model.embed(1 - saturation.trust) if saturation else None
    if not curve.is_identity:
        slope = arrays.by_slabs(lambda x: prior.slope(curve, colour.from_opponent(x)), observed)

    scene = xp.zeros_like(residual)
    hidden = np.zeros((1, prior.HIDDEN, *(n // 2 for n in window.shape)), np.float32)
    for stage in range(prior.STAGES):
        scene += model.deconvolved(residual, penalty)
        fitted = to_stored(window.read(scene))
        if curve.is_identity:
            stored_step = fitted[:1] - previous[:1]
        elif stage:
            scaled = xp.mean(colour.from_opponent(residual) / slope, axis=0, keepdims=True)
            stored_step = window.read(model.deconvolved(scaled, penalty[:1, ...]))
        else:
            centred = observed[:1, ...] - xp.mean(observed[0, ...])
            stored_step = window.read(model.deconvolved(centred, penalty[:1, ...]) - centred)
        inputs = arrays.by_slabs(inputs_of, fitted, previous, stored_step, *told)
        correction, hidden = runtime.run_batch(
            f"prior{stage}",
            inputs=inputs[None],
            features=features[None, :, None, None],
            hidden=hidden,
        )
        previous = fitted + correction[0, :channels]

        light = arrays.by_slabs(
            lambda x: prior.to_light(curve, x) - offset, previous[:, *window.used]
        )
        scene[:, *window.box] = arrays.like(light, scene)
        residual = model.residual(colour.from_opponent(model.blur.forward(scene)))
        residual = residual if trust is None else residual * trust
        scaled = residual if curve.is_identity else residual / slope
        frame = arrays.like(previous[:, *window.frame], scene)
        yield Estimate(frame, xp.mean(model.crop(scaled), axis=0)), model.misfit(residual)
        if stage + 1 < prior.STAGES:
            penalty = penalty_of(stage + 1)
            residual = inpainted(residual, penalty, stage + 1)
