"""Filtering each patch of a grid in its own way, and blending the results (Hirsch et al. 2010)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deblur.core import arrays, boxes, fft, threads
from deblur.core.arrays import Array, Shape
from deblur.core.boxes import Box
from deblur.core.fft import Filter
from deblur.operators import fourier
from deblur.psf.field import PSFField


class Patch(NamedTuple):
    psf: np.ndarray
    box: Box  # where its weights are above zero
    weights: Array
    block: Box  # what is transformed for it


class Patches:
    """Those that cover `area`, a box in the field's frame that may reach beyond it.

    Boxes count from the area's corner. Blocks are all of one size, with `margins` around a patch.
    """

    def __init__(self, field: PSFField, area: Box, margins: Sequence[int], model: Array) -> None:
        self.shape = boxes.extent(area)
        spans = []
        for axis, part in enumerate(area):
            shares = field.weights(axis, np.arange(part.start, part.stop))
            used = [(node, np.flatnonzero(row)) for node, row in enumerate(shares) if row.any()]
            spans.append([(node, int(at[0]), shares[node, at]) for node, at in _cut(used, field)])
        longest = [max(len(weights) for _, _, weights in axis) for axis in spans]
        self.block_shape: Shape = tuple(
            fft.fast_length(n + 2 * margin, 4) for n, margin in zip(longest, margins, strict=True)
        )
        self.all = []
        for row, top, down in spans[0]:
            for column, left, across in spans[1]:
                box = boxes.box((top, left), (len(down), len(across)))
                spare = np.subtract(self.block_shape, boxes.extent(box)) // 2
                block = boxes.box(np.subtract((top, left), spare).tolist(), self.block_shape)
                weights = arrays.like(np.outer(down, across), model)
                self.all.append(Patch(field.psfs[row, column], box, weights, block))

    def transfers(self, model: Array) -> Array:
        """Every patch's OTF, as (patch, 1, *half spectrum): the second axis is for channels."""
        otfs = [fourier.transfer(patch.psf, self.block_shape, model) for patch in self.all]
        return arrays.namespace(model).stack(otfs)[:, None, ...]

    def filters(self, responses: Array, wanted: Array | None = None) -> dict[int, Filter]:
        """By patch; only for those that touch the `wanted` pixels."""
        xp = arrays.namespace(responses)
        return {
            index: fft.periodic_filter(responses[index, ...], self.block_shape)
            for index, patch in enumerate(self.all)
            if wanted is None or xp.any(wanted[boxes.trailing(patch.box)] > 0)
        }

    def gathered(
        self,
        planes: Array,
        filters: dict[int, Filter],
        offset: Shape = (0, 0),
        circular: bool = False,
        taper: Array | None = None,
    ) -> Array:
        """The area's filtered values. The (channel, *space) `planes` reach `offset` beyond it."""

        def filtered(index: int) -> Array:
            patch = self.all[index]
            block = boxes.window(planes, boxes.moved(patch.block, offset), circular)
            block = filters[index](block if taper is None else block * taper)
            return patch.weights * block[:, *boxes.within(patch.box, patch.block)]

        out = arrays.namespace(planes).zeros((planes.shape[0], *self.shape), dtype=planes.dtype)
        for index, part in zip(filters, threads.parallel_map(filtered, list(filters)), strict=True):
            out[:, *self.all[index].box] += part
        return out

    def scattered(
        self,
        planes: Array,
        filters: dict[int, Filter],
        offset: Shape = (0, 0),
        circular: bool = False,
        taper: Array | None = None,
    ) -> Array:
        """The adjoint of `gathered`, given the adjoint filters."""

        def filtered(index: int) -> Array:
            patch = self.all[index]
            weighted = patch.weights * planes[:, *patch.box]
            block = filters[index](boxes.window(weighted, boxes.within(patch.block, patch.box)))
            return block if taper is None else block * taper

        shape = [n + 2 * margin for n, margin in zip(self.shape, offset, strict=True)]
        out = arrays.namespace(planes).zeros((planes.shape[0], *shape), dtype=planes.dtype)
        for index, block in zip(
            filters, threads.parallel_map(filtered, list(filters)), strict=True
        ):
            boxes.add_window(out, boxes.moved(self.all[index].block, offset), block, circular)
        return out


def _cut(used: list[tuple[int, np.ndarray]], field: PSFField) -> list[tuple[int, np.ndarray]]:
    """The outermost nodes answer for all beyond them, which must not enlarge every block."""
    longest = 2 * field.step
    return [(node, at[i : i + longest]) for node, at in used for i in range(0, len(at), longest)]
