"""`deblur.blind`."""

from collections.abc import Sequence
from typing import Any, Literal, Unpack

import numpy as np

from deblur.api.restore import checked_restore
from deblur.core import checks, limits, threads
from deblur.core.errors import DeblurError
from deblur.core.result import Restoration
from deblur.estimation.families import Family
from deblur.methods.blind import Blind, Extent
from deblur.methods.blind_lucy import BlindLucy
from deblur.methods.restore import Prior
from deblur.operators.protocol import Boundary
from deblur.pipeline.blind import flat_psf, run_blind, run_blind_lucy
from deblur.pipeline.layout import as_image, as_psfs
from deblur.pipeline.options import Options, check_options
from deblur.pipeline.pictures import takes_pictures
from deblur.psf.camera_path import FOCAL_LENGTHS

BlindMethod = Literal["auto", "rl"]
RL_ITERATIONS = 10


def checked_method(
    method: BlindMethod | None = None,
    psf_size: Any = None,
    init: Any = None,
    iterations: int | None = None,
    family: Family | None = None,
    strength: float | None = None,
    prior: Prior | None = None,
    only: Any = None,
    everywhere: bool | None = None,
    uniform: bool | None = None,
) -> BlindMethod:
    """The method that the settings ask for. A setting that it would ignore is refused."""
    method = checks.literal("method", method or ("auto" if init is None else "rl"), BlindMethod)
    others = {"init": init, "iterations": iterations}
    if method == "rl":
        others = {"family": family, "strength": strength, "prior": prior, "only": only}
        others["everywhere"] = everywhere or None
        if (init is None) == (psf_size is None):
            raise DeblurError(
                "The rl method starts from --psf-size or from --init; give exactly one."
            )
    for name, value in others.items():
        if value is not None:
            remedy = "leave it out" if method == "rl" else "add --method rl, or leave it out"
            raise DeblurError(f"--{name} does not apply to the {method} method; {remedy}.")
    if everywhere and (uniform or family not in (None, "defocus")):
        other = "--uniform" if uniform else "--family"
        raise DeblurError(f"--everywhere removes a defocus that varies; leave out {other}.")
    return method


@threads.limited_opencv()
@takes_pictures
def blind(
    image: Any,
    psf_size: int | Sequence[int] | None = None,
    method: BlindMethod | None = None,
    init: Any = None,
    iterations: int | None = None,
    family: Family | None = None,
    region: Sequence[int] | None = None,
    strength: float | None = None,
    prior: Prior | None = None,
    boundary: Boundary | None = None,
    only: Any = None,
    everywhere: bool = False,
    uniform: bool = False,
    focal_length: float | None = None,
    **options: Unpack[Options],
) -> Restoration:
    """Find the blur from the image alone, and remove it with `restore`.

    If the image is sharp, or no PSF can be trusted, it comes back as it was, with
    ``settings["changed"]`` false.

    Parameters
    ----------
    psf_size
        The most pixels that the blur can span. For ``method="rl"``, the size of a flat start.
    method
        ``"rl"`` updates scene and PSF in turn as MATLAB's ``deconvblind`` does, in 3-D too.
    init, iterations
        For ``method="rl"``, which `init` implies: the starting PSF, and the count (10).
    family
        Consider only shake, motion, defocus or gaussian, even if the image seems sharp.
    region
        ``(x, y, width, height)``: read the blur from here, and restore the whole image.
    only
        ``(x, y, width, height)``, or a mask: read the blur there, and change nothing else.
    everywhere
        Find the defocus at each place and remove it, depth of field included.
    uniform
        Consider only one PSF for the whole frame: no turning camera and no moving subject.
    focal_length
        In millimetres, as on 35 mm film. By default from EXIF, or else fitted.
    strength, prior, boundary
        As for `restore`; the boundary is circular by default for ``method="rl"``.

    Examples
    --------
    >>> import deblur
    >>> sharp = deblur.read("sample_images/camera.png").pixels
    >>> blurred = deblur.blur(sharp, deblur.psf.motion(15, 30), 0.005, rng=0)
    >>> deblur.blind(blurred).settings["blur"]
    'straight motion, 15 px at 30 degrees'
    """
    check_options(options)
    method = checked_method(
        method, psf_size, init, iterations, family, strength, prior, only, everywhere, uniform
    )
    sizes = [] if psf_size is None else np.ravel(psf_size).tolist()
    sides = [checks.whole("PSF size", n) for n in sizes]
    limits.check_psf_shape(sides or [1])
    boundary = boundary or ("circular" if method == "rl" else "open")
    checks.literal("boundary", boundary, Boundary)
    image = as_image(image)
    if method == "rl":
        count = RL_ITERATIONS if iterations is None else iterations
        count = checks.whole("iteration count", count, 1, limits.MOST_ITERATIONS)
        start, *others = as_psfs(flat_psf(image, sides, options) if init is None else init)
        if others:
            raise DeblurError(
                "The rl method finds one PSF for all channels; give one to start from."
            )
        return run_blind_lucy(image, BlindLucy(start, count, boundary), options)

    restore = checked_restore(
        1.0 if strength is None else strength, prior or "auto", options.pop("linear", None)
    )
    if family is not None:
        checks.literal("family", family, Family)
    if region is not None:
        if len(region) != 4:
            raise DeblurError(f"The region is {region}; give (x, y, width, height).")
        region = [checks.whole("region", n, 0) for n in region]
    if everywhere and boundary == "circular":
        raise DeblurError("A blur that varies cannot wrap around; leave out --boundary.")
    extent: Extent = "everywhere" if everywhere else "auto"
    if uniform or boundary == "circular":
        extent = "uniform"
    if focal_length is not None:
        focal_length = checks.number("focal length", focal_length, *FOCAL_LENGTHS)
    search = Blind(max(sides, default=np.inf), family, region, restore.linear, extent, focal_length)
    return run_blind(image, search, restore, boundary, only, options)
