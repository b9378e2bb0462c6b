"""Arrays on any device. Solvers use only the array API standard."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from array_api_compat import array_namespace, is_cupy_array, is_dask_array
from numpy.typing import ArrayLike, NDArray

from deblur.core import threads

# Checked as NumPy's. At run time it may be CuPy's or Dask's, or in training a tensor.
type Array = NDArray[Any]
type Shape = tuple[int, ...]
type Index = tuple[Any, ...]

SLAB_VALUES = 200_000  # they stay in the cache, and threads seldom wait for the interpreter

# glibc hands freed memory back, to be faulted in anew at every step, until it has freed one large
# block (mallopt(3), M_MMAP_THRESHOLD). This one is never touched.
np.empty(31 << 20, np.uint8)


def namespace(array: Array) -> ModuleType:
    return np if isinstance(array, np.ndarray | np.generic) else array_namespace(array)


def on_host(array: Array) -> bool:
    return isinstance(array, np.ndarray)


def is_lazy(array: Array) -> bool:
    return bool(is_dask_array(array))


def to_host(array: Any) -> np.ndarray:
    return array.get() if is_cupy_array(array) else np.asarray(array)


def contiguous(array: Array) -> Array:
    """In row-major order: a view with its channels moved would slow every later step."""
    return np.ascontiguousarray(array) if on_host(array) else array


def like(values: ArrayLike, model: Array) -> Array:
    """Put host values on the device of `model`, at its precision."""
    xp = namespace(model)
    dtype = xp.result_type(model.dtype, xp.complex64) if np.iscomplexobj(values) else model.dtype
    return xp.asarray(values, dtype=dtype, device=model.device)


def slabs(array: Array, part: slice, axis: int = 0) -> list[slice]:
    """Cut a stretch of one axis into even slabs that suit the cache; a GPU wants it whole."""
    length = part.stop - part.start
    count = round(array.size / array.shape[axis] * length / SLAB_VALUES) if on_host(array) else 1
    step = -(-length // max(count, 1))
    return [slice(at, min(at + step, part.stop)) for at in range(part.start, part.stop, step)]


def by_slabs(function: Callable[..., Array], *planes: Array) -> Array:
    """A pointwise function of (..., row, column) arrays, whose steps then stay in the cache."""
    first, *others = slabs(planes[0], slice(0, planes[0].shape[-2]), -2)
    if not others:
        return function(*planes)
    start = function(*(x[..., first, :] for x in planes))
    out = np.empty((*start.shape[:-2], *planes[0].shape[-2:]), start.dtype)
    out[..., first, :] = start

    def fill(rows: slice) -> None:
        out[..., rows, :] = function(*(x[..., rows, :] for x in planes))

    threads.parallel_map(fill, others)
    return out


def clipped(array: Array, least: Array | float | None, most: float | None = None) -> Array:
    if on_host(array) and isinstance(least, float | int | None) and isinstance(most, float | None):
        # With both bounds NumPy takes its vectorised path.
        return array.clip(-np.inf if least is None else least, np.inf if most is None else most)
    return namespace(array).clip(array, least, most)


def raised(positive: Array, exponent: Any) -> Array:
    """NumPy vectorises its own power, and its arcsinh, only for AVX-512."""
    xp = namespace(positive)
    return xp.exp(xp.log(positive) * exponent)


def arcsinh(values: np.ndarray) -> np.ndarray:
    """For the moderate values that networks are given."""
    size = abs(values)
    return np.copysign(np.log(size + np.sqrt(size * size + 1)), values)


def at_least(scratch: Array, floor: float) -> Array:
    """The maximum, in place where that is allowed."""
    if on_host(scratch):
        # A row of floors takes NumPy's vectorised path; a scalar does not.
        return np.maximum(scratch, np.full(scratch.shape[-1], floor, scratch.dtype), out=scratch)
    return clipped(scratch, floor)


def divided_into(scratch: Array, numerator: Array) -> Array:
    """The numerator over the scratch, in its place where that is allowed."""
    return np.divide(numerator, scratch, out=scratch) if on_host(scratch) else numerator / scratch


def dot(a: Array, b: Array) -> float:
    """The inner product. BLAS is avoided: its threads spin on and slow down ours."""
    if on_host(a):
        axes = list(range(a.ndim))
        return float(np.einsum(a, axes, b, axes, axes[:-1]).sum(dtype=float))
    return float(namespace(a).sum(a * b))


def dots(a: Array, b: Array) -> Array:
    """The inner product of each channel of (channel, *space) arrays, shaped to scale them."""
    axes = list(range(a.ndim))
    terms = np.einsum(a, axes, b, axes, axes[:-1])[..., None] if on_host(a) else a * b
    return namespace(a).sum(terms, axis=tuple(axes[1:]), keepdims=True)
