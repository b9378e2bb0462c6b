"""The fastest ways to filter cache-sized blocks on the CPU."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import cv2
import numpy as np

from deblur.core import boxes, threads
from deblur.core.arrays import Array, Shape, on_host
from deblur.core.boxes import Box
from deblur.psf.geometry import wrapped


class Block(NamedTuple):
    """A window on an array, and where the start of its filtered values goes."""

    array: Array
    reach: Box
    circular: bool
    out: Array

    def read(self) -> Array:
        return boxes.window(self.array, self.reach, self.circular)

    def write(self, values: Array) -> None:
        self.out[...] = values[tuple(map(slice, self.out.shape))]


BlockFilter = Callable[[list[Block]], None]

DIRECT_TAPS = 81  # up to here, summing beats two FFTs
SEPARABLE_TAPS = {2: 30, 3: 70}  # the same, for the sides together of a kernel that factors
MIXED_PIXELS = 2000  # of each plane, at a time
UNIT = np.ones(1, np.float32)


def one_by_one(filter_block: Callable[[Array], Array]) -> BlockFilter:
    def apply(blocks: list[Block]) -> None:
        for block in blocks:
            block.write(filter_block(block.read()))

    return apply


def _factors(kernel: np.ndarray) -> list[np.ndarray] | None:
    """The profile along each axis, if the kernel is their product, as Gaussians and boxes are."""
    peak: tuple[Any, ...] = np.unravel_index(abs(kernel).argmax(), kernel.shape)
    top = kernel[peak] or 1.0
    lines = [kernel[*peak[:axis], :, *peak[axis + 1 :]] / top for axis in range(kernel.ndim)]
    lines[0] = lines[0] * top
    error = abs(reduce(np.multiply.outer, lines) - kernel).max()
    return lines if error <= 1e-6 * abs(top) else None


def direct_correlation(kernel: np.ndarray, model: Array) -> BlockFilter | None:
    """Correlation by plain sums, anchored at the kernel's first tap, where that is fastest."""
    if not on_host(model) or kernel.ndim not in (2, 3):
        return None
    plain: dict[str, Any] = {"ddepth": -1, "anchor": (0, 0), "borderType": cv2.BORDER_CONSTANT}
    if kernel.ndim == 2 and kernel.size <= DIRECT_TAPS:
        taps = np.ascontiguousarray(kernel, model.dtype)
        return one_by_one(lambda block: cv2.filter2D(block, kernel=taps, **plain))
    worthwhile = model.dtype == np.float32 and sum(kernel.shape) <= SEPARABLE_TAPS[kernel.ndim]
    if not (worthwhile and (factors := _factors(kernel))):
        return None
    *depth, down, across = (line.astype(np.float32) for line in factors)

    def separably(block: np.ndarray) -> np.ndarray:
        # Stacked slices spill into each other only in rows that are cut off later.
        rows = block.reshape(-1, block.shape[-1])
        out = cv2.sepFilter2D(rows, kernelX=across, kernelY=down, **plain)
        for line in depth:
            out = cv2.sepFilter2D(out.reshape(len(block), -1), kernelX=UNIT, kernelY=line, **plain)
        return out.reshape(block.shape)

    return one_by_one(separably)


def _complex_convolution(real: np.ndarray, imaginary: np.ndarray) -> BlockFilter:
    """Of one or two planes, as the parts of a complex one, with the kernel that has these parts."""
    kernel = np.stack([real, imaginary], -1)
    response = cv2.dft(kernel, kernel, cv2.DFT_SCALE)
    response = response.view(kind := np.result_type(real.dtype, np.complex64))

    def convolve(blocks: list[Block]) -> None:
        # OpenCV's own merge and split write past the cache.
        both = np.zeros_like(kernel)
        for part, block in enumerate(blocks):
            boxes.copy_window(block.array, block.reach, block.circular, both[..., part])
        cv2.dft(both, both)
        np.multiply(both.view(kind), response, out=both.view(kind))
        cv2.idft(both, both)
        for part, block in enumerate(blocks):
            block.write(both[..., part])

    return convolve


def paired_convolution(kernel: np.ndarray, shape: Shape, model: np.ndarray) -> BlockFilter:
    """Circular, on two planes at once: OpenCV transforms a complex plane as fast as a real one."""
    taps = wrapped(kernel.astype(model.dtype), shape)
    return _complex_convolution(taps, np.zeros_like(taps))


def _mixed_planes(matrix: np.ndarray, planes: np.ndarray, out: np.ndarray) -> None:
    def mix(top: int) -> None:
        part, into = (x[:, top : top + step] for x in (planes, out))
        part = part.reshape(len(planes), -1)
        if out[0].flags.c_contiguous:
            np.matmul(matrix, part, out=into.reshape(len(out), -1))
        else:
            into[...] = (matrix @ part).reshape(into.shape)

    step = -(-MIXED_PIXELS // out.shape[2])
    with threads.serial_blas():
        threads.parallel_map(mix, range(0, out.shape[1], step))


def volume_convolution(kernel: np.ndarray, shape: Shape, model: np.ndarray) -> BlockFilter:
    """Circular. The transform in depth is a matrix product, which beats a short, strided FFT."""
    depth, plane = shape[0], shape[1:]
    waves = np.fft.rfft(np.eye(depth), axis=0)
    analysis = np.stack([waves.real, waves.imag], 1).reshape(-1, depth).astype(model.dtype)
    synthesis = analysis.T / (analysis**2).sum(1).clip(depth / 2).astype(model.dtype)
    folded = wrapped(kernel.astype(model.dtype), (depth, *kernel.shape[1:]))
    with threads.serial_blas():
        kernels = np.fft.fftshift(np.tensordot(analysis, folded, 1), (1, 2))
    pairs = [slice(start, start + 2) for start in range(0, len(analysis), 2)]
    filters = threads.parallel_map(
        lambda pair: _complex_convolution(*(wrapped(x, plane) for x in kernels[pair])), pairs
    )

    def convolve(blocks: list[Block]) -> None:
        ((array, reach, circular, out),) = blocks
        known = reach if circular else boxes.grown(reach, (0, 0, 0), array.shape)
        values, around = boxes.window(array, known, circular), boxes.within(reach, known)[1:]
        # Each plane is read before it is written, so the two share their memory.
        areas = math.prod(values.shape[1:]), math.prod(out.shape[1:])
        memory = np.empty((len(analysis), max(areas)), array.dtype)
        spectrum = memory[:, : areas[0]].reshape(-1, *values.shape[1:])
        filtered = memory[:, : areas[1]].reshape(-1, *out.shape[1:])

        def filter_pair(index: int) -> None:
            parts = zip(spectrum[pairs[index]], filtered[pairs[index]], strict=True)
            filters[index]([Block(part, around, False, into) for part, into in parts])

        _mixed_planes(
            np.ascontiguousarray(analysis[:, boxes.within(known, reach)[0]]), values, spectrum
        )
        threads.parallel_map(filter_pair, range(len(pairs)))
        _mixed_planes(np.ascontiguousarray(synthesis[: len(out)]), filtered, out)

    return convolve
