"""Letting the restorers take a file's `Picture`: its axes, alpha, missing pixels and pages."""

import functools
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from deblur.assessment.verdict import Verdict
from deblur.core import checks, devices, dtypes
from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.core.result import Restoration
from deblur.io import access
from deblur.io.metadata import exif
from deblur.pipeline import advice, bayer, history, no_data, pages, psf_sources
from deblur.pipeline.layout import as_psfs
from deblur.psf.camera_path import FOCAL_LENGTHS

_signature = functools.cache(inspect.signature)


@dataclass(frozen=True)
class Call:
    """One of the API's functions, with every argument but the image."""

    function: Callable[..., Any]
    keywords: dict[str, Any]

    @property
    def psf(self) -> Any:
        return self.keywords.get("psf", self.keywords.get("init"))

    @property
    def finds_blur(self) -> bool:
        """Whether it is `blind` by its default method, which takes one plane."""
        has_methods = "method" in _signature(self.function).parameters
        return has_methods and self.psf is None and self.keywords.get("method") != "rl"

    @property
    def restores(self) -> bool:
        return _signature(self.function).return_annotation is Restoration

    def space(self, picture: Picture) -> int:
        """How many axes the blur has."""
        if self.psf is not None:
            return max(as_psfs(self.psf)[0].ndim, 2)
        sides = np.size(self.keywords.get("psf_size", 0))
        is_deep = self.keywords.get("method") == "rl" and picture.is_volume
        return sides if sides > 1 else 2 + is_deep

    def with_keywords(self, **keywords: Any) -> Call:
        return Call(self.function, self.keywords | keywords)


def _with_fitted_psf(call: Call, image: Any) -> tuple[Call, str]:
    """Also uses up the keywords that concern only the PSF."""
    keywords, words = dict(call.keywords), ""
    # `blur` applies a PSF just as it is given, and `blind` only starts from one.
    clean = keywords.pop("clean_psf", True) and call.restores and "psf" in keywords
    for key in psf_sources.PSF_KEYWORDS:
        if keywords.get(key) is not None:
            found = psf_sources.fitted(keywords[key], image, keywords, clean)
            keywords[key], words = found.psf, found.words
    keywords.pop("voxel", None)
    return Call(call.function, keywords), words


def _with_psf_words(result: Any, words: str) -> Any:
    if not (words and isinstance(result, Restoration)):
        return result
    settings, summary = result.settings | {"psf": words}, f"{words}; {result.summary}"
    return replace(result, settings=settings, summary=summary)


def _on_bare_array(call: Call, image: Any) -> Any:
    call, words = _with_fitted_psf(call, image)
    return _with_psf_words(call.function(image, **call.keywords), words)


def _axis_order(axes: str, space: int) -> tuple[list[int], int | None]:
    """An order that puts space last, and the place of the channel axis in it."""
    spatial = [axes.index("Y"), axes.index("X")]
    if space > 2:
        depths = [axes.rindex(axis) for axis in "ZQ" if axis in axes]
        if space > 3 or not depths:
            raise DeblurError(
                f"The PSF has {space} axes but the image has no depth for it (its axes are "
                f"{axes}); use a 2-D PSF."
            )
        spatial.insert(0, depths[0])
    order = [axis for axis in range(len(axes)) if axis not in spatial] + spatial
    channels = [order.index(axes.index(axis)) for axis in "SC" if axis in axes]
    return order, channels[0] if channels else None


def _colours(picture: Picture) -> tuple[np.ndarray, np.ndarray | None]:
    """The colours as if the picture were opaque, and those to ignore."""
    colours, missing = picture.colours, picture.missing()
    if missing is not None:  # a marker such as -3.4e38 would overflow on the way
        colours = np.where(missing, colours.dtype.type(0), colours)
    if picture.alpha:
        alpha = picture.pixels[..., -1:]
        if not alpha.all():
            missing = alpha == 0 if missing is None else missing | (alpha == 0)
        if picture.alpha == "premultiplied":
            opacity = np.where(alpha > 0, alpha / dtypes.full_scale(alpha), 1)
            colours = dtypes.from_float(colours / opacity, colours.dtype)
    return colours, missing


def _with_colours(picture: Picture, colours: np.ndarray) -> Picture:
    """Put back as they were the alpha, the colours hidden under it, and what is missing."""
    alpha = picture.pixels[..., -1:]
    if picture.alpha == "premultiplied":
        colours = dtypes.from_float(colours * (alpha / dtypes.full_scale(alpha)), colours.dtype)
    if picture.alpha:
        no_data.copy_where(colours, picture.colours, alpha == 0)
    marker = no_data.mark(colours, picture)
    if picture.alpha:
        colours = np.concatenate([colours, alpha.astype(colours.dtype)], -1)
    return replace(picture, pixels=colours, no_data=marker)


def _mapped(result: Any, change: Callable[[Any], Any]) -> Any:
    """Change the image in a result, which may be just an image, or a verdict without one."""
    if isinstance(result, Restoration):
        return replace(result, image=change(result.image))
    return change(result) if hasattr(result, "shape") else result


def _on_array(call: Call, picture: Picture) -> Any:
    if picture.axes is None:
        result = call.function(picture.pixels, **call.keywords)
        return _mapped(result, lambda pixels: _with_colours(picture, pixels))
    order, channel_axis = _axis_order(picture.axes, call.space(picture))
    colours, missing = _colours(picture)
    keywords = {"channel_axis": channel_axis, "rgb": picture.mode != "grey"} | call.keywords
    if missing is not None:
        given = keywords.get("missing")
        if given is not None and np.ndim(given) < colours.ndim and channel_axis is not None:
            given = np.expand_dims(given, channel_axis)
        missing = missing.transpose(order)
        keywords["missing"] = missing if given is None else missing | np.asarray(given, bool)
    result = call.function(colours.transpose(order), **keywords)
    back = np.argsort(order).tolist()
    return _mapped(result, lambda new: _with_colours(picture, new.transpose(back)))


def _on_mosaic(call: Call, picture: Picture) -> Any:
    """Neighbours in a Bayer mosaic are of other colours, and must not be mixed."""
    is_placed = call.keywords.get("only") is not None or getattr(call.psf, "frame", None)
    if "psf" in call.keywords and not is_placed:
        psfs = as_psfs(call.psf)
        call = call.with_keywords(**bayer.site_keywords(call.keywords, psfs, picture))
        result = _on_array(call, bayer.as_sites(picture))
        if isinstance(result, Restoration):
            result = replace(result, psf=psfs if len(psfs) > 1 else psfs[0])
        return _mapped(result, lambda sites: bayer.from_sites(sites, picture))
    result = _on_array(call, bayer.as_rgb(picture))
    return _mapped(result, lambda rgb: bayer.from_rgb(rgb, picture))


def _has_no_tone_curve(picture: Picture) -> bool:
    """Then no method may assume one."""
    is_measured = picture.linear or picture.bayer or {"C", "Z"} & set(picture.letters)
    return bool(is_measured) or picture.mode == "cmyk"


def _on_image(call: Call, picture: Picture) -> Any:
    call, words = _with_fitted_psf(call, picture)
    if call.keywords.get("linear") is None and _has_no_tone_curve(picture):
        call = call.with_keywords(linear=False)
    if call.finds_blur and call.keywords.get("focal_length") is None:
        stated = exif.focal_length(picture.exif)
        if FOCAL_LENGTHS[0] <= stated <= FOCAL_LENGTHS[1]:
            call = call.with_keywords(focal_length=stated)
    result = (_on_mosaic if picture.bayer else _on_array)(call, picture)
    if not isinstance(result, Picture) or result.edits is None:
        return _with_psf_words(result, words)
    # Only `blur` returns a bare picture. Its file's maps and clips must not stay sharp.
    psf = as_psfs(call.psf)[0]
    psf = np.atleast_2d(psf.sum(tuple(range(psf.ndim - 2))))
    is_blurred = np.count_nonzero(psf) > 1
    return replace(result, edits=replace(result.edits, psf=psf)) if is_blurred else result


def _on_picture(call: Call, picture: Picture) -> Any:
    """Each image of the file in turn, and for `blind` each page."""
    images = [replace(picture, others=()), *picture.others]
    groups = [pages.separate(image) if call.finds_blur else [image] for image in images]
    count, progress = sum(map(len, groups)), call.keywords.get("progress")
    if count == 1:
        return _on_image(call, picture)
    if call.keywords.get("rng") is not None:  # one stream, so that the pages' noise differs
        call = call.with_keywords(rng=checks.generator(call.keywords["rng"]))
    results: list[Any] = []
    if progress:
        call = call.with_keywords(progress=lambda done: progress((len(results) + done) / count))
    for page in (page for group in groups for page in group):
        results.append(_on_image(call, page))
        if not isinstance(results[0], Restoration | Picture):
            return results[0]  # a verdict is on the first image
    done = (result if isinstance(result, Picture) else result.image for result in results)
    first, *others = (
        pages.joined([next(done) for _ in group], image)
        for group, image in zip(groups, images, strict=True)
    )
    whole = replace(first, others=tuple(others))
    if isinstance(results[0], Picture):
        return whole
    return pages.combined(results, whole, psf_per_page="psf" not in call.keywords)


def _concluded(result: Any, call: Call, picture: Picture) -> Any:
    """What takes the whole file into account."""
    if isinstance(result, Verdict):
        return result if call.keywords.get("model") else advice.advised(result, picture)
    return history.recorded(result, call.function.__name__)


def takes_pictures[Function: Callable[..., Any]](function: Function) -> Function:
    """Given a `Picture`, the function's image is a `Picture` too, with all its metadata.

    Its PSF may be a spec or a path, and its mask a path.
    """
    signature = inspect.signature(function)
    names = list(signature.parameters)[1:]

    @functools.wraps(function)
    def wrapper(image: Any, *args: Any, **options: Any) -> Any:
        signature.bind(image, *args, **options)  # raises what the call itself would
        keywords = dict(zip(names, args, strict=False)) | options
        for key in set(psf_sources.PSF_KEYWORDS) & set(keywords):
            keywords[key] = psf_sources.loaded(keywords[key])
        if isinstance(keywords.get("only"), str | os.PathLike):
            keywords["only"] = access.read(keywords["only"])
        call = Call(function, keywords)
        with devices.chosen(keywords.get("device"), image):
            if isinstance(image, Picture):
                result = _concluded(_on_picture(call, image), call, image)
            else:
                result = _on_bare_array(call, image)
        return replace(result, original=image) if isinstance(result, Restoration) else result

    return cast(Function, wrapper)
