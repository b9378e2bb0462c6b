"""Running the blind methods, which look at the whole image before they restore any of it."""

from dataclasses import replace
from typing import Any

import numpy as np

from deblur.analysis.brightness import Brightness, brightness
from deblur.analysis.coding import Coding
from deblur.analysis.source import Source
from deblur.core import arrays, boxes, checks, devices, dtypes, limits
from deblur.core.arrays import Array
from deblur.core.errors import DeblurError
from deblur.core.result import Restoration
from deblur.estimation.candidates import Explanation
from deblur.methods.blind import Blind
from deblur.methods.blind_lucy import BlindLucy
from deblur.methods.restore import Restore
from deblur.operators.protocol import Boundary
from deblur.pipeline import regions
from deblur.pipeline.layout import Layout, arranged_mask
from deblur.pipeline.options import Options, result_dtype, stated_curve
from deblur.pipeline.progress import Progress, portion
from deblur.pipeline.restore import run_restore
from deblur.psf.field import Blur, PSFField, central

SEARCH_SHARE = 0.5  # of the progress bar
LEAST_CONFIDENCE = 0.25
VARYING_CONFIDENCE = 0.45  # a field has the freedom to fit traffic, and then harms the rest
OVERRULING_CONFIDENCE = 0.8  # of the critic, against the classifier: bokeh can circle a subject
LEAST_IMPROVED = 0.1  # of the detail: with less, the picture is better left exactly as it was


def brightness_of(image: Array, options: Options, keep_overlays: bool = False) -> Brightness:
    image = image if image.ndim > 1 else image[None, :]
    layout = Layout.of(image, 2, options.get("channel_axis", "auto"))
    pixels, missing = layout.arranged(image), arranged_mask(options.get("missing"), image, layout)
    if options.get("rgb", True) and pixels.shape[-3] == 4:  # a bare array's alpha
        pixels = pixels[..., :3, :, :]
        missing = None if missing is None else missing[..., :3, :, :]
    return brightness(Source(pixels, 2, missing, stated_curve(options)), keep_overlays)


def _as_it_was(image: Array, why: Explanation, options: Options) -> Restoration:
    kept = dtypes.converted(image, result_dtype(image, options))
    settings = {"method": "auto", "changed": False, **why.settings()}
    return Restoration(kept, central(why.kernel), settings, summary=f"{why.words}; left unchanged")


def _has_helped(result: Restoration) -> bool:
    return bool(result.settings.get("improved", 1) >= LEAST_IMPROVED)


def run_blind(
    image: Array, blind: Blind, restore: Restore, boundary: Boundary, only: Any, options: Options
) -> Restoration:
    """Explain the blur, then restore with that explanation."""
    callback = options.get("progress")
    seen = brightness_of(image, options)
    mask = None if only is None else regions.mask_of(only, seen.source.shape)
    found = blind.explain(seen, portion(callback, 0, SEARCH_SHARE), mask)
    del seen  # as large as the picture
    if not found.is_blur:
        return _as_it_was(image, found, options)

    rest = options | Options(progress=portion(callback, SEARCH_SHARE, 1))
    blur, read_from = Blur(found.kernel, None, found.region), None
    if blind.region is not None and blur.frame is None:
        x, y, width, height = read_from = blind.region
        restore = replace(restore, sampled=boxes.box((y, x), (height, width)))
    result = run_restore(image, blur, boundary, restore, None, rest)
    if read_from and not _has_helped(result):  # another blur beside the region rings through it
        result = run_restore(image, blur, boundary, replace(restore, sampled=None), read_from, rest)
    confidence = result.settings.get("confidence", 1)
    if found.seemed_sharp and confidence < OVERRULING_CONFIDENCE:
        return _as_it_was(image, Explanation.no_blur("sharp", "already sharp"), options)
    # Beyond a region the PSF need not hold, which lowers the confidence.
    is_field = found.kind == "shake" and isinstance(found.kernel, PSFField)
    is_doubtful = not read_from and confidence < (
        VARYING_CONFIDENCE if is_field else LEAST_CONFIDENCE
    )
    if is_doubtful or not _has_helped(result):
        return _as_it_was(image, Explanation.not_found(), options)
    settings = {"method": "auto", "changed": True, **found.settings()}
    summary = f"{found.words}; {result.summary}"
    return replace(
        result, psf=central(found.kernel), settings=settings | result.settings, summary=summary
    )


def flat_psf(image: Array, sides: list[int], options: Options) -> np.ndarray:
    """The start of blind Richardson-Lucy. One side stands for every axis of space."""
    layout = Layout.of(image, len(sides), options.get("channel_axis", "auto"))
    space = list(image.shape)
    if layout.channel_axis is not None:
        del space[layout.channel_axis]
    shape = sides if len(sides) > 1 else sides * min(len(space), 3)
    limits.check_psf_shape(shape)
    if shape[-1] > max(space[-2:]) or shape[-2:][0] > max(space[-2:]):
        raise DeblurError(
            f"The PSF size {max(shape)} is larger than the {' x '.join(map(str, space))} image; "
            "give the pixels that the blur spans."
        )
    return np.ones(shape)


def run_blind_lucy(image: Array, method: BlindLucy, options: Options) -> Restoration:
    """Every step sums over the whole image, so this alone cannot be tiled."""
    image = arrays.to_host(image) if arrays.is_lazy(image) else image
    layout = Layout.of(image, method.start.ndim, options.get("channel_axis", "auto"))
    pixels, missing = layout.arranged(image), arranged_mask(options.get("missing"), image, layout)
    limits.check_psf_fits(method.start.shape, pixels.shape[-layout.space :])
    needed = method.BYTES_PER_VALUE * int(np.prod(image.shape))
    if (memory := options.get("memory")) and needed > checks.byte_count(memory):
        raise DeblurError(f"The rl method cannot be tiled; allow {needed / 1e6:.0f}MB, or crop.")

    # MATLAB's guards assume values near 1, so other scales are brought there.
    curve, white = stated_curve(options), dtypes.full_scale(image)
    levels = Source(pixels, layout.space, missing, curve).levels
    coding = Coding(white, curve, white if 1e-3 < levels.span / white < 2 else levels.span)
    pixels = devices.placed(pixels, options.get("device"))
    missing = None if missing is None else devices.placed(missing, options.get("device"))
    xp, progress = arrays.namespace(pixels), Progress(options.get("progress"))
    data, missing = coding.decode(xp.astype(pixels, xp.float64), missing)
    mean = levels.mean * levels.span / coding.span
    frame, psf = method.solve(data, missing, mean, progress.observer(1.0))

    stored = dtypes.from_float(coding.encode(frame), result_dtype(image, options))
    restored = layout.restored(stored)
    restored = arrays.contiguous(arrays.to_host(restored) if arrays.on_host(image) else restored)
    return Restoration(restored, psf, method.settings(), progress.history(), method.summary())
