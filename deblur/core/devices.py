"""Choosing between NumPy on the CPU and CuPy on a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any, Literal

import numpy as np
from array_api_compat import array_namespace, is_cupy_array

from deblur.core import checks
from deblur.core.arrays import Array, to_host
from deblur.core.errors import DeblurError

Device = Literal["cpu", "cuda"]

_for_networks: ContextVar[Device] = ContextVar("device", default="cpu")


def device_namespace(device: Device) -> ModuleType:
    """The array library for a device name."""
    checks.literal("device", device, Device)
    if device == "cpu":
        return np
    try:
        import cupy

        return array_namespace(cupy.zeros(1))
    except ImportError:
        remedy = "CuPy is not installed; run pip install '.[cuda12]' or '.[cuda13]', or use the cpu"
    except RuntimeError:
        remedy = "CUDA finds no usable device; check the NVIDIA driver, or use the cpu"
    raise DeblurError(f"No GPU is available: {remedy}.")


def placed(array: Array, device: Device | None) -> Array:
    """Move the array to the named device; with no name it stays where it is."""
    if device is None:
        return array
    xp = device_namespace(device)
    return to_host(array) if xp is np else xp.asarray(array)


@contextmanager
def chosen(device: Device | None, image: Any) -> Iterator[None]:
    """Within this the networks run on the named device, or else where the image is."""
    token = _for_networks.set(device or ("cuda" if is_cupy_array(image) else "cpu"))
    try:
        yield
    finally:
        _for_networks.reset(token)


def for_networks() -> Device:
    return _for_networks.get()
