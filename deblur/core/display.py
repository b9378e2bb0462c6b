"""From stored values to what a screen shows. Nothing here touches what is written to a file."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from deblur.core import dtypes

if TYPE_CHECKING:
    from deblur.core.picture import Picture, Size

WHITE_QUANTILE = 0.999
SAMPLED_VALUES = 500_000
SCREEN_GAMMA = 2.2
BACKDROP = 128  # shows where a picture is transparent


def plane(picture: Picture) -> np.ndarray:
    """What to show: the colours of a picture, or a stack's maximum projection. Missing is NaN."""
    pixels, missing = picture.colours, picture.missing()
    if missing is not None:
        pixels = np.where(missing, np.float32("nan"), pixels)
    if stacked := tuple(i for i, axis in enumerate(picture.letters) if axis not in "YXS"):
        pixels = np.fmax.reduce(pixels, stacked)
    pixels = np.atleast_2d(pixels)
    if picture.mode == "cmyk":
        white = np.float32(dtypes.full_scale(picture.pixels))
        return (white - pixels[..., :3]) * (1 - pixels[..., 3:4] / white)
    is_colour = pixels.ndim == 3 and pixels.shape[-1] >= 3
    return pixels[..., :3] if is_colour else np.atleast_3d(pixels)[..., 0]


def fitted(size: Size, longest: int) -> Size:
    """The size reduced, if need be, to `longest` pixels on its longer side."""
    factor = min(longest / max(size), 1)
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)


def resized(values: np.ndarray, size: Size) -> np.ndarray:
    """Each new pixel is the mean of those that it covers."""
    if values.shape[1::-1] == size:
        return values
    if values.dtype not in (np.uint8, np.uint16):
        values = values.astype(dtypes.float_type(values), copy=False)
    # By channel, since a result holds its channels apart and would otherwise be copied.
    channels = np.moveaxis(np.atleast_3d(values), -1, 0)
    if values.flags.c_contiguous and len(channels) <= 4:
        smaller = cv2.resize(values, size, interpolation=cv2.INTER_AREA)
    else:
        smaller = np.dstack([cv2.resize(x, size, interpolation=cv2.INTER_AREA) for x in channels])
    return smaller.reshape(*size[::-1], *values.shape[2:])


def _sample(values: np.ndarray, missing: np.ndarray | None = None) -> np.ndarray:
    """Evenly spread values, without those that are missing."""
    spread = np.arange(0, values.size, (values.size // SAMPLED_VALUES) | 1)
    places = np.unravel_index(spread, values.shape)
    sample = values[places].astype(float)
    is_known = np.isfinite(sample) if missing is None else np.isfinite(sample) & ~missing[places]
    return sample[is_known] if is_known.any() else np.zeros(1)


def value_range(picture: Picture) -> tuple[float, float]:
    """Roughly the least and the greatest value."""
    sample = _sample(picture.colours, picture.missing())
    return float(sample.min()), float(sample.max())


@dataclass(frozen=True)
class Stretch:
    """The values that are shown as black and as white. A `gamma` above 1 lifts the shadows."""

    black: float = 0
    white: float = 255
    gamma: float = 1

    @classmethod
    def of(cls, picture: Picture) -> Stretch:
        """A photograph is shown as it is; a measurement fills the screen's range."""
        full_scale = dtypes.full_scale(picture.pixels)
        if picture.dtype in (np.uint8, np.bool_) or picture.mode == "cmyk":
            return cls(0, full_scale)
        is_colour, (least, greatest) = picture.mode == "rgb", value_range(picture)
        gamma = SCREEN_GAMMA if is_colour and picture.linear else 1
        # Of a stack's projection, since most of a volume is background.
        bright = float(np.quantile(_sample(plane(picture)), WHITE_QUANTILE))
        white = picture.white or full_scale
        if is_colour and white / 4 < bright < 1.1 * white:
            return cls(0, white, gamma)
        tops = (bright, greatest, least + (abs(least) or 1))
        return cls(least, next(top for top in tops if top > least), gamma)

    def applied(self, values: np.ndarray) -> np.ndarray:
        """As bytes, with NaN black."""
        if values.dtype == np.uint8 and self == Stretch():
            return values
        with np.errstate(over="ignore", invalid="ignore"):
            shares = (values.astype(float) - self.black) / (self.white - self.black or 1)
        shares = np.nan_to_num(shares).clip(0, 1) ** (1 / self.gamma)
        return np.rint(shares * 255).astype(np.uint8)


def rendered(picture: Picture, stretch: Stretch, size: Size) -> Image.Image:
    """The picture the right way up, with its colour profile if that still applies."""
    shown = stretch.applied(resized(plane(picture), size))
    if picture.alpha:
        alpha = picture.pixels[..., -1].reshape(-1, *picture.plane_size[::-1]).max(0)
        opacity = resized(alpha / np.float32(dtypes.full_scale(alpha)), size).clip(0, 1)
        opacity = opacity[..., None] if shown.ndim == 3 else opacity
        weight = 1 if picture.alpha == "premultiplied" else opacity
        shown = dtypes.from_float(shown * weight + BACKDROP * (1 - opacity), np.uint8)
    image = Image.fromarray(shown[::-1] if picture.bottom_up else shown)
    if picture.icc and picture.mode != "cmyk" and not picture.linear:
        image.info["icc_profile"] = picture.icc
    return image


def rendered_psf(psf: np.ndarray | list[np.ndarray], bottom_up: bool = False) -> Image.Image:
    """At its own size, with a white peak. Of several, the first; of a volume, the projection."""
    planes = np.atleast_2d(psf[0] if isinstance(psf, list) else psf)
    projection = planes.max(tuple(range(planes.ndim - 2)))
    shown = Stretch(0, float(projection.max())).applied(projection)
    return Image.fromarray(shown[::-1] if bottom_up else shown)


def png(image: Image.Image, effort: int = 1) -> bytes:
    """`effort` is zlib's level, from 0 to 9."""
    image.save(file := io.BytesIO(), "PNG", compress_level=effort)
    return file.getvalue()
