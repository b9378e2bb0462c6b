"""Small JPEGs of a picture, to replace those that its file embedded."""

import io

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from deblur.core import dtypes, tone
from deblur.core.picture import Picture

USUAL_SIDE, LEAST_SIDE = 160, 8
QUALITIES = (85, 60, 35)  # tried in turn until the preview fits its place
OVERSAMPLING = 4  # pixels a side that are averaged into one of the preview's


def longest_side(jpeg: bytes) -> int:
    try:
        return int(max(JpegImageFile(io.BytesIO(jpeg)).size))
    except SyntaxError, OSError, Image.DecompressionBombError:
        return USUAL_SIDE


def _shown(picture: Picture, side: int) -> Image.Image:
    """The first plane in 8 bits, with at most `side` pixels a side."""
    step = max(max(picture.plane_size) // (side * OVERSAMPLING), 1)
    parts = {"Y": slice(None, None, step), "X": slice(None, None, step), "S": slice(None)}
    plane = np.atleast_2d(picture.colours)[tuple(parts.get(axis, 0) for axis in picture.letters)]
    samples = {"grey": 1, "rgb": 3, "cmyk": 4}[picture.mode]
    plane = np.atleast_3d(plane)[..., :samples]
    if plane.dtype != np.uint8:
        white = picture.white or dtypes.full_scale(plane)
        values = np.nan_to_num(plane.astype(np.float32), posinf=0).clip(0)
        values /= values.max() if values.max() > 2 * white else white
        values = tone.SRGB.to_stored(values) if picture.linear else values
        plane = dtypes.from_float(values * 255, np.uint8)
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[samples]
    image = Image.frombytes(mode, (plane.shape[1], plane.shape[0]), plane.tobytes()).convert("RGB")
    image.thumbnail((side, side), Image.Resampling.LANCZOS, reducing_gap=None)
    return image


def jpeg(picture: Picture, side: int, most_bytes: float = np.inf) -> bytes:
    """As large as `side` and `most_bytes` allow; empty if nothing fits."""
    while True:
        image = _shown(picture, side)
        for quality in QUALITIES:
            image.save(file := io.BytesIO(), "JPEG", quality=quality)
            if file.tell() <= most_bytes:
                return file.getvalue()
        if (side := max(image.size) // 2) < LEAST_SIDE:
            return b""
