"""NumPy or CuPy, and the fastest transforms for each. Solvers use only the array API standard."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import cv2
import numpy as np
from array_api_compat import array_namespace, is_cupy_array

from deblur import threads
from deblur.errors import DeblurError

Array = Any
Shape = tuple[int, ...]
Operator = Callable[[Array], Array]
BlockFilter = Callable[[list[Array]], list[Array]]

DEVICES = ("cpu", "cuda")
DIRECT_TAPS = 81  # up to here, summing beats two FFTs
SEPARABLE_TAPS = {2: 30, 3: 70}  # the same, for the sides together of a kernel that factors
UNIT = np.ones(1, np.float32)


def namespace(array: Array) -> Any:
    return np if isinstance(array, np.ndarray) else array_namespace(array)


def on_host(array: Array) -> bool:
    return isinstance(array, np.ndarray)


def to_host(array: Array) -> np.ndarray:
    return array.get() if is_cupy_array(array) else np.asarray(array)


def contiguous(array: Array) -> Array:
    """In row-major order: a view with its channels moved would slow every later step."""
    return np.ascontiguousarray(array) if on_host(array) else array


def like(values: Any, model: Array) -> Array:
    """Put host values on the device of `model`, at its precision."""
    xp = namespace(model)
    dtype = xp.result_type(model.dtype, xp.complex64) if np.iscomplexobj(values) else model.dtype
    return xp.asarray(values, dtype=dtype)


def device_namespace(device: str) -> Any:
    """The array library for a device name."""
    if device not in DEVICES:
        raise DeblurError(f"There is no device {device!r}; use cpu or cuda.")
    if device == "cpu":
        return np
    try:
        import cupy

        return array_namespace(cupy.zeros(1))
    except ImportError:
        remedy = "CuPy is not installed; run pip install '.[gpu]' in the checkout, or use the cpu"
    except RuntimeError:
        remedy = "CUDA finds no usable device; check the NVIDIA driver, or use the cpu"
    raise DeblurError(f"No GPU is available: {remedy}.")


def placed(array: Array, device: str | None) -> Array:
    """Move the array to the named device; with no name it stays where it is."""
    if device is None:
        return array
    xp = device_namespace(device)
    return to_host(array) if xp is np else xp.asarray(array)


def at_least(scratch: Array, floor: float) -> Array:
    """The maximum, in place where that is allowed."""
    if on_host(scratch):
        # A row of floors takes NumPy's vectorised path; a scalar does not.
        return np.maximum(scratch, np.full(scratch.shape[-1], floor, scratch.dtype), out=scratch)
    return namespace(scratch).maximum(scratch, floor)


def dot(a: Array, b: Array) -> float:
    """The inner product. BLAS is avoided: its threads spin on and slow down ours."""
    if on_host(a):
        axes = list(range(a.ndim))
        return float(np.einsum(a, axes, b, axes, axes[:-1]).sum(dtype=float))
    return float(namespace(a).sum(a * b))


def fast_length(length: int, multiple: int = 1) -> int:
    """The least length from `length` up with no prime factor above 5."""
    return multiple * cv2.getOptimalDFTSize(-(-length // multiple))


def _fft(array: Array) -> tuple[Any, dict[str, int]]:
    if not on_host(array):
        return namespace(array).fft, {}
    import scipy.fft  # slow to import, and most two-dimensional work does without it

    return scipy.fft, {"workers": threads.available()}


def rfftn(array: Array, ndim: int) -> Array:
    """Transform the last `ndim` axes."""
    fft, options = _fft(array)
    return fft.rfftn(array, axes=tuple(range(-ndim, 0)), **options)


def irfftn(spectrum: Array, shape: Shape) -> Array:
    fft, options = _fft(spectrum)
    return fft.irfftn(spectrum, s=shape, axes=tuple(range(-len(shape), 0)), **options)


def _real_layout(response: np.ndarray, shape: Shape) -> np.ndarray:
    """Rearrange a half spectrum into OpenCV's real layout (CCS)."""
    rows, columns = shape
    packed = np.zeros(shape, response.real.dtype)
    inner = response[:, 1 : (columns + 1) // 2]
    packed[:, 1 : 2 * inner.shape[1] : 2] = inner.real
    if np.iscomplexobj(response):
        packed[:, 2::2] = inner.imag
    for column in (0, -1)[: 2 - columns % 2]:
        packed[0, column] = response[0, column].real
        packed[1::2, column] = response[1 : rows // 2 + 1, column].real
        packed[2::2, column] = response[1 : (rows + 1) // 2, column].imag
    return packed


def _filter_plane(plane: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
    cv2.dft(plane, out)
    cv2.mulSpectrums(out, packed, 0, out)
    cv2.idft(out, out, cv2.DFT_REAL_OUTPUT)


def periodic_filter(response: Array, shape: Shape) -> Operator:
    """Return the circular filter with this half spectrum, for arrays that end in `shape`.

    The response may have one leading axis, to filter each channel in its own way.
    """
    if not (on_host(response) and len(shape) == 2 and all(1 < n == fast_length(n) for n in shape)):

        def by_standard_fft(array: Array) -> Array:
            spectrum = rfftn(array, len(shape))
            spectrum *= response
            return irfftn(spectrum, shape)

        return by_standard_fft

    responses = response.reshape(-1, *response.shape[-2:]) * (1 / (shape[0] * shape[1]))
    packed = [_real_layout(plane, shape) for plane in responses]

    def by_opencv(array: np.ndarray) -> np.ndarray:
        planes = array.reshape(-1, *shape)
        out = np.empty(planes.shape, planes.dtype)
        threads.parallel_map(
            lambda i: _filter_plane(planes[i], packed[i % len(packed)], out[i]), range(len(planes))
        )
        return out.reshape(array.shape)

    return by_opencv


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
        return lambda blocks: [cv2.filter2D(block, kernel=taps, **plain) for block in blocks]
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

    return lambda blocks: [separably(block) for block in blocks]


def paired_convolution(kernel: np.ndarray, model: np.ndarray) -> BlockFilter:
    """Circular convolution of one or two planes, as the parts of one complex plane.

    OpenCV transforms that in little more time than one real plane.
    """
    response = cv2.dft((kernel / kernel.size).astype(model.dtype), flags=cv2.DFT_COMPLEX_OUTPUT)
    response = response.view(kind := np.result_type(model.dtype, np.complex64))

    def convolve(blocks: list[np.ndarray]) -> list[np.ndarray]:
        both = cv2.merge([blocks[0], blocks[-1]])
        cv2.dft(both, both)
        np.multiply(both.view(kind), response, out=both.view(kind))
        cv2.idft(both, both)
        return list(cv2.split(both)[: len(blocks)])

    return convolve
