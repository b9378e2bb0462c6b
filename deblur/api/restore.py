"""`deblur.restore`."""

from typing import Any, Unpack

from deblur.core import checks, threads
from deblur.core.result import Restoration
from deblur.methods.restore import Prior, Restore
from deblur.operators.protocol import Boundary
from deblur.pipeline.options import Options
from deblur.pipeline.pictures import takes_pictures
from deblur.pipeline.restore import run_restore


def checked_restore(strength: float, prior: Prior, linear: bool | None) -> Restore:
    strength = checks.number("strength", strength, 1e-3, 1e3)
    return Restore(
        strength, checks.literal("prior", prior, Prior), None if linear is None else bool(linear)
    )


@threads.limited_opencv()
@takes_pictures
def restore(
    image: Any,
    psf: Any,
    strength: float = 1.0,
    prior: Prior = "auto",
    boundary: Boundary = "open",
    only: Any = None,
    **options: Unpack[Options],
) -> Restoration:
    """Restore at the best quality, with a prior that keeps edges and removes noise.

    Clipped highlights count only as lower bounds, and hot pixels as missing, so neither rings.

    Parameters
    ----------
    psf
        Also a result's `blur`, or the ``.npz`` that ``--save-psf`` wrote of it.
    strength
        Scales the automatic weight of the prior: above 1 is smoother, below 1 is crisper.
    prior
        ``"learned"`` is a small network between exact data steps; ``"classical"`` is total
        variation (Rudin, Osher and Fatemi 1992). ``"auto"`` takes the network for pictures and
        total variation for volumes.
    only
        ``(x, y, width, height)``, or a mask of the picture's size: change this and nothing else.

    Examples
    --------
    >>> import deblur
    >>> sharp = deblur.read("sample_images/camera.png").pixels
    >>> psf = deblur.psf.disk(4)
    >>> blurred = deblur.blur(sharp, psf, noise=0.01, rng=0)
    >>> deblur.restore(blurred, psf).settings["prior"]
    'learned'
    """
    method = checked_restore(strength, prior, options.pop("linear", None))
    return run_restore(image, psf, boundary, method, only, options)
