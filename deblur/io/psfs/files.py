"""Reading and writing a PSF in the format that its name asks for."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deblur.core import dtypes, limits
from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.io import access, atomic, formats, stores
from deblur.io.psfs import mat, npz, stored_blur, text
from deblur.psf import microscope, spec
from deblur.psf.field import Blur


@dataclass(frozen=True)
class ArrayFormat:
    """A format that holds PSFs, and no pictures."""

    name: str
    read: Callable[[Path], np.ndarray]
    encode: Callable[[np.ndarray], bytes]


TABBED_TEXT = ArrayFormat("text", text.read, partial(text.encode, delimiter="\t"))
ARRAY_FORMATS = {
    ".mat": ArrayFormat("MAT", mat.read, mat.encode),
    ".npz": ArrayFormat("NPZ", npz.read, npz.encode),
    ".csv": ArrayFormat("CSV", text.read, partial(text.encode, delimiter=",")),
    ".tsv": TABBED_TEXT,
    ".txt": TABBED_TEXT,
    ".dat": TABBED_TEXT,
}
PSF_ONLY_SUFFIXES = tuple(ARRAY_FORMATS)


def _read_array(path: Path, source: ArrayFormat) -> Picture:
    try:
        path.open("rb").close()
    except OSError as error:
        raise DeblurError(
            f"The file cannot be opened ({error.strerror}); check its permissions."
        ) from None
    try:
        return Picture(np.ascontiguousarray(source.read(path), float))
    except DeblurError, MemoryError:
        raise
    except Exception as error:  # each library has its own ways to say "damaged"
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise DeblurError(f"The {source.name} file is damaged ({cause}); save it again.") from error


def _read_picture(path: Path) -> Picture:
    """Colour is averaged, and declared channels come first."""
    picture = access.read(path)
    limits.check_pixels(picture.shape)
    values, axes = np.array(picture.pixels, float), picture.axes or ""
    if "S" in axes and picture.format == "FITS":  # three planes of a PSF are depth, not colour
        values = np.moveaxis(values, -1, 0)
    elif "S" in axes:
        if picture.alpha:
            values = values[..., :-1] * values[..., -1:]
        values = values.mean(-1)
    if "C" in axes:
        values = np.moveaxis(values, axes.index("C"), 0)
    if picture.format == "OME-Zarr":  # which keeps axes of one
        values, axes = values.squeeze(), axes if "C" in axes and len(values) > 1 else ""
    scales: dict[str, Any] = {"voxel_size": picture.voxel_size, "sky_scale": picture.sky_scale}
    return Picture(values, "C" if "C" in axes else None, **scales)


def _from_spec(text: str, voxel: Any) -> Picture:
    voxel = spec.arguments_of(text)[1].get("voxel", voxel)
    if voxel is None:
        return Picture(spec.parse(text))
    return Picture(spec.parse(text, voxel=voxel), voxel_size=microscope.voxel_size(voxel))


def read_psf(source: str | os.PathLike[str], voxel: Any = None) -> Picture:
    """The values of a PSF, not yet normalised, from a spec such as ``disk:5`` or from a file.

    `voxel` is the voxel size for a microscope's spec that gives none.
    """
    name, path = os.fspath(source), Path(source)
    # Path.is_file raises on a long spec.
    if not (os.path.isfile(path) or stores.is_store(path)):  # noqa: PTH113
        has_file_suffix = path.suffix[1:2].isalpha() and "," not in path.suffix
        if spec.is_spec(name) or not has_file_suffix:
            return _from_spec(name, voxel)
        raise DeblurError(f"The PSF file {name} does not exist; check its path.")
    if blur := stored_blur.read_blur(path):
        return Picture(np.asarray(blur, float))
    array_format = ARRAY_FORMATS.get(path.suffix.lower())
    try:
        return _read_array(path, array_format) if array_format else _read_picture(path)
    except DeblurError as error:
        raise DeblurError(f"{name}: {error}") from error


def read_psfs(sources: list[str], voxel: Any = None) -> list[Picture]:
    """One PSF for each source, or for each channel of a file that declares channels."""
    psfs = []
    for picture in (read_psf(source, voxel) for source in sources):
        channels = picture.pixels if picture.axes else [picture.pixels]
        psfs += [replace(picture, pixels=values, axes=None) for values in channels]
    return psfs


def holds_whole_blur(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def check_psf_name(path: Path) -> None:
    if path.suffix.lower() in ARRAY_FORMATS:
        return
    try:
        formats.for_writing(path)
    except DeblurError:
        raise DeblurError(
            f"{path.name} is not a format that deblur writes; use "
            f"{', '.join(PSF_ONLY_SUFFIXES)}, {formats.WRITABLE}."
        ) from None


def _as_picture(psf: np.ndarray, target: formats.Format, voxel_size: dict[str, float]) -> Picture:
    if target.bits:
        depth = max(target.bits)
        psf = dtypes.from_float(psf * ((2**depth - 1) / psf.max()), f"uint{depth}")
    picture = Picture(np.atleast_2d(psf), "YX".rjust(psf.ndim, "Z"))
    if target.name == "FITS":  # no conversion, so rows keep their order, as `read_psf` expects
        return replace(picture, format=target.name, voxel_size=voxel_size)
    if target.name == "OME-Zarr":
        return replace(picture, voxel_size=voxel_size)
    if target.name == "TIFF" and {"X", "Y"} <= set(voxel_size):
        # ImageJ's calibrated files hold no doubles.
        return replace(picture, pixels=picture.pixels.astype(np.float32), voxel_size=voxel_size)
    return picture


def write_psf(
    path: Path,
    psf: np.ndarray | Blur,
    voxel_size: dict[str, float] | None = None,
    permissions: int | None = None,
    group: int | None = None,
    sky_scale: dict[str, float] | None = None,
) -> None:
    """Write the exact values or, in a format that has no floats, a picture with a white peak.

    `permissions` and `group` are those of the file that the PSF came from, if any.
    """
    check_psf_name(path)
    if array_format := ARRAY_FORMATS.get(path.suffix.lower()):
        if isinstance(psf, Blur) and holds_whole_blur(path):
            data = stored_blur.encode(psf)
        else:
            data = array_format.encode(np.asarray(psf))
        with atomic.replacing(path, permissions, group) as partial_file:
            partial_file.write_bytes(data)
    else:
        picture = _as_picture(np.asarray(psf), formats.for_writing(path), voxel_size or {})
        picture = replace(picture, permissions=permissions, group=group, sky_scale=sky_scale or {})
        access.write(path, picture)
