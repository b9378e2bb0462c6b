"""GeoTIFF's place on the map, and GDAL's no-data value."""

import math
from dataclasses import replace

import numpy as np

from deblur.io.metadata import ifd
from deblur.io.metadata.ifd import Directory, Field

TIE_POINTS, MAP_MATRIX, NO_DATA = 33922, 34264, 42113
PRINTED_PRECISION = 1e-5  # programs print the largest float with as few as six digits


def no_data(tags: Directory, dtype: np.dtype) -> float | None:
    """The declared value as `dtype` holds it; None if no pixel can have it."""
    try:
        text = tags[NO_DATA].data.strip(b"\0 ").replace(b",", b".")
        value = float(text)
    except KeyError, ValueError:
        return None
    if dtype.kind == "f":
        largest = float(np.finfo(dtype).max)
        if math.isclose(abs(value), largest, rel_tol=PRINTED_PRECISION):
            return math.copysign(largest, value)
        return None if largest < abs(value) < math.inf else float(dtype.type(value))
    if dtype.kind == "b" or not value.is_integer():
        return None
    whole = int(text) if text.lstrip(b"+-").isdigit() else int(value)  # exact for 64 bits
    return whole if np.iinfo(dtype).min <= whole <= np.iinfo(dtype).max else None


def updated(
    tags: Directory, origin: tuple[int, int], value: float | None, dtype: np.dtype
) -> Directory:
    """For a picture that starts at `origin`, and has that no-data value."""
    tags = dict(tags)
    if str(value) != str(no_data(tags, dtype)):  # as text, because NaN is unequal to itself
        tags.pop(NO_DATA, None)
        if value is not None:
            text = str(value).removesuffix(".0")
            tags[NO_DATA] = Field(ifd.ASCII, text.encode() + b"\0", "<")
    for code in {TIE_POINTS, MAP_MATRIX} & set(tags) if any(origin) else ():
        values = tags[code].numbers.copy()
        if code == TIE_POINTS:
            values.reshape(-1, 6)[:, :2] -= origin
        else:
            values[3::4] += values.reshape(4, 4)[:, :2] @ origin
        tags[code] = replace(tags[code], data=values.tobytes())
    return tags
