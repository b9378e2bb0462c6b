"""`deblur.read` and `deblur.write`."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from deblur.core import arrays, limits
from deblur.core.errors import DeblurError
from deblur.core.picture import Edits, Picture
from deblur.io import atomic, conversion, depth, formats, orientation, renewal
from deblur.io.formats import Format
from deblur.io.metadata import icc


def _format_of(path: Path) -> Format:
    try:
        return formats.of_content(path)
    except OSError as error:
        raise DeblurError(
            f"The file cannot be opened ({error.strerror}); check its path."
        ) from None


def _completed(picture: Picture, path: Path, source: Format) -> Picture:
    """Add to a reader's picture what is the same for every format."""
    if picture.dtype.kind not in "buif" or not picture.pixels.size or not picture.ndim:
        raise DeblurError(f"The file holds {picture.dtype} of shape {picture.shape}, not an image.")
    picture, status = orientation.upright(picture), path.stat()
    cicp = picture.cicp or icc.cicp_in(picture.icc)
    profile = picture.icc or picture.extras.get("implied_icc")
    is_linear = cicp.transfer == icc.LINEAR if cicp else icc.is_linear(profile)
    picture = replace(
        picture,
        pixels=picture.pixels.astype(picture.dtype.newbyteorder("="), copy=False),
        format=source.name,
        suffix=path.suffix.lower(),
        cicp=cicp,
        linear=picture.linear or is_linear,
        others=tuple(_completed(other, path, source) for other in picture.others),
        permissions=status.st_mode & 0o777,
        group=status.st_gid,
        edits=Edits(picture.plane_size, picture.plane_size),
    )
    is_deep = picture.dtype.kind in "ui" and picture.dtype.itemsize == 2
    if is_deep and not picture.white and not arrays.is_lazy(picture.pixels):
        white = 65535 if source.lossy else depth.likely_white(picture)
        picture = replace(picture, extras=picture.extras | {"likely_white": white})
    return picture


def _read(path: Path, source: Format, reader: Callable[[Path], Picture]) -> Picture:
    try:
        picture = reader(path)
    except DeblurError, MemoryError:
        raise
    except Exception as error:  # each decoder has its own ways to say "damaged"
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise DeblurError(
            f"The {source.name} file is damaged or cut short ({cause}); copy or export it again."
        ) from error
    return _completed(picture, path, source)


def read(path: str | os.PathLike[str]) -> Picture:
    """Read an image with its exact values and all its metadata, turned upright."""
    source = _format_of(path := Path(path))
    return _read(path, source, source.module().read)


def read_page(path: str | os.PathLike[str], index: int) -> Picture:
    """One plane of a file, counted from 0. Of a TIFF, that page alone is decoded."""
    source = _format_of(path := Path(path))
    if source.name == "TIFF":
        return _read(path, source, lambda path: source.module().read_page(path, index))
    picture = read(path)
    leading = len(picture.letters) - len(picture.letters.lstrip("TZCPQ"))
    planes = picture.pixels.reshape(-1, *picture.shape[leading:])
    if not 0 <= index < len(planes):
        raise DeblurError(f"The file has only {len(planes)} page(s); ask for one of those.")
    return replace(picture, pixels=planes[index], axes=picture.axes and picture.axes[leading:])


def _picture_of(image: Any, like: Picture | None) -> Picture:
    if isinstance(image, Picture):
        return image
    pixels = image if arrays.is_lazy(image) else np.asarray(image)
    if like is None:
        return Picture(pixels)
    picture = replace(like, pixels=pixels)
    if picture.ndim != like.ndim:
        raise DeblurError(f"The array has {picture.ndim} axes but like= has {like.ndim}.")
    if like.mask is not None and picture.shape != like.shape:
        raise DeblurError("The array does not fit the mask of like=; use Picture.cropped on that.")
    return picture


def _target_for(path: Path, picture: Picture) -> Format:
    own = formats.FORMATS.get(picture.format or "")
    if own and not own.written_as and path.suffix.lower() == picture.suffix:
        return own  # a PNG that was named .jpg stays lossless
    return formats.for_writing(path)


def write(path: str | os.PathLike[str], image: Any, like: Picture | None = None) -> list[str]:
    """Write a `Picture`, or an array with the metadata of `like`, whole or not at all.

    Returns a note on anything that had to be converted or left out to suit the format.
    """
    path, picture = Path(path), _picture_of(image, like)
    if picture.dtype.kind not in "buif" or not picture.pixels.size:
        raise DeblurError("That is not an image; give real numbers, such as a result's .image.")
    target = _target_for(path, picture)
    writer = target.module().write
    if target.name == "OME-Zarr":
        picture, notes = conversion.fitted(picture, target)
        with atomic.replacing_store(path, picture.permissions, picture.group) as partial:
            writer(partial, picture)
        return notes
    if arrays.is_lazy(picture.pixels):
        limits.check_pixels(picture.shape)
        picture = replace(picture, pixels=np.asarray(picture.pixels))
    picture, notes = conversion.fitted(picture, target)
    if target.name == "TIFF" and formats.wants_ome(path, picture.format):
        picture = replace(picture, extras=picture.extras | {"as_ome": True})
    picture = renewal.renewed(orientation.as_stored(picture))
    pixels = np.ascontiguousarray(picture.pixels)
    with atomic.replacing(path, picture.permissions, picture.group) as partial:
        notes += writer(partial, replace(picture, pixels=pixels, suffix=path.suffix.lower())) or []
    return notes
