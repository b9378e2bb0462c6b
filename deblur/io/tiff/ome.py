"""OME-XML, which describes the images of one TIFF file or of a set of them."""

import math
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import tifffile

from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.io.tiff.imagej import MICROMETRES

if TYPE_CHECKING:
    from ome_types import OME
    from ome_types.model import Image, Pixels

TYPES = {"float32": "float", "float64": "double", "bool": "bit"}
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'


def parsed(xml: str) -> OME | None:
    """None for XML that breaks the schema; the pixels may be sound all the same."""
    import ome_types
    from xsdata.formats.dataclass.parsers.config import ParserConfig

    try:
        with warnings.catch_warnings(action="ignore"):  # about identifiers that it repairs
            lenient = ParserConfig(fail_on_unknown_properties=False)
            return ome_types.from_xml(
                xml.encode(), validate=False, parser_kwargs={"config": lenient}
            )
    except ValueError, SyntaxError:
        return None


def _metadata_file(file: tifffile.TiffFile, folder: Path) -> Path | None:
    """Members of a set may leave their description to another file."""
    xml = file.ome_metadata
    model = parsed(xml) if xml and "BinaryOnly" in xml else None
    path = folder / model.binary_only.metadata_file if model and model.binary_only else None
    return path if path and path.is_file() else None


def opened(path: Path) -> tuple[tifffile.TiffFile, list[Path]]:
    """The file, with its set's description wherever that lies, and the file that holds it."""
    file = tifffile.TiffFile(path, is_mmstack=False)  # Micro-Manager's OME-XML says more
    described_in = _metadata_file(file, path.parent)
    if described_in is None:
        return file, []
    file.close()
    if described_in.suffix.lower() in (".ome", ".xml"):
        return tifffile.TiffFile(path, omexml=described_in.read_text("utf-8")), [described_in]
    return tifffile.TiffFile(described_in, is_mmstack=False), [described_in]


def companions(path: Path) -> list[Path]:
    try:
        file, found = opened(path)
        with file:
            xml = file.ome_metadata
    except ImportError:
        raise
    except Exception:  # reading the file will say what is wrong with it
        return []
    if model := parsed(xml) if xml and "FileName" in xml else None:
        blocks = (block for image in model.images for block in image.pixels.tiff_data_blocks)
        names = {b.uuid.file_name for b in blocks if b.uuid and b.uuid.value != model.uuid}
        found += [path.parent / name for name in names if name]
    return sorted(set(found) - {path})


def stored_images(model: OME) -> list[Image]:
    """Those that have planes, as tifffile's series do."""
    return [image for image in model.images if image.pixels.tiff_data_blocks]


def voxel_size(pixels: Pixels) -> dict[str, float]:
    sizes = {
        "X": (pixels.physical_size_x, pixels.physical_size_x_unit),
        "Y": (pixels.physical_size_y, pixels.physical_size_y_unit),
        "Z": (pixels.physical_size_z, pixels.physical_size_z_unit),
    }
    return {
        axis: length * scale
        for axis, (length, unit) in sizes.items()
        if length and (scale := MICROMETRES.get(unit.value.replace("\u00c5", "\u00e5")))
    }


def _plane_count(pixels: Pixels, picture: Picture) -> int:
    sizes = dict(zip(picture.letters, picture.shape, strict=True))
    count = picture.pixels.size // (math.prod(picture.plane_size) * sizes.get("S", 1))
    ours = sizes.get("Z", 1), sizes.get("T", 1), sizes.get("C", 1) * sizes.get("S", 1)
    theirs = pixels.size_z, pixels.size_t, pixels.size_c
    # Further axes, such as tiles or lifetimes, are folded into the three.
    fits = count * sizes.get("S", 1) == math.prod(theirs) if "Q" in sizes else ours == theirs
    if not fits:
        raise DeblurError(
            "The array's planes are not those of the OME file; write it without like=."
        )
    return count


def _update(pixels: Pixels, picture: Picture) -> None:
    from ome_types.model import PixelType

    name = TYPES.get(picture.dtype.name, picture.dtype.name)
    if name not in {kind.value for kind in PixelType}:
        raise DeblurError(f"OME-TIFF cannot hold {name}; use float32, or write it without like=.")
    if pixels.significant_bits and pixels.type.value == name and picture.dtype.kind in "ui":
        magnitude = max(int(picture.pixels.max()), -1 - int(picture.pixels.min()))
        needed = magnitude.bit_length() + (picture.dtype.kind == "i")
        pixels.significant_bits = max(pixels.significant_bits, needed)
    elif pixels.significant_bits:
        pixels.significant_bits = 8 * np.dtype(picture.dtype).itemsize
    pixels.type = PixelType(name)
    pixels.size_x, pixels.size_y = picture.plane_size


def updated(model: OME, pictures: list[Picture], byteorder: str) -> bytes:
    """The same description, for these images, whose planes lie in order in one file."""
    from ome_types.model import TiffData

    model, first_page = model.model_copy(deep=True), 0
    if len(stored_images(model)) != len(pictures):
        raise DeblurError(
            "The array's positions are not those of the OME file; write it without like=."
        )
    for image, picture in zip(stored_images(model), pictures, strict=True):
        count = _plane_count(image.pixels, picture)
        _update(image.pixels, picture)
        image.pixels.big_endian = byteorder == ">"
        image.pixels.tiff_data_blocks = [TiffData(ifd=first_page, plane_count=count)]
        first_page += count
    model.uuid = None  # it names the input
    return (DECLARATION + model.to_xml(indent=0).strip()).encode()
