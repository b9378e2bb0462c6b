"""Deciding which axes of an array are space, channels and independent planes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from array_api_compat import is_array_api_obj

from deblur.core import arrays, checks
from deblur.core.arrays import Array
from deblur.core.errors import DeblurError
from deblur.psf.measured import checked

MOST_COLOURS = 4


def as_image(image: Any) -> Array:
    """Return the array itself, or say why it cannot be an image."""
    if isinstance(image, np.ma.MaskedArray):
        raise DeblurError("The image is a masked array; pass its data, and its mask as missing=.")
    if isinstance(image, np.ndarray | np.generic) or not is_array_api_obj(image):
        image = np.asarray(image)
        image = image.astype(image.dtype.newbyteorder("="), copy=False)
    if not arrays.namespace(image).isdtype(image.dtype, ("bool", "integral", "real floating")):
        raise DeblurError(f"The image holds {image.dtype} values; give an array of real numbers.")
    if not image.ndim or 0 in image.shape:
        raise DeblurError(f"The image is empty (shape {image.shape}); give one with pixels.")
    return image


def as_psfs(psf: Any) -> list[np.ndarray]:
    """One PSF, or a list of arrays with one for each channel."""
    several = isinstance(psf, list | tuple) and psf and all(getattr(p, "ndim", 0) > 1 for p in psf)
    psfs = [checked(p) for p in (psf if several else [psf])]
    if len({p.ndim for p in psfs}) > 1:
        raise DeblurError("The PSFs differ in their number of axes; make all 2-D or all 3-D.")
    return psfs


@dataclass(frozen=True)
class Layout:
    """Views an image as (*planes, channel, *space), and back."""

    channel_axis: int | None
    space: int

    @classmethod
    def of(cls, image: Array, space: int, channel_axis: int | str | None = "auto") -> Layout:
        if channel_axis == "auto":
            is_colour = image.ndim > max(space, 2) and image.shape[-1] <= MOST_COLOURS
            channel_axis = -1 if is_colour else None
        if channel_axis is not None:
            channel_axis = checks.whole("channel axis", channel_axis, -image.ndim, image.ndim - 1)
        axes = image.ndim - (channel_axis is not None)
        if space > axes:
            raise DeblurError(
                f"The PSF has {space} axes but the image has {axes}; use a {axes}-D PSF."
            )
        return cls(channel_axis, space)

    def arranged(self, image: Array) -> Array:
        xp = arrays.namespace(image)
        if self.channel_axis is None:
            return xp.expand_dims(image, axis=-self.space - 1)
        return xp.moveaxis(image, self.channel_axis, -self.space - 1)

    def restored(self, arranged: Array) -> Array:
        xp = arrays.namespace(arranged)
        if self.channel_axis is None:
            return xp.squeeze(arranged, axis=-self.space - 1)
        return xp.moveaxis(arranged, -self.space - 1, self.channel_axis)

    def groups(self, channels: int, jointly: bool) -> list[slice]:
        """The channels that are restored together: the colours of a picture, if `jointly`."""
        joint = 3 if jointly and channels in (3, 4) and self.space == 2 else 1
        return [slice(0, joint), *(slice(i, i + 1) for i in range(joint, channels))]


def arranged_mask(missing: Any, image: Array, layout: Layout) -> Array | None:
    """The caller's mask, with or without a channel axis, in the image's layout."""
    if missing is None:
        return None
    if arrays.is_lazy(image):
        raise DeblurError("A Dask array takes no mask; put NaN in its missing pixels.")
    xp = arrays.namespace(image)
    mask = xp.asarray(missing, dtype=xp.bool)
    if mask.ndim == image.ndim - 1 and layout.channel_axis is not None:
        mask = xp.expand_dims(mask, axis=layout.channel_axis)
    try:
        return layout.arranged(xp.broadcast_to(mask, image.shape))
    except ValueError:
        raise DeblurError(
            f"The mask has shape {mask.shape} but the image {image.shape}; make them match."
        ) from None
