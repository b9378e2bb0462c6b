"""Taking saturated light out of an observation, so that a linear solver does not ring on it.

A light may be a hundred times brighter than white, which no smooth prior can fit. Richardson-Lucy
can, with clipped pixels as lower bounds (Whyte, Sivic and Zisserman 2014). The excess that it
finds above white is removed from the observation, and clipped pixels are filled from the rest.
"""

from typing import NamedTuple

import numpy as np

from deblur.core import arrays, boxes, threads
from deblur.core.arrays import Array
from deblur.core.boxes import Box
from deblur.operators import morphology, protocol
from deblur.operators.periodic import PeriodicModel
from deblur.operators.protocol import LinearBlur
from deblur.solvers.acceleration import ExtrapolationState
from deblur.solvers.loop import iterate
from deblur.solvers.lucy import ANCHOR, PoissonData, richardson_lucy

ITERATIONS = (8, 16)
SOURCE_LEVEL = 1.5  # times white: what is this bright after the first round has far to go
SOURCE_BOOST = 8
SOURCE_RADIUS = 6  # pixels: what is smaller and saturated is a light source, not a bright surface
BROAD = 0.03  # a block that is clipped less than this, and has no source, needs no second round
NEARLY_CLIPPED = 0.8  # of white: JPEG's shared chroma lowers a clipped channel this far
DOUBTFUL_GLARE = 0.15  # of white, on a white surface: under more, what is left is mostly its error
OVERSHOOT = 1.15  # times white, where the picture is clipped
FEWEST_MARKED = 3
BOX_OVERHEAD = 6000  # pixels that take as long as setting up one box
SEARCH_NSR = 0.01  # of the Wiener filter that looks for sources whose trails did not clip
BLACK = 0.02  # Lucy cannot move a value that is zero


class Separation(NamedTuple):
    """All are (channel, *space), and `hidden` has one channel for all."""

    observed: Array  # of the scene cut off at white
    excess: Array  # what was cut from the scene
    trust: Array  # from 1 where `observed` was seen to 0 where it was filled in
    hidden: Array  # the share of each scene pixel's light that fell on clipped pixels


def _lucy_scene(
    blur: LinearBlur,
    light: Array,
    clipped: Array,
    hidden: Array,
    white: float,
    missing: Array | None,
) -> Array:
    xp = arrays.namespace(light)
    data = xp.maximum(light, 1e-3)
    weights = None if missing is None else xp.astype(~missing, data.dtype)
    counts = PoissonData(
        data if weights is None else data * weights, weights, floor=1e-4, clipped=clipped
    )
    coverage = counts.coverage(blur) + ANCHOR

    def improved(scene: Array, count: int) -> Array:
        steps = richardson_lucy(blur, counts, coverage, ExtrapolationState(scene), True, ANCHOR)
        return iterate(steps, count).current

    scene = improved(protocol.extend(blur, data), ITERATIONS[0])
    sources = xp.clip(scene / white - SOURCE_LEVEL, 0.0, 2.0)
    if xp.any(sources > 0) or xp.mean(hidden) > BROAD:
        scene = improved(scene * (1 + SOURCE_BOOST * hidden**4 * sources), ITERATIONS[1])
    return scene


def _separate_block(
    light: Array, white: float, blur: LinearBlur, missing: Array | None
) -> Separation:
    xp = arrays.namespace(light)

    def any_channel(planes: Array) -> Array:
        return xp.max(planes, axis=0, keepdims=True)

    clipped = (any_channel(light) >= white) & (light >= NEARLY_CLIPPED * white)
    if missing is not None:
        clipped = clipped & ~missing
    lost = xp.astype(clipped, light.dtype)
    hidden = xp.clip(blur.adjoint(lost), 0.0, 1.0)
    scene = _lucy_scene(blur, light, clipped, hidden, white, missing)

    # Lucy also overshoots at plain edges, which is no excess.
    is_source = xp.astype(any_channel(scene) > SOURCE_LEVEL * white, light.dtype)
    near_source = morphology.dilated(is_source, 3)
    excess = xp.maximum(scene - white, 0.0) * xp.minimum(20 * hidden + near_source, 1.0)
    glare = blur.forward(excess)

    # A small source is left out of the fill altogether, for its shape is the least sure part.
    rest = scene - excess
    rest -= near_source * (rest - morphology.opened(rest, SOURCE_RADIUS))
    fill = blur.forward(rest)

    # Compression smears a trail's error a pixel or two, and a misplaced source errs farther.
    trail = xp.minimum(any_channel(glare), white)
    doubt = morphology.dilated(trail, 1) + 0.3 * blur.forward(blur.adjoint(trail))
    surface = xp.sqrt(xp.maximum(xp.mean(fill, axis=0, keepdims=True), 0.0) * white) + 1e-6
    trust = (1 - lost) / (1 + (doubt / (DOUBTFUL_GLARE * surface)) ** 2)

    # Lucy digs a dark halo around a source, so no fill is darker than its surroundings.
    surroundings = PeriodicModel(light - glare, blur.psf, blur.boundary, trust < 0.7)
    fill = xp.maximum(fill, surroundings.crop(surroundings.smoothly_filled()) * (1 - trust))
    observed = fill + trust * (light - glare - fill)
    return Separation(
        observed, protocol.crop(blur, excess), trust, protocol.crop(blur, any_channel(hidden))
    )


def _overexposed(brightest: Array, blur: LinearBlur, white: float) -> Array:
    """Where the scene is well above white. Its blur may not be, and plain white is no loss."""
    model = PeriodicModel(brightest[None, ...], blur.kernel, blur.boundary)
    scene = model.crop(model.deconvolved(model.smoothly_filled(), SEARCH_NSR))[0, ...]
    return (scene > SOURCE_LEVEL * white) | ((scene > OVERSHOOT * white) & (brightest >= white))


def separate_saturation(
    planes: Array,
    blur: LinearBlur,
    least: float,
    ceiling: float | None,
    missing: Array | None = None,
) -> Separation | None:
    """Split (channel, *space) light, which runs from `least` and clips at `ceiling`.

    Returns None if nothing is saturated.
    """
    if ceiling is None:
        return None
    xp, black = arrays.namespace(planes), least - BLACK
    light, white = planes - black, ceiling - black
    brightest = xp.max(light, axis=0)
    marked = arrays.to_host(_overexposed(brightest, blur, white))
    if np.count_nonzero(marked) < FEWEST_MARKED:
        return None
    blocks = [boxes.box([0] * marked.ndim, marked.shape)]
    if blur.boundary == "open" and marked.ndim == 2:
        blocks = morphology.boxes_around(marked, [n + 2 for n in blur.psf.shape], BOX_OVERHEAD)
    missing = None if missing is None else xp.broadcast_to(missing, light.shape)
    blank = xp.zeros_like(light)
    whole = Separation(light + 0, blank, blank + 1, xp.zeros_like(light[:1, ...]))

    def separate(box: Box) -> None:
        gaps = None if missing is None else missing[:, *box]
        part = _separate_block(light[:, *box], white, blur.restricted(box), gaps)
        for into, values in zip(whole, part, strict=True):
            into[:, *box] = values

    threads.parallel_map(separate, blocks, None if arrays.on_host(planes) else 1)
    return whole._replace(observed=whole.observed + black)
