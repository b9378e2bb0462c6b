"""PNG: imagecodecs for pixels, which Pillow would cut to 8 bits, and Pillow for the chunks."""

import io
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image, PngImagePlugin

from deblur.core.picture import Mode, Picture
from deblur.io import pillow
from deblur.io.metadata import icc, photoshop

# Chunks that stay true when the pixels change, and when a palette is expanded.
KEPT = b"gAMA cHRM sRGB cICP mDCV cLLI pHYs sCAL oFFs tIME tEXt zTXt iTXt".split()
AFTER_HEADER = 33  # the signature and IHDR
XMP_KEY = "XML:com.adobe.xmp"
# ImageMagick and ExifTool store other formats' metadata as text, in hexadecimal.
RAW_PROFILE = "Raw profile type "
RAW_PROFILES = {"exif": "exif", "APP1": "exif", "xmp": "xmp", "8bim": "photoshop"}
REMADE_TEXTS = {XMP_KEY, *(RAW_PROFILE + name for name in RAW_PROFILES)}
XMP_NAMESPACE = b"http://ns.adobe.com/xap/1.0/\0"
USUAL_GAMMA = 1 / 2.2
COLOUR_TOLERANCE = 0.005

# libpng remarks on every interlaced file; show that only to programs that ask for logs.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())
PngImagePlugin.MAX_TEXT_CHUNK = 2**26  # editors write histories and profiles past Pillow's 1 MB


def _kept_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    file = io.BytesIO(data)
    file.seek(8)
    stream, name = PngImagePlugin.ChunkStream(file), b""
    while name != b"IEND":
        name, start, length = stream.read()
        if name in KEPT or name in (b"iCCP", b"eXIf"):
            yield name, file.read(length)
        file.seek(start + length + 4)


def _spliced(encoded: bytes | bytearray | memoryview, chunks: list[tuple[bytes, bytes]]) -> bytes:
    file = io.BytesIO()
    for chunk in chunks:
        PngImagePlugin.putchunk(file, *chunk)
    return b"".join([encoded[:AFTER_HEADER], file.getvalue(), encoded[AFTER_HEADER:]])


def _keyword(chunk: tuple[bytes, bytes]) -> str | None:
    """Of a text chunk."""
    name, data = chunk
    return data.partition(b"\0")[0].decode("latin-1") if name.endswith(b"Xt") else None


def _raw_profiles(info: dict[Any, Any]) -> dict[str, bytes]:
    """Each is its name, its length and then its bytes."""
    found = {}
    for name, key in RAW_PROFILES.items():
        try:
            data = bytes.fromhex(info.get(RAW_PROFILE + name, "").split(None, 2)[2])
        except IndexError, ValueError:
            continue
        found["xmp" if data.startswith(XMP_NAMESPACE) else key] = data.removeprefix(XMP_NAMESPACE)
    return found


def _implied_profile(info: dict[Any, Any], mode: Mode) -> bytes | None:
    """What gAMA and cHRM say, for formats that have neither; None if that is about sRGB."""
    usual = icc.PRIMARIES[icc.SRGB.primaries]
    gamma, chromaticities = info.get("gamma") or USUAL_GAMMA, info.get("chromaticity", usual)
    if "srgb" in info or len(chromaticities) != 8 or min(chromaticities[1::2]) <= 0:
        return None
    if np.allclose([gamma, *chromaticities], [USUAL_GAMMA, *usual], atol=COLOUR_TOLERANCE):
        return None
    try:
        return icc.of_gamma(mode, chromaticities, 1 / gamma)
    except imagecodecs.CmsError:  # primaries that span no colours
        return None


def read(path: Path) -> Picture:
    with PngImagePlugin.PngImageFile(path) as image:
        pillow.check_header(image)
    data = path.read_bytes()
    pixels, chunks = imagecodecs.png_decode(data), list(_kept_chunks(data))
    # Pillow reads the chunks that follow the pixels only by decoding them, so it gets a stand-in.
    stand_in = _spliced(imagecodecs.png_encode(pixels[:1, :1].copy()), chunks)
    info: dict[Any, Any] = Image.open(io.BytesIO(stand_in)).info
    profiles, codes = _raw_profiles(info), dict(chunks).get(b"cICP", b"")
    described = pillow.metadata(profiles | info)
    has_text = any(_keyword(chunk) not in {None, *REMADE_TEXTS} for chunk in chunks)
    extras = {
        "chunks": chunks,
        "photoshop": profiles.get("photoshop"),
        "own": ["PNG text"] * has_text + ["IPTC captions"] * ("photoshop" in profiles),
    }
    if not (codes or described["icc"]):
        extras["implied_icc"] = _implied_profile(info, Picture.of(pixels).mode)
    cicp = icc.declared(*codes[:2]) if len(codes) == 4 else None
    return Picture.of(pixels, **described, cicp=cicp, extras=extras)


def _chunks(picture: Picture) -> list[tuple[bytes, bytes]]:
    text = PngImagePlugin.PngInfo()
    if picture.xmp:
        text.add_itxt(XMP_KEY, picture.xmp.decode(errors="replace"))
    if resources := picture.extras.get("photoshop"):
        resources = photoshop.renewed(resources, picture)
        lines = ["", "8bim", f"{len(resources):8}", resources.hex("\n", -36), ""]
        text.add_text(RAW_PROFILE + "8bim", "\n".join(lines), zip=True)
    made = PngImagePlugin.getchunks(
        Image.new("L", (1, 1)), pnginfo=text, **pillow.save_options(picture)
    )
    chunks = [(name, data) for name, data, _ in made[1:] if name not in (b"IDAT", b"IEND")]
    for name, data in picture.extras.get("chunks", []):
        remade = name in (b"iCCP", b"eXIf") or (name == b"pHYs" and data[-1] == 1)
        if not remade and _keyword((name, data)) not in REMADE_TEXTS:
            chunks.append((name, data))
    if picture.cicp and b"cICP" not in dict(chunks):
        chunks.insert(0, (b"cICP", bytes([*picture.cicp, 0, 1])))  # RGB at full range
    return chunks


def write(path: Path, picture: Picture) -> None:
    # A copy, because the encoder minds even the strides of axes that have one element.
    encoded = imagecodecs.png_encode(
        picture.pixels.copy(),
        1,
        strategy=imagecodecs.PNG.STRATEGY.RLE,
        filter=imagecodecs.PNG.FILTER.UP,
    )
    path.write_bytes(_spliced(encoded, _chunks(picture)))
