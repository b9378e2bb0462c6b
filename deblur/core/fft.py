"""The fastest Fourier transforms for each device."""

from collections.abc import Callable
from functools import cache
from typing import Any

import cv2
import numpy as np

from deblur.core import threads
from deblur.core.arrays import Array, Shape, namespace, on_host

Filter = Callable[[Array], Array]

LARGEST_FACTOR = 64
SHARED = 100_000  # values: fewer are transformed before another thread has woken


def fast_length(length: int, multiple: int = 1) -> int:
    """The least length from `length` up with no prime factor above 5."""
    return multiple * cv2.getOptimalDFTSize(-(-length // multiple))


@cache
def _suits_opencv(length: int) -> bool:
    """Some of its builds take time in proportion to the largest prime factor."""
    rest = length
    for factor in range(2, LARGEST_FACTOR):
        while rest % factor == 0:
            rest //= factor
    return length > 1 and rest == 1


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


def _real_layout(responses: np.ndarray, shape: Shape) -> np.ndarray:
    """Rearrange a stack of half spectra into OpenCV's real layout (CCS), scaled for its inverse."""
    rows, columns = shape
    responses = responses.reshape(-1, *responses.shape[-2:])
    scale, count = 1 / (rows * columns), (columns - 1) // 2
    packed = np.empty((len(responses), *shape), responses.real.dtype)
    pairs = packed[..., 1 : 2 * count + 1].view(np.result_type(packed.dtype, np.complex64))
    np.multiply(responses[..., 1 : count + 1], scale, out=pairs)
    for column in (0, -1)[: 2 - columns % 2]:
        edge = responses[..., column] * scale
        packed[:, 0, column] = edge[:, 0].real
        packed[:, 1::2, column] = edge[:, 1 : rows // 2 + 1].real
        packed[:, 2::2, column] = edge[:, 1 : (rows + 1) // 2].imag
    return packed


def _is_for_opencv(array: Array, shape: Shape) -> bool:
    return on_host(array) and len(shape) == 2 and all(map(_suits_opencv, shape))


def _multiplied_and_inverted(spectrum: np.ndarray, packed: np.ndarray) -> None:
    cv2.mulSpectrums(spectrum, packed, 0, spectrum)
    cv2.idft(spectrum, spectrum, cv2.DFT_REAL_OUTPUT)


def periodic_filter(response: Array, shape: Shape) -> Filter:
    """Return the circular filter with this half spectrum, for arrays that end in `shape`.

    The response may have one leading axis, to filter each channel in its own way.
    """
    if not _is_for_opencv(response, shape):
        return lambda array: irfftn(rfftn(array, len(shape)) * response, shape)
    packed = _real_layout(response, shape)

    def by_opencv(array: np.ndarray) -> np.ndarray:
        planes = array.reshape(-1, *shape)
        out = np.empty(planes.shape, planes.dtype)

        def filter_plane(i: int) -> None:
            _multiplied_and_inverted(cv2.dft(planes[i], out[i]), packed[i % len(packed)])

        threads.parallel_map(filter_plane, range(len(planes)), 1 if array.size < SHARED else None)
        return out.reshape(array.shape)

    return by_opencv


def filtered_once(array: Array, response: Callable[[], Array], shape: Shape) -> Array:
    """A lone plane is transformed on one thread while another works out its response."""
    if not _is_for_opencv(array, shape) or not SHARED <= array.size == shape[0] * shape[1]:
        return periodic_filter(response(), shape)(array)
    jobs = [lambda: _real_layout(response(), shape)[0], lambda: cv2.dft(array.reshape(shape))]
    packed, spectrum = threads.parallel_map(lambda job: job(), jobs)
    _multiplied_and_inverted(spectrum, packed)
    return spectrum.reshape(array.shape)
