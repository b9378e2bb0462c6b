"""Reading a TIFF file. Each of its images is read by its own tags."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import tifffile

from deblur.core import limits
from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.io import orientation
from deblur.io.metadata import exif
from deblur.io.tiff import geotiff, imagej, integrity, ome, optics, samples, structure, tags
from deblur.io.tiff.records import Layout, storage_of
from deblur.io.tiff.structure import Image

if TYPE_CHECKING:
    from ome_types.model import Pixels

X_RESOLUTION, SOFTWARE = 282, 305
CENTIMETRE = 3
PER_INCH = {2: 1.0, CENTIMETRE: 2.54}
MICROSCOPIC = 2000  # pixels per centimetre, beyond what scanners and cameras declare


def _declared_white(picture: Picture, page: tifffile.TiffPage, bits: int | None) -> int | None:
    if picture.dtype != np.uint16 or picture.alpha or page.photometric not in (1, 2):
        return None
    largest = int(np.max(page.tags.valueof(tags.MAX_SAMPLE, 0)))
    is_depth = largest & (largest + 1) == 0  # and not just the brightest value
    bits = bits or (largest.bit_length() if largest and is_depth else page.bitspersample)
    return 2**bits - 1 if 8 <= bits < 16 and picture.pixels.max() < 2**bits else None


def _voxel_size(page: tifffile.TiffPage, described: dict[str, Any] | None) -> dict[str, float]:
    if sizes := imagej.voxel_size(described or {}, page.resolution):
        return sizes
    if page.resolutionunit == CENTIMETRE and min(page.resolution) > MICROSCOPIC:
        return {"X": 1e4 / page.resolution[0], "Y": 1e4 / page.resolution[1]}
    return {}


def _shaped(page: tifffile.TiffPage) -> dict[str, Any]:
    """tifffile's description, which its early versions did not write in JSON."""
    text = page.shaped_description or ""
    return json.loads(text) if text.startswith("{") else {"shape": None}


def _mask(image: Image, picture: Picture) -> np.ndarray | None:
    if image.mask is None:
        return picture.mask
    integrity.check_data(image.mask.source)
    hidden = np.asarray(image.mask.page.asarray() == 0)
    return hidden if picture.mask is None else hidden | picture.mask


def _array(image: Image) -> tuple[np.ndarray, str]:
    """The stored values and their axes."""
    values = image.source.asarray()
    axes = "".join(axis if axis in "TZCYXS" else "Q" for axis in image.source.axes)
    if not {"Y", "X"} <= set(axes):  # a single row, or a description with other letters
        values = values.reshape(-1, *image.page.shape)
        return (values, "Q" + image.page.axes) if len(values) > 1 else (values[0], image.page.axes)
    is_one_sample = axes.endswith("YXQ") and values.shape[-1] == 1
    return values, axes[:-1] + "S" if is_one_sample else axes


def _picture(image: Image, ome_pixels: Pixels | None = None) -> Picture:
    page, source, file = image.page, image.source, image.page.parent
    mode, copied = samples.mode_of(page), tags.of_page(page)
    if image.thumbnail is not None:
        inherited = tags.of_page(image.thumbnail).items()
        copied = {code: field for code, field in inherited if code in exif.TAGS} | copied
    no_data = geotiff.no_data(copied, np.dtype(source.dtype))
    if no_data is not None:
        page.nodata = no_data  # for the tiles that a sparse file leaves out
    integrity.check_data(source)
    stored = Picture(*_array(image), mode, no_data=no_data)
    picture, storage = samples.decoded(stored, page, keeps_indices=file.is_imagej)

    kind = getattr(source, "kind", None)
    has_resolution = X_RESOLUTION in page.tags
    shaped = _shaped(page) if kind == "shaped" else None
    storage = replace(
        storage,
        compression=tifffile.COMPRESSION(page.compression).name,
        tile=(page.tilelength, page.tilewidth) if page.is_tiled else None,
        resolution=(page.resolution, page.resolutionunit) if has_resolution else None,
        tags=copied,
        imagej=file.imagej_metadata if kind in ("imagej", "ome") else None,
        shaped=shaped,
        reductions=tuple(image.reductions),
    )
    per_inch = PER_INCH.get(page.resolutionunit) if has_resolution else None
    packet = page.tags.valueof(tags.XMP)
    packet = packet.encode() if isinstance(packet, str) else packet and bytes(packet)
    voxel_size = ome.voxel_size(ome_pixels) if ome_pixels else {}
    is_microscopy = kind in ("ome", "imagej", "lsm", "stk") and picture.mode == "grey"
    return replace(
        picture,
        icc=page.iccprofile,
        exif=exif.from_tags(copied, file.byteorder),
        xmp=packet or None,
        dpi=(page.resolution[0] * per_inch, page.resolution[1] * per_inch) if per_inch else None,
        voxel_size=voxel_size or _voxel_size(page, storage.imagej or shaped),
        orientation=orientation.declared(copied, packet),
        mask=_mask(image, picture),
        linear=is_microscopy or (kind == "ome" and picture.dtype != np.uint8),
        white=_declared_white(picture, page, ome_pixels.significant_bits if ome_pixels else None),
        acquisition=optics.of_imagej(storage.imagej or {}),
        extras={"storage": storage},
    )


def _stacked(pictures: list[Picture], axis: str) -> Picture | None:
    """The images along a new first axis, if they are alike enough."""

    def traits(one: Picture) -> tuple[Any, ...]:
        layout = one.shape, one.dtype, one.axes, one.mode, one.alpha, one.orientation
        return *layout, str(one.no_data), one.white, str(one.voxel_size)

    first = pictures[0]
    if len(pictures) < 2 or len(set(map(traits, pictures))) > 1:
        return None
    mask = None
    if any(one.mask is not None for one in pictures):
        shape = first.shape[: first.letters.index("X") + 1]
        mask = np.stack(
            [np.broadcast_to(False if p.mask is None else p.mask, shape) for p in pictures]
        )
    pixels = np.stack([one.pixels for one in pictures])
    return replace(first, pixels=pixels, axes=axis + first.letters, mask=mask)


def _own(picture: Picture, layout: Layout) -> list[str]:
    storage = storage_of(picture)
    named = {
        "TIFF tags": set(storage.tags)
        - (exif.TAGS if picture.exif else {SOFTWARE, exif.ORIENTATION}),
        "ImageJ metadata": storage.imagej,
        "OME metadata": layout.ome,
        "pyramid or thumbnail": storage.reductions,
    }
    return [words for words, present in named.items() if present]


def read(path: Path) -> Picture:
    with ome.opened(path)[0] as file:
        integrity.check_file(file)
        images, lost = structure.images(file)
        limits.check_pixels((sum(image.pixel_count for image in images), 1))
        model = ome.parsed(file.ome_metadata or "") if file.series[0].kind == "ome" else None
        if model and len(ome.stored_images(model)) > len(images):
            raise DeblurError(integrity.INCOMPLETE_SET)
        if model and len(ome.stored_images(model)) == len(images):
            listed = zip(images, ome.stored_images(model), strict=True)
            pictures = [
                replace(
                    _picture(image, described.pixels), acquisition=optics.of_ome(model, described)
                )
                for image, described in listed
            ]
        else:
            model, pictures = None, [_picture(image) for image in images]
        lost += ["invalid or incomplete OME metadata"] * (file.is_ome and not model)
        lost += ["Photoshop layers"] * any(tags.LAYERS in image.page.tags for image in images)
        layout = Layout(file.byteorder, file.is_bigtiff, model)

    picture = _stacked(pictures, "P" if model else "Q")
    if picture is None:
        picture = replace(pictures[0], others=tuple(pictures[1:]))
    else:
        described = (replace(one, pixels=np.empty(0), mask=None) for one in pictures)
        layout = replace(layout, stacked=tuple(described))
    extras = {"layout": layout, "own": _own(picture, layout), "lost": lost}
    return replace(picture, extras=picture.extras | extras)


def read_page(path: Path, index: int) -> Picture:
    with tifffile.TiffFile(path) as file:
        try:
            page = file.pages[index if index >= 0 else len(file.pages)].aspage()
        except IndexError:
            raise DeblurError(
                f"The file has only {len(file.pages)} page(s); ask for one of those."
            ) from None
        limits.check_pixels((Image(page).pixel_count, 1))
        return _picture(Image(page))
