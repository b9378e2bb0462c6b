"""Taking saturated light out of an observation, so that a linear solver does not ring on it.

A light may be a hundred times brighter than white, which no smooth prior can fit. Richardson-Lucy
can, with clipped pixels as lower bounds (Whyte, Sivic and Zisserman 2014). The excess that it
finds above white is removed from the observation, and clipped pixels are filled from the rest.
"""

import math
from typing import NamedTuple

from deblur.core import arrays, boxes, threads
from deblur.core.arrays import Array, Shape
from deblur.core.boxes import Box
from deblur.operators import morphology, protocol
from deblur.operators.periodic import PeriodicModel
from deblur.operators.protocol import Boundary, LinearBlur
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
FEWEST_CLIPPED = 16  # in a block; fewer hide too little light to ring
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


def _unclipped_sources(brightest: Array, blur: LinearBlur, white: float) -> Array:
    """Where the scene is far above white, though its blur may not be."""
    model = PeriodicModel(brightest[None, ...], blur.kernel, blur.boundary)
    scene = model.crop(model.deconvolved(model.smoothly_filled(), SEARCH_NSR))
    return scene[0, ...] > SOURCE_LEVEL * white


def _blocks(
    clipped: Array, sources: Array, psf_shape: Shape, boundary: Boundary
) -> list[tuple[Box, Box]]:
    """Each block with a source or the edge of a clipped area, and the surroundings it needs."""
    xp, shape = arrays.namespace(clipped), tuple(clipped.shape)
    halo, blocks = [size + 8 for size in psf_shape], []
    for core in boxes.covering(shape, [max(4 * n, 160) for n in halo]):
        near, reach = (boxes.grown(core, by, shape) for by in ([n // 2 for n in halo], halo))
        count = int(xp.count_nonzero(clipped[near]))
        if FEWEST_CLIPPED <= count < math.prod(boxes.extent(near)) or xp.any(sources[near]):
            blocks.append((core, reach))
    work = sum(math.prod(boxes.extent(reach)) for _, reach in blocks)
    if blocks and (work > 0.7 * math.prod(shape) or boundary != "open"):
        whole = boxes.box([0] * len(shape), shape)
        return [(whole, whole)]
    return blocks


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
    sources = _unclipped_sources(brightest, blur, white)
    blocks = _blocks(brightest >= white, sources, blur.psf.shape, blur.boundary)
    if not blocks:
        return None
    missing = None if missing is None else xp.broadcast_to(missing, light.shape)
    blank = xp.zeros_like(light)
    whole = Separation(light + 0, blank, blank + 1, xp.zeros_like(light[:1, ...]))

    def separate(block: tuple[Box, Box]) -> None:
        core, reach = block
        gaps = None if missing is None else missing[:, *reach]
        part = _separate_block(light[:, *reach], white, blur.restricted(reach), gaps)
        for into, values in zip(whole, part, strict=True):
            into[:, *core] = values[:, *boxes.within(core, reach)]

    threads.parallel_map(separate, blocks, None if arrays.on_host(planes) else 1)
    return whole._replace(observed=whole.observed + black)
