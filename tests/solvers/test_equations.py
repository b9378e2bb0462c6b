"""Each solver against its own equation, written out with dense matrices."""

from itertools import islice

import numpy as np
import pytest
from scipy import ndimage, optimize, signal, special
from support import SHAKE, grey

import deblur
from deblur.operators.periodic import PeriodicModel
from deblur.operators.uniform import UniformBlur
from deblur.solvers.acceleration import ExtrapolationState
from deblur.solvers.loop import iterate
from deblur.solvers.lucy import PoissonData, richardson_lucy
from deblur.solvers.total_variation import total_variation

RNG = np.random.default_rng(0)
PSF = RNG.random((3, 4)) ** 3
PSF /= PSF.sum()
IMAGE = RNG.random((9, 10))


def circular_matrix(shape):
    spikes = np.eye(np.prod(shape)).reshape(-1, *shape)
    return np.array([ndimage.convolve(x, PSF, mode="wrap").ravel() for x in spikes]).T


def test_wiener_solves_the_normal_equations():
    blur, mean = circular_matrix(IMAGE.shape), IMAGE.mean()
    exact = np.linalg.solve(blur.T @ blur + 0.02 * np.eye(90), blur.T @ (IMAGE.ravel() - mean))
    restored = deblur.wiener(IMAGE, PSF, 0.02, "circular").image
    np.testing.assert_allclose(restored.ravel(), exact + mean, atol=1e-9)


def test_filling_the_margin_solves_the_open_problem():
    model = PeriodicModel(IMAGE[None], PSF)
    blur = circular_matrix(model.shape)[model.seen.ravel() > 0]
    exact = np.linalg.solve(blur.T @ blur + 0.02 * np.eye(blur.shape[1]), blur.T @ IMAGE.ravel())
    found = model.deconvolved(model.inpaint(model.smoothly_filled(), 0.02, 80), 0.02)
    np.testing.assert_allclose(found.ravel(), exact, atol=1e-6)


def test_total_variation_reaches_the_minimum_that_scipy_finds():
    blur = circular_matrix(IMAGE.shape)

    def cost(values):
        scene = values.reshape(IMAGE.shape)
        slopes = np.sqrt(sum((np.roll(scene, -1, a) - scene) ** 2 for a in (0, 1)) + 1e-9)
        return np.sum((blur @ values - IMAGE.ravel()) ** 2) / 2 + 0.02 * slopes.sum()

    least = optimize.minimize(cost, IMAGE.ravel(), method="BFGS").fun
    steps = total_variation(PeriodicModel(IMAGE[None], PSF, "circular"), IMAGE[None], 0.02, 0.3)
    assert cost(iterate(steps, 400).ravel()) == pytest.approx(least, rel=1e-3)


def likelihoods(accelerate, count):
    scene = ndimage.gaussian_filter(np.random.default_rng(1).random((40, 40)) ** 8, 0.7) * 900
    psf = deblur.psf.shake(9, 0)
    data = np.random.default_rng(2).poisson(signal.convolve(scene, psf, "valid")).astype(float)
    blur = UniformBlur(psf, data.shape)
    coverage, start = (
        blur.adjoint(np.ones_like(data)) + 1e-9,
        ExtrapolationState(np.ones(scene.shape)),
    )
    for path, _ in islice(
        richardson_lucy(blur, PoissonData(data), coverage, start, accelerate), count
    ):
        assert path.current.min() >= 0
        predicted = signal.convolve(path.current, psf, "valid")
        yield np.sum(special.xlogy(data, predicted) - predicted)


def test_plain_lucy_never_lowers_the_likelihood():
    assert (np.diff(list(likelihoods(False, 40))) > 0).all()


def test_acceleration_reaches_a_hundred_plain_steps_in_thirty():
    assert max(likelihoods(True, 30)) > max(likelihoods(False, 100))


def test_gaps_filled_on_strips_match_those_filled_on_the_whole_grid():
    seen = deblur.blur(np.tile(grey(340), (2, 2)), SHAKE, 0.01, rng=0)[None, 20:-20, 20:-20]
    results = []
    for missing in None, np.zeros(seen.shape, bool):  # a mask, though empty, rules out strips
        model = PeriodicModel(seen - seen.mean(), SHAKE, missing=missing)
        values = model.inpaint(model.smoothly_filled(), 0.02, 20)
        results.append(model.crop(model.deconvolved(values, 0.02)))
    assert 0 < np.std(results[0] - results[1]) < 0.002
