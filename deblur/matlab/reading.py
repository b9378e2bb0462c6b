"""imread."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from deblur.core import checks
from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.io import access, formats, orientation
from deblur.matlab.arguments import keyword, name_values
from deblur.matlab.classes import from_unit, to_unit

OPTIONS = ("AutoOrient", "BackgroundColor", "Index", "Info", "PixelRegion")


def is_format_name(argument: Any) -> bool:
    """Whether this is MATLAB's ``fmt``, such as "png", rather than an option's name."""
    return isinstance(argument, str) and f".{argument.lower()}" in formats.BY_SUFFIX


def _without_alpha(picture: Picture, background: Any) -> np.ndarray:
    """A PNG is laid over the background, and a TIFF keeps all its samples."""
    if not picture.alpha or picture.format == "TIFF":
        return picture.pixels
    colour, alpha = picture.pixels[..., :-1], picture.pixels[..., -1:]
    if isinstance(background, str):
        keyword("background", background, ["none"])
    elif picture.format == "PNG":
        levels = [checks.number("background", n, 0, 1) for n in np.ravel(background).tolist()]
        if len(levels) not in (1, colour.shape[-1]):
            raise DeblurError("The background must be one level, or one for each colour.")
        opacity = to_unit(alpha, picture.dtype)
        blend = opacity * to_unit(colour, picture.dtype) + (1 - opacity) * levels
        colour = from_unit(blend, picture.dtype)
    return colour[..., 0] if colour.shape[-1] == 1 else colour


def _span(bounds: Any, length: int) -> slice:
    """MATLAB's ``[first, last]`` or ``[first, step, last]``, counted from 1."""
    numbers = [checks.whole("bound of the pixel region", n) for n in np.ravel(bounds).tolist()]
    if len(numbers) not in (2, 3) or numbers[0] > min(numbers[-1], length):
        raise DeblurError(
            f"The pixel region {numbers} is not [first, last] or [first, step, last] "
            f"within 1 to {length}."
        )
    step = numbers[1] if len(numbers) == 3 else 1
    return slice(numbers[0] - 1, numbers[-1], step)


def imread(filename: str | os.PathLike[str], *arguments: Any, **keywords: Any) -> np.ndarray:
    """``imread(filename, fmt, index, Name, Value)``: one page, in its class and as stored.

    The names are Index, PixelRegion, AutoOrient and BackgroundColor; Info is accepted and unused.
    """
    path, rest = Path(filename), list(arguments)
    if rest and is_format_name(rest[0]):
        suffix = rest.pop(0)
        if not path.exists():
            path = Path(f"{path}.{suffix}")
    if rest and not isinstance(rest[0], str):
        rest.insert(0, "Index")
    options = name_values(rest, keywords, OPTIONS)

    picture = access.read_page(path, checks.whole("index", options.get("Index", 1)) - 1)
    if not options.get("AutoOrient"):
        picture = orientation.as_stored(picture)
    pixels = _without_alpha(picture, options.get("BackgroundColor", 0))
    if "PixelRegion" in options:
        region = options["PixelRegion"]
        if np.isscalar(region) or len(region) != 2:
            raise DeblurError("The pixel region is not a pair; give [rows, columns].")
        pixels = pixels[tuple(map(_span, region, pixels.shape, strict=False))]
    return np.ascontiguousarray(pixels)
