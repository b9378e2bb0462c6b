"""`deblur.lucy`."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from deblur.core import checks, limits, threads
from deblur.core.result import Restoration
from deblur.methods.lucy import Lucy
from deblur.operators.protocol import Boundary
from deblur.pipeline.options import Options
from deblur.pipeline.pictures import takes_pictures
from deblur.pipeline.run import run


@threads.limited_opencv()
@takes_pictures
def lucy(
    image: Any,
    psf: Any,
    iterations: int | None = None,
    accelerate: bool = True,
    boundary: Boundary = "open",
    offset: float | Sequence[float] | None = None,
    **options: Unpack[Options],
) -> Restoration:
    """Restore by Richardson-Lucy, ``x <- x * adjoint(y / blur(x))``, which keeps flux.

    It suits photon-limited pictures and volumes. Pass ``dtype="float32"`` so that restored
    peaks don't saturate an integer type.

    In volumes, star fields and other pictures with a dark ground, the background is modelled and
    a roughness penalty holds back the noise. With both `iterations` and `offset`, it is plain.

    Parameters
    ----------
    iterations
        If left out, the count is found on a sample of the image.
    accelerate
        Extrapolate as Biggs and Andrews (1997) do, which needs about a quarter of the steps.
    offset
        What the camera reads in the dark, in the image's units, or that for each channel. It
        stays in the result, which does not go below it. If left out, the background is measured.

    Examples
    --------
    >>> import deblur
    >>> sharp = deblur.read("sample_images/camera.png").pixels
    >>> psf = deblur.psf.gaussian(sigma=2)
    >>> blurred = deblur.blur(sharp, psf, poisson=500, rng=0)
    >>> len(deblur.lucy(blurred, psf, iterations=5).history)
    5
    """
    if iterations is not None:
        iterations = checks.whole("iteration count", iterations, 1, limits.MOST_ITERATIONS)
    given = np.ravel(np.asarray(offset, object)).tolist()
    offsets = [value if value is None else checks.number("offset", value, 0) for value in given]
    methods = [Lucy(iterations, bool(accelerate), value) for value in offsets]
    return run(image, psf, boundary, methods, options)
