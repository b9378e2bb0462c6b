"""The keywords that every method takes."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import numpy as np

from deblur.core import checks, devices, memory
from deblur.core.arrays import Array
from deblur.core.devices import Device
from deblur.core.errors import DeblurError
from deblur.core.tone import IDENTITY, SRGB, ToneCurve


class Options(TypedDict, total=False):
    """docs/api.md describes them."""

    channel_axis: int | str | None
    rgb: bool
    missing: Any
    linear: bool | None
    dtype: Any
    device: Device | None
    voxel: float | Sequence[float] | None
    clean_psf: bool
    memory: int | str | None
    progress: Callable[[float], None] | None


def check_options(options: Options) -> None:
    if unknown := set(options) - set(Options.__annotations__):
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    if isinstance(name := options.get("dtype"), str):
        try:
            np.dtype(name)
        except TypeError:
            raise DeblurError(f"There is no dtype {name!r}; use one such as float32.") from None
    if device := options.get("device"):
        devices.device_namespace(device)


def result_dtype(image: Array, options: Options) -> Any:
    dtype = image.dtype if options.get("dtype") is None else options["dtype"]
    return np.dtype(dtype) if isinstance(dtype, str | type) else dtype


def memory_budget(options: Options) -> int:
    return checks.byte_count(options.get("memory") or memory.default_budget())


def stated_curve(options: Options) -> ToneCurve:
    return SRGB if options.get("linear") else IDENTITY
