"""Trying a PSF on some regions of a picture: how well it does, and how to improve it."""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from deblur import fourier, threads
from deblur.estimation import kernel_step, views
from deblur.learned import runtime
from deblur.psf.geometry import reframed, wrapped
from deblur.solvers.canvas import Canvas

T = {"c": 1, "p": 1, "shrink": 0, "gap": 3, "faint": 0.03}


@dataclass(frozen=True)
class Reading:
    """The network's view of one region under one PSF, on a periodic grid."""

    edges: np.ndarray
    residual: np.ndarray
    error: float


def _read(region: np.ndarray, psf: np.ndarray, noise: float) -> Reading:
    mean = region.mean()
    canvas = Canvas(region[None] - mean, psf, multiple=runtime.MULTIPLE)
    penalty = canvas.roughness() * views.smoothing(noise)
    values = canvas.completed(canvas.smoothly_filled(), penalty * views.FIRMNESS, T["gap"])
    gentle, firm = (canvas.deconvolved(values, penalty * k)[0] + mean for k in (1, views.FIRMNESS))
    (outputs,) = runtime.run("edges", inputs=views.views(values[0] + mean, gentle, firm, noise))
    edges, error = outputs[:2], outputs[2]
    seen = canvas.embed(np.ones_like(region))
    residual = views.gradients(values[0]) - canvas.filter(canvas.otf)(edges)
    return Reading(edges * seen, residual * seen, float(canvas.crop(error).mean()))


class Trial:
    """`error` is the mean square that the network expects of a plain restoration with `psf`."""

    def __init__(self, regions: list[np.ndarray], psf: np.ndarray, noise: float) -> None:
        self.psf = psf
        self._readings = threads.parallel_map(lambda region: _read(region, psf, noise), regions)
        self.error = float(np.mean([reading.error for reading in self._readings]))

    def improved(self, longest: int) -> np.ndarray:
        """The next estimate, at most `longest` pixels a side."""
        support = tuple(min(n, longest) for n in kernel_step.room_to_grow(self.psf))
        lags = kernel_step.lag_grid(support)

        def correlations(reading: Reading) -> np.ndarray:
            edges, residual = map(scipy.fft.rfft2, (reading.edges, reading.residual))
            spectra = np.stack([fourier.power(edges).sum(0), (edges.conj() * residual).sum(0)])
            return kernel_step.cut(scipy.fft.irfft2(spectra, reading.edges.shape[1:]), lags)

        autocorrelation, pull = np.sum(threads.parallel_map(correlations, self._readings), axis=0)
        start, room = (
            wrapped(x.astype(np.float32), lags)
            for x in (reframed(self.psf, support), np.ones(support))
        )
        found = kernel_step.refit(autocorrelation, pull, start, room, scipy.fft)
        return kernel_step.tidied(
            reframed(np.fft.fftshift(found), support).astype(float), T["faint"]
        )
