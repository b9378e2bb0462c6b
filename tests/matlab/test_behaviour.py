"""What no recorded output covers, against SciPy and the formulas written out."""

import numpy as np
import pytest
from scipy import ndimage, signal
from support import SHAKE, as_bytes, gain, grey

from deblur import DeblurError, matlab

SHARP = grey(48)
IMAGE = ndimage.convolve(SHARP, SHAKE, mode="wrap")
KERNEL = np.random.default_rng(0).random((4, 3))


def test_imfilter_full_and_integer():
    np.testing.assert_allclose(
        matlab.imfilter(IMAGE, KERNEL, "full", "conv"), signal.convolve2d(IMAGE, KERNEL), atol=1e-12
    )
    halves = matlab.imfilter(np.uint8([[1, 2, 255]]), [[0.5, 1, 0]])
    assert (halves.dtype, halves.tolist()) == (np.uint8, [[1, 3, 255]])


def test_psf2otf_convolves_circularly_and_otf2psf_undoes_it():
    otf = matlab.psf2otf(KERNEL, IMAGE.shape)
    blurred = np.fft.ifft2(np.fft.fft2(IMAGE) * otf).real
    np.testing.assert_allclose(blurred, ndimage.convolve(IMAGE, KERNEL, mode="wrap"))
    np.testing.assert_allclose(matlab.otf2psf(otf, KERNEL.shape), KERNEL)


def test_deconvwnr_forms_agree_and_restore():
    by_ratio = matlab.deconvwnr(IMAGE, SHAKE, 1e-4)
    assert gain(by_ratio, IMAGE, SHARP) > 8
    np.testing.assert_allclose(matlab.deconvwnr(IMAGE, SHAKE, 3e-4, 3), by_ratio)
    np.testing.assert_allclose(matlab.deconvwnr(IMAGE, SHAKE, np.full((48, 48), 1e-4)), by_ratio)


def test_deconvreg_leaves_the_stated_noise_energy():
    noise = np.random.default_rng(0).normal(0, 0.02, IMAGE.shape)
    restored, _ = matlab.deconvreg(IMAGE + noise, SHAKE, np.sum(noise**2))
    residual = ndimage.convolve(restored, SHAKE, mode="wrap") - IMAGE - noise
    assert np.sum(residual**2) == pytest.approx(np.sum(noise**2), rel=0.02)


def test_one_lucy_step_with_damping_weights_and_readout():
    weights = np.random.default_rng(0).uniform(0.9, 1, IMAGE.shape)
    data, model = weights * (IMAGE + 0.1), ndimage.convolve(IMAGE, SHAKE, mode="wrap") + 0.1
    excess = np.minimum(2 * (data * np.log(data / model) + model - data) / 0.05**2, 1)
    ratio = 1 + excess**9 * (10 - 9 * excess) * (data / model - 1)
    gathered, seen = (ndimage.correlate(x, SHAKE, mode="wrap") for x in (ratio, weights))
    result = matlab.deconvlucy(IMAGE, SHAKE, 1, 0.05, weights, 0.1)
    np.testing.assert_allclose(result, IMAGE * gathered / seen, rtol=1e-6)


def test_subsampling_restores_on_a_finer_grid():
    coarse = IMAGE.reshape(24, 2, 24, 2).mean((1, 3))
    fine = matlab.deconvlucy(coarse, SHAKE, 20, [], [], [], 2)
    assert gain(fine, np.kron(coarse, np.ones((2, 2))), SHARP) > 2


def test_resuming_equals_one_run():
    cell = matlab.deconvlucy(matlab.deconvlucy([IMAGE], SHAKE, 4), SHAKE, 5)
    np.testing.assert_allclose(cell[1], matlab.deconvlucy(IMAGE, SHAKE, 9))
    cells = matlab.deconvblind(*matlab.deconvblind([IMAGE], [KERNEL], 4), 5)
    for resumed, whole in zip(cells, matlab.deconvblind(IMAGE, KERNEL, 9), strict=True):
        np.testing.assert_allclose(resumed[1], whole)


def test_the_psf_constraint_gets_its_arguments():
    def mirrored(psf, axis):
        return (psf + np.flip(psf, axis)) / 2

    image, psf = matlab.deconvblind(as_bytes(IMAGE), KERNEL, 5, mirrored, 1)
    assert image.dtype == np.uint8
    np.testing.assert_allclose(psf, psf[:, ::-1])


@pytest.mark.parametrize(
    ("arguments", "variance"),
    [
        ((), 0.01),
        (("speckle",), 0.0125),
        (("salt & pepper", 0.1), 0.025),
        (("poisson",), 0.5 / 255),
    ],
)
def test_imnoise_variances(arguments, variance):
    noisy = matlab.imnoise(np.full((300, 300), 128, "u1"), *arguments, rng=0)
    assert np.var(noisy / 255) == pytest.approx(variance, rel=0.04)


def test_edgetaper_refuses_a_psf_over_half_the_image():
    with pytest.raises(DeblurError, match="half"):
        matlab.edgetaper(IMAGE, np.ones((25, 25)))
