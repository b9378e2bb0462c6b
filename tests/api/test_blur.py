import numpy as np
import pytest
from scipy import ndimage
from support import SHAKE, as_bytes, colour

import deblur

FLAT = np.full((300, 300), 0.5)


def test_is_circular_convolution_rounded():
    image = as_bytes(colour())
    expected = ndimage.convolve(image.astype(float), SHAKE[..., None], mode="wrap")
    np.testing.assert_allclose(deblur.blur(image, SHAKE), expected, atol=0.501)


@pytest.mark.parametrize(
    ("kind", "amount", "deviation"),
    [
        ("noise", 0.02, 0.02),
        ("poisson", 200, 0.05),
        ("speckle", 0.1, 0.05),
        ("salt_and_pepper", 0.04, 0.1),
    ],
)
def test_noise_has_its_stated_spread_and_follows_the_seed(kind, amount, deviation):
    first, again, other = (deblur.blur(FLAT, [[1]], rng=n, **{kind: amount}) for n in (0, 0, 1))
    assert (first.mean(), first.std()) == pytest.approx((0.5, deviation), rel=0.03)
    assert (first == again).all()
    assert (first != other).any()
