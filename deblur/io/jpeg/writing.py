"""Writing a JPEG file, at high quality with no chroma subsampling."""

import re
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.io import pillow, renewal
from deblur.io.jpeg import attachments, mpf, stream
from deblur.io.jpeg.attachments import Attachment, Kind
from deblur.io.jpeg.reading import EXTENDED_XMP, PHOTOSHOP, Carried
from deblur.io.metadata import exif, photoshop, previews, xmp

QUALITY = 96
EXTENSION_HEADER = len(EXTENDED_XMP) + 40  # then a digest, the whole length and this part's offset
HOLDS_PICTURES = re.compile(f"{xmp.EMBEDDED_PICTURES}|{xmp.DIRECTORY}|GImg:image".encode())
MAPS = (Kind.GAIN_MAP, Kind.DEPTH_MAP, Kind.PICTURE)
VIEWS = (Kind.CLIP, Kind.FRAME)


def _with_segments_of(old: bytes, new: bytes, picture: Picture) -> bytes:
    """A new stream of `picture`, with the metadata that says what the old one was for."""
    kept = []
    for segment in stream.header(old):
        if segment.data.startswith(exif.PREFIX):
            segment = replace(segment, data=exif.renewed(segment.data, picture))
        if segment.marker in (stream.APP1, stream.APP2):
            kept.append(bytes(segment))
    at = stream.after_applications(new)
    return new[:at] + b"".join(kept) + new[at:]


def _following(attachment: Attachment, picture: Picture) -> bytes | None:
    """The attachment as it suits the new picture, or None if it cannot."""
    old = attachment.data
    if attachment.kind is Kind.PREVIEW:
        return previews.jpeg(picture, previews.longest_side(old))
    if not renewal.conceals(picture):
        return old
    if attachment.kind not in MAPS or not old.startswith(stream.START):
        return None
    try:
        image, _ = stream.decoded(old)
    except SyntaxError, OSError, ValueError:
        return None
    pixels = renewal.map_for(picture, np.asarray(image)) if image.mode != "CMYK" else None
    if pixels is None:
        return None
    new = Picture.of(pixels)
    return _with_segments_of(old, pillow.encoded(new, "JPEG", quality=QUALITY, subsampling=0), new)


def _carried_over(carried: Carried, picture: Picture) -> tuple[Carried, list[str]]:
    """What stays valid, with notes on the rest."""
    kept, dropped = [], []
    for attachment in carried.attachments:
        if data := _following(attachment, picture):
            kept.append(replace(attachment, data=data))
        elif attachment.kind is not Kind.PADDING:
            dropped.append(attachment.kind.value)
    extension = b"".join(segment.data[EXTENSION_HEADER:] for segment in carried.extended_xmp)
    if renewal.conceals(picture) and HOLDS_PICTURES.search(extension):
        carried = replace(carried, extended_xmp=[])
        dropped.append("depth map or other pictures in the extended XMP")
    if not any(attachment.kind is Kind.GAIN_MAP for attachment in kept):
        carried = replace(carried, gain_map_segments=[])
    views = dict.fromkeys(one.kind.value for one in kept if one.kind in (*VIEWS, Kind.PICTURE))
    notes = [f"copied the {', '.join(views)} without restoring"] * bool(views)
    return replace(carried, attachments=kept), notes + renewal.left_out(dropped, renewal.CONCEALED)


def _segments(carried: Carried, picture: Picture) -> bytes:
    resources = photoshop.renewed(carried.photoshop, picture)
    step = stream.LONGEST_SEGMENT - len(PHOTOSHOP)
    captions = [
        stream.Segment(stream.APP13, PHOTOSHOP + resources[start : start + step])
        for start in range(0, len(resources), step)
    ]
    return b"".join(map(bytes, [*carried.extended_xmp, *carried.gain_map_segments, *captions]))


def write(path: Path, picture: Picture) -> list[str]:
    old = picture.extras.get("carried", Carried())
    carried, notes = _carried_over(old, picture)
    if picture.xmp:
        packet = attachments.announced(picture.xmp, carried.attachments)
        if old.extended_xmp and not carried.extended_xmp:
            packet = xmp.without(packet, xmp.EXTENSION, xmp.EMBEDDED_PICTURES)
        picture = replace(picture, xmp=packet)
    if picture.exif and len(picture.exif) > stream.LONGEST_SEGMENT:
        picture = replace(picture, exif=exif.without_maker_note(picture.exif))
        notes.append("JPEG has no place for so long a maker's note")
    if len(picture.exif or b"") > stream.LONGEST_SEGMENT or len(picture.xmp or b"") > exif.LONGEST:
        raise DeblurError("The EXIF or XMP is too long for JPEG; write a .tif or .png instead.")

    primary = pillow.encoded(
        picture,
        "JPEG",
        quality=picture.extras.get("quality", QUALITY),
        subsampling=0,
        comment=picture.extras.get("comment"),
    )
    at = stream.after_applications(primary)
    primary = primary[:at] + _segments(carried, picture) + primary[at:]
    appended = [attachment.data for attachment in carried.attachments]
    starts = accumulate(map(len, appended), initial=0)
    spans = {
        one.entry: range(start, start + len(one.data))
        for one, start in zip(carried.attachments, starts, strict=False)
        if one.entry
    }
    primary = mpf.indexed(primary, carried.index, spans) if spans else primary
    path.write_bytes(b"".join([primary, *appended]))
    return notes
