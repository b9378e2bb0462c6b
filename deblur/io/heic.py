"""HEIC. The decoder turns the picture upright itself."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif

from deblur.core import limits
from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.io import orientation, pillow, renewal
from deblur.io.heif import items
from deblur.io.heif.boxes import Box
from deblur.io.metadata import icc, xmp

QUALITY, LOSSLESS = 90, -1
BT601_MATRIX = 6
HDR_KEYS = ("content_light_level", "mastering_display_colour_volume", "ambient_viewing_environment")
CLIP_BOX = b"mpvd"
DEPTH_ROLES = (b"urn:mpeg:hevc:2015:auxid:2", b"depth")


@dataclass(frozen=True)
class Carried:
    """What only another HEIC can take over."""

    source: items.Container
    options: dict[str, Any]

    @property
    def maps(self) -> list[int]:
        auxiliary = self.source.referring(b"auxl", self.source.primary)
        return [n for n in auxiliary if self.source.items[n].role not in items.ALPHA_TYPES]

    @property
    def clips(self) -> list[Box]:
        return [box for box in self.source.appended if box.kind == CLIP_BOX]

    def name(self, number: int) -> str:
        role = self.source.items[number].role
        if b"gainmap" in role:
            return "gain map"
        return "depth map" if role.endswith(DEPTH_ROLES) else "mattes or other maps"

    def names(self) -> list[str]:
        return [*dict.fromkeys(map(self.name, self.maps)), *["motion clip"] * bool(self.clips)]


def _lost(source: items.Container) -> list[str]:
    """What describes the old picture in ways that cannot be tied to a new one."""
    kinds = {item.kind for item in source.items.values()}
    names = ["ISO 21496-1 gain map"] * (b"tmap" in kinds) + ["maker's data"] * (b"uri " in kinds)
    return names + ["appended data"] * any(box.kind != CLIP_BOX for box in source.appended)


def read(path: Path) -> Picture:
    data = path.read_bytes()
    file = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    limits.check_pixels(file.size)
    if len(file) > 1:
        raise DeblurError(
            f"The HEIC file holds {len(file)} pictures; export the one that you want."
        )
    options = {key: file.info[key] for key in ("thumbnails", *HDR_KEYS) if key in file.info}
    if file.info.get("chroma") == 444:  # no camera writes that: the file was made to lose nothing
        options["quality"] = LOSSLESS
    described = pillow.metadata(file.info)
    if coding := file.info.get("nclx_profile"):
        options["matrix_coefficients"] = coding["matrix_coefficients"]
        described["cicp"] = icc.declared(
            coding["color_primaries"], coding["transfer_characteristics"]
        )
    if file.premultiplied_alpha:
        described["alpha"] = "premultiplied"
    carried = Carried(items.parsed(data), options)
    extras = {"carried": carried, "own": carried.names(), "lost": _lost(carried.source)}
    pixels = np.array(file)
    if pixels.dtype == np.uint16 and file.has_alpha:  # the decoder's shift leaves opaque short
        pixels[..., -1] |= pixels[..., -1] >> file.info["bit_depth"]
    return orientation.without_tag(Picture.of(pixels, **described, extras=extras))


def _encoded(picture: Picture, **options: Any) -> bytes:
    mode = "L" if picture.mode == "grey" else "RGB"
    mode += {None: "", "straight": "A", "premultiplied": "a"}[picture.alpha]
    mode += ";16" if picture.dtype == np.uint16 else ""
    primaries, transfer = picture.cicp or icc.SRGB
    coding = {
        "color_primaries": primaries,
        "transfer_characteristics": transfer,
        "matrix_coefficients": BT601_MATRIX,
        "full_range_flag": 1,
    }
    options = {"quality": QUALITY, "chroma": 444} | coding | pillow.save_options(picture) | options
    file = io.BytesIO()
    pillow_heif.encode(mode, picture.plane_size, picture.pixels.tobytes(), file, **options)
    return file.getvalue()


def _decoded_map(source: items.Container, number: int) -> np.ndarray:
    """Through a file that holds the map alone, which suits maps of every kind and depth."""
    alone = replace(source, items={0: items.Item(b"")}, appended=[])
    alone.primary = alone.adopt(source, number)
    del alone.items[0]
    item = alone.items[alone.primary]
    item.flags = 0
    item.properties = {box: need for box, need in item.properties.items() if box.kind != b"auxC"}
    return np.array(pillow_heif.open_heif(io.BytesIO(items.packed(alone)), False))


def _add_map(
    target: items.Container, source: items.Container, number: int, picture: Picture
) -> bool:
    """Copy a map with its metadata, cropped and blurred as the picture was, if that is possible."""
    if renewal.conceals(picture):
        try:
            pixels = renewal.map_for(picture, _decoded_map(source, number))
        except ValueError, EOFError, SyntaxError, RuntimeError:
            return False
        if pixels is None:
            return False
        made = items.parsed(_encoded(Picture.of(pixels), save_nclx_profile=False))
        new = target.adopt(made, made.primary)
        roles = {
            b: need for b, need in source.items[number].properties.items() if b.kind == b"auxC"
        }
        target.items[new].properties = roles | target.items[new].properties
        target.items[new].flags = items.HIDDEN
    else:
        new = target.adopt(source, number)
    target.items[new].references[b"auxl"] = [target.primary]
    for metadata in source.referring(b"cdsc", number):
        if source.items[metadata].kind == b"mime":
            target.add(replace(source.items[metadata], references={b"cdsc": [new]}))
    return True


def write(path: Path, picture: Picture) -> list[str]:
    notes = ["HEIC keeps only the top 10 bits"] * (picture.dtype != np.uint8)
    carried: Carried | None = picture.extras.get("carried")
    if carried is None:
        path.write_bytes(_encoded(picture))
        return notes

    clips = [] if renewal.conceals(picture) else carried.clips
    dropped = ["motion clip"] * (clips != carried.clips)
    if picture.xmp and not clips:
        picture = replace(picture, xmp=xmp.without_attachments(picture.xmp))
    largest = max(picture.plane_size) - 1  # the encoder skips a thumbnail that is no smaller
    sides = [min(side, largest) for side in carried.options.get("thumbnails", [])]
    data = _encoded(picture, **carried.options | {"thumbnails": sides})
    if carried.maps or clips:
        target = replace(items.parsed(data), appended=clips)
        for number in carried.maps:
            if not _add_map(target, carried.source, number, picture):
                dropped.append(carried.name(number))
        data = items.packed(target)
    path.write_bytes(data)
    notes += ["copied the motion clip without restoring"] * bool(clips)
    return notes + renewal.left_out(dropped, renewal.CONCEALED)
