"""Applying a plan to stored pixels: tile by tile on threads, or chunk by chunk through Dask."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from deblur.analysis.coding import Coding
from deblur.core import arrays, boxes, devices, dtypes, threads
from deblur.core.arrays import Array, Index
from deblur.core.devices import Device
from deblur.methods.plan import Plan, Tile
from deblur.operators.protocol import LinearBlur
from deblur.operators.uniform import UniformBlur
from deblur.pipeline import tiling, window
from deblur.pipeline.progress import Progress
from deblur.pipeline.tiling import TileBox


def _seen_from(cut: TileBox, blur: LinearBlur) -> LinearBlur:
    """A tile with an overlap all round does not wrap, even if its frame does."""
    is_surrounded = all(x != y for x, y in zip(cut.core, cut.reach, strict=True))
    if isinstance(blur, UniformBlur) and blur.boundary == "circular" and is_surrounded:
        return UniformBlur(blur.psf, boxes.extent(cut.reach))
    return blur.restricted(cut.reach)


@dataclass(frozen=True)
class TileRunner:
    """It holds no pixels, so it is small enough to send to a cluster."""

    plan: Plan
    coding: Coding
    dtype: Any
    keep_sums: bool
    device: Device | None
    memory: int

    def _cut(self, pixels: Array, blur: LinearBlur) -> tuple[list[TileBox], int]:
        """The tiles, and how many fit in memory at once.

        They depend on the memory alone, so the result is the same with any number of cores.
        """
        shape, reach = blur.frame_shape, blur.psf.shape
        is_double = dtypes.float_type(pixels) == arrays.namespace(pixels).float64
        channels = pixels.shape[-len(shape) - 1]
        room = self.memory / (self.plan.arrays * (8 if is_double else 4) * channels)
        most = room if tiling.footprint(shape, reach) <= room else room / 2
        cuts = tiling.cut(shape, reach, most, self.plan.best_size, blur.boundary == "circular")
        largest = max(tiling.footprint(boxes.extent(cut.reach), reach) for cut in cuts)
        return cuts, max(int(room // largest), 1)

    def fill(
        self,
        out: Array,
        pixels: Array,
        missing: Array | None,
        blur: LinearBlur,
        progress: Progress,
        share: float = 1.0,
    ) -> None:
        """Restore (*planes, channel, *space) `pixels` into `out`; that is `share` of all work."""
        cuts, at_once = self._cut(pixels, blur)
        planes = np.ndindex(pixels.shape[: -len(blur.frame_shape) - 1])
        jobs = [(plane, cut) for plane in planes for cut in window.narrowed(cuts, blur)]

        def solve(job: tuple[Index, TileBox]) -> None:
            plane, cut = job

            def fetched(whole: Array) -> Array:
                part = boxes.window(whole[*plane, ...], cut.reach, blur.boundary == "circular")
                return devices.placed(part, self.device)

            decoded = self.coding.decode(
                fetched(pixels), None if missing is None else fetched(missing)
            )
            observe = progress.observer(share / len(jobs))
            solved = self.plan.solve(
                Tile(*decoded, _seen_from(cut, blur), observe, progress.judgements.append)
            )
            stored = self.coding.encode(solved[:, *cut.inner()])
            stored = dtypes.from_float(stored, self.dtype, self.keep_sums)
            out[*plane, :, *cut.core] = arrays.to_host(stored) if arrays.on_host(out) else stored
            observe(1.0, None)

        on_cpu = arrays.on_host(pixels) and self.device != "cuda"
        threads.parallel_map(solve, jobs, at_once if on_cpu else 1)

    def lazily(self, pixels: Any, blur: LinearBlur) -> Array:
        """Restore a Dask array chunk by chunk, with overlap."""
        import dask.array

        space, circular = len(blur.frame_shape), blur.boundary == "circular"
        pixels = pixels.rechunk({pixels.ndim - space - 1: -1})
        halos = dict(zip(range(pixels.ndim)[-space:], tiling.overlap(blur.psf.shape), strict=True))
        pixels = pixels.rechunk({a: -1 for a, halo in halos.items() if pixels.shape[a] < 2 * halo})
        depths = {axis: halo * (pixels.numblocks[axis] > 1) for axis, halo in halos.items()}

        def restore_chunk(chunk: np.ndarray, block_info: dict[Any, Any]) -> np.ndarray:
            # Dask counts every earlier chunk's overlap into a chunk's place.
            place, number = (block_info[0][key] for key in ("array-location", "chunk-location"))
            starts = [place[a][0] - depths[a] * (2 * number[a] + circular) for a in depths]
            local = blur.restricted(boxes.box(starts, chunk.shape[-space:]))
            out = np.empty_like(chunk, self.dtype)
            with threads.limited(1), threads.limited_opencv():  # Dask runs a chunk on every core
                self.fill(out, chunk, None, local, Progress())
            return out

        edge = "periodic" if circular else "none"
        meta = np.empty((0,) * pixels.ndim, self.dtype)
        return dask.array.map_overlap(restore_chunk, pixels, depth=depths, boundary=edge, meta=meta)
