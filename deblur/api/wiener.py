"""`deblur.wiener`."""

from typing import Any, Unpack

from deblur.core import checks, threads
from deblur.core.result import Restoration
from deblur.methods.wiener import Wiener
from deblur.operators.protocol import Boundary
from deblur.pipeline.options import Options
from deblur.pipeline.pictures import takes_pictures
from deblur.pipeline.run import run


@threads.limited_opencv()
@takes_pictures
def wiener(
    image: Any,
    psf: Any,
    nsr: float | None = None,
    boundary: Boundary = "open",
    **options: Unpack[Options],
) -> Restoration:
    """Restore by the Wiener filter, ``conj(H) / (|H|^2 + nsr)``: the fastest method.

    Parameters
    ----------
    nsr
        A constant noise-to-signal power ratio; the mean brightness is exempt from it. If left
        out, a ratio for each frequency is fitted to the image's own spectrum.
    boundary
        ``"open"``: the scene continues beyond the frame. ``"circular"``: it wraps around.

    Examples
    --------
    >>> import deblur
    >>> sharp = deblur.read("sample_images/camera.png").pixels
    >>> psf = deblur.psf.motion(15, 30)
    >>> blurred = deblur.blur(sharp, psf, noise=0.01, rng=0)
    >>> deblur.wiener(blurred, psf).image.dtype
    dtype('uint8')
    """
    if nsr is not None:
        nsr = checks.number("nsr", nsr, 0, 1e12)
    return run(image, psf, boundary, [Wiener(nsr)], options)
