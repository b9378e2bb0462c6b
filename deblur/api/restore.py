"""`deblur.restore`."""

from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np

from deblur import backend, checks, colour, outliers
from deblur.api.measure import measure, noise_level, noise_words
from deblur.api.pictures import takes_pictures
from deblur.api.pipeline import Options, Plan, Tile, run
from deblur.api.source import Source
from deblur.api.wiener import fitted_wiener
from deblur.backend import Array
from deblur.errors import DeblurError
from deblur.learned.runtime import MULTIPLE
from deblur.learned.splitting import STAGES
from deblur.result import Restoration
from deblur.solvers.canvas import Canvas
from deblur.solvers.learned_prior import learned_prior
from deblur.solvers.loop import iterate
from deblur.solvers.total_variation import total_variation
from deblur.spectrum import Spectrum

PRIORS = ("auto", "learned", "classical")
SMALLEST_FOR_NETWORK = 16  # pixels a side
T = {"tv": 0.5, "its": 25, "n": 1.0, "w": 1.0, "clip": 1}


def classical_steps(
    canvas: Canvas, spectra: list[Spectrum], strength: float = 1.0
) -> Iterator[tuple[Array, float]]:
    """Total variation from the Wiener solution, weighted as a Laplace prior of that detail."""
    start = colour.to_opponent(fitted_wiener(canvas, spectra, strength))
    noise, detail = spectra[0].effective, max(spectra[0].detail, 1e-3)
    return total_variation(canvas, start, strength * T["tv"] * noise**2 / detail, detail)


@takes_pictures
def restore(
    image: Any,
    psf: Any,
    strength: float = 1.0,
    prior: str = "auto",
    boundary: str = "open",
    **options: Unpack[Options],
) -> Restoration:
    """Restore at the best quality, with a prior that keeps edges and removes noise.

    Clipped highlights count only as lower bounds, and hot pixels as missing, so neither rings.

    Parameters
    ----------
    strength
        Scales the automatic weight of the prior: above 1 is smoother, below 1 is crisper.
    prior
        ``"learned"`` is a small network between exact data steps; ``"classical"`` is total
        variation (Rudin, Osher and Fatemi 1992). ``"auto"`` takes the network for pictures and
        total variation for volumes.

    Examples
    --------
    >>> import deblur, skimage.data
    >>> psf = deblur.psf.disk(4)
    >>> blurred = deblur.blur(skimage.data.camera(), psf, noise=0.01, rng=0)
    >>> deblur.restore(blurred, psf).settings["prior"]
    'learned'
    """
    strength = checks.number("strength", strength, 1e-3, 1e3)
    checks.choice("prior", prior, PRIORS)

    def plan(source: Source, psf: np.ndarray) -> Plan:
        is_picture = psf.ndim == 2 and min(source.shape) >= SMALLEST_FOR_NETWORK
        if prior == "learned" and not is_picture:
            raise DeblurError(
                f"The learned prior needs a 2-D PSF and {SMALLEST_FOR_NETWORK} pixels a side; "
                "use the classical prior."
            )
        learned = is_picture and prior != "classical"
        spectra, levels = measure(source, psf), source.levels
        noise, white = spectra[0].effective * T["n"], spectra[0].white * T["n"]

        def solve(tile: Tile) -> Array:
            xp = backend.namespace(tile.planes)
            planes = xp.astype(tile.planes - levels.mean, xp.float32, copy=False)
            missing = outliers.hot_pixels(planes, psf, white * planes.shape[0] ** 0.5)
            clipped = outliers.clipped_pixels(tile.planes, levels.ceiling if T["clip"] else None)
            if missing is not None and clipped is not None:
                clipped = clipped & ~missing
            if tile.missing is not None:
                missing = tile.missing if missing is None else missing | tile.missing
            canvas = Canvas(
                planes, psf, tile.boundary, missing, clipped, MULTIPLE if learned else 1
            )
            if learned:
                steps = learned_prior(canvas, noise * strength**0.5, white * strength**0.5)
            else:
                steps = classical_steps(canvas, spectra, strength)
            scene = iterate(steps, STAGES if learned else T["its"], tile.observe)
            scene = colour.from_opponent(canvas.crop(scene))
            return xp.astype(scene, tile.planes.dtype, copy=False) + levels.mean

        used = "learned" if learned else "classical"
        settings = {"prior": used, "strength": strength, "noise": noise_level(source, spectra[0])}
        summary = f"{noise_words(source, spectra[0])}, {used} prior, strength {strength:g}"
        return Plan(solve, 26 + 56 * learned // source.channels, settings, summary, 1.2e6)

    return run(image, psf, boundary, plan, options)
