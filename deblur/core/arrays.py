"""Arrays on any device. Solvers use only the array API standard."""

from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace, is_cupy_array, is_dask_array
from numpy.typing import ArrayLike, NDArray

# Checked as NumPy's. At run time it may be CuPy's or Dask's, or in training a tensor.
Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
Index: TypeAlias = tuple[Any, ...]


def namespace(array: Array) -> ModuleType:
    return np if isinstance(array, np.ndarray) else array_namespace(array)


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


def clipped(array: Array, least: Array | float | None, most: float | None = None) -> Array:
    return namespace(array).clip(array, least, most)


def at_least(scratch: Array, floor: float) -> Array:
    """The maximum, in place where that is allowed."""
    if on_host(scratch):
        # A row of floors takes NumPy's vectorised path; a scalar does not.
        return np.maximum(scratch, np.full(scratch.shape[-1], floor, scratch.dtype), out=scratch)
    return clipped(scratch, floor)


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
