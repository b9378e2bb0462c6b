"""deconvwnr and deconvreg."""

from typing import Any

import numpy as np
import scipy.fft

from deblur.core import checks, fft
from deblur.core.errors import DeblurError
from deblur.matlab import classes
from deblur.matlab.classes import from_unit, given, psf_first, psf_last, to_unit
from deblur.matlab.filters import psf2otf
from deblur.operators import fourier
from deblur.operators.periodic import PeriodicModel, wiener_response
from deblur.solvers.lucy import GUARD


def _power_spectrum(correlation: Any, shape: tuple[int, ...]) -> np.ndarray:
    correlation = np.asarray(correlation, float)
    if correlation.size == 1:
        return correlation.reshape(())
    if correlation.size == max(correlation.shape) and np.prod(shape) != max(shape):
        raise DeblurError(
            "MATLAB does not publish how it extends a 1-D autocorrelation; "
            "give one with as many axes as the image."
        )
    return abs(scipy.fft.fftn(classes.with_axes(np.atleast_2d(correlation), len(shape)), shape))


def _model(values: np.ndarray, psf: np.ndarray) -> tuple[PeriodicModel, tuple[int, ...]]:
    """With every axis that the PSF does not span as channels, and the shape that they had."""
    values = psf_last(values, psf)
    channels = values.reshape(-1, *values.shape[-psf.ndim :])
    return PeriodicModel(channels, psf, "circular"), values.shape


def deconvwnr(image: Any, psf: Any, nsr: Any = 0, icorr: Any = None) -> np.ndarray:
    """Wiener deconvolution: ``deconvwnr(I, psf, nsr)`` or ``deconvwnr(I, psf, ncorr, icorr)``."""
    image, psf = classes.problem(image, psf)
    values, noise, signal = to_unit(image, image.dtype), np.squeeze(given(nsr, 0)), np.ones(())
    if given(icorr, None) is not None:
        noise, signal = (_power_spectrum(x, image.shape) for x in (given(nsr, 0), icorr))
    if not (noise >= 0).all() or noise.shape not in ((), image.shape, image.squeeze().shape):
        raise DeblurError("The nsr must be at least 0: one number, or one for every frequency.")
    signal = np.maximum(signal, 1e-150)
    if noise.ndim or signal.ndim:  # an arbitrary spectrum need not be symmetric
        otf = psf2otf(psf, image.shape)
        ratio = (noise.reshape(image.shape) if noise.ndim else noise) / signal
        response = wiener_response(otf, abs(otf) ** 2, ratio, GUARD / signal)
        return from_unit(scipy.fft.ifftn(response * scipy.fft.fftn(values)).real, image.dtype)
    model, shape = _model(values, psf)
    restored = model.deconvolved(model.observed, float(noise / signal), float(GUARD / signal))
    return from_unit(psf_first(restored.reshape(shape), psf), image.dtype)


def deconvreg(
    image: Any, psf: Any, noise_power: Any = 0, lrange: Any = None, regop: Any = None
) -> tuple[np.ndarray, float]:
    """Regularised deconvolution. Returns the image and the Lagrange multiplier."""
    image, psf = classes.problem(image, psf)
    noise_power = checks.number("noise power", given(noise_power, 0), 0)
    limits = [checks.number("multiplier", x, 0) for x in np.ravel(given(lrange, [1e-9, 1e9]))]
    if limits[0] > limits[-1]:
        raise DeblurError(f"The range {limits} runs backwards; give the smaller end first.")
    regop = given(regop, None)
    if regop is not None:
        psf = classes.with_axes(psf, classes.matrix(regop).ndim)
    model, shape = _model(to_unit(image, image.dtype), psf)
    if regop is None:
        spanned = tuple(
            n if size > 1 else 1 for n, size in zip(model.shape, psf.shape, strict=True)
        )
        stiffness = fourier.laplacian_spectrum(spanned, model.observed) ** 2
    else:
        operator = classes.with_axes(classes.matrix(regop).astype(float), psf.ndim)
        stiffness = fourier.power(fourier.transfer(operator, model.shape, model.observed))

    multiplier = limits[0]
    if limits[0] < limits[-1]:
        from scipy.optimize import fminbound

        power = fourier.power(fft.rfftn(model.observed, psf.ndim))
        power[..., 1 : (model.shape[-1] + 1) // 2] *= 2  # for the half that is not stored
        power = power.reshape(-1, *model.blur.power.shape)
        energy = len(power) * power.sum(0) * stiffness**2

        def mismatch(mu: float) -> float:
            residual = mu**2 * np.sum(energy / ((model.blur.power + mu * stiffness) ** 2 + GUARD))
            return abs(residual - image.size * noise_power)

        # MATLAB's loose tolerance shapes its answer, so an exact root would not match.
        multiplier = float(fminbound(mismatch, limits[0], limits[-1], xtol=1e-4))
    restored = model.deconvolved(model.observed, multiplier * stiffness, GUARD)
    return from_unit(psf_first(restored.reshape(shape), psf), image.dtype), multiplier
