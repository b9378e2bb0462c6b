"""What every restorer with a known PSF must do."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support import RESTORERS, SHAKE, as_bytes, beads, colour, gain, grey, photograph

import deblur


@pytest.fixture(params=RESTORERS)
def restored(request):
    return lambda *args, **options: RESTORERS[request.param](*args, **options).image


@pytest.mark.parametrize("noise", [0, 0.01, 0.05])
@pytest.mark.parametrize("scene", [grey, colour])
def test_improves_the_frame_and_its_border(restored, scene, noise):
    seen, truth = photograph(scene(), noise=noise)
    result = restored(seen, SHAKE)
    rim = np.ones(seen.shape[:2], bool)
    rim[5:-5, 5:-5] = False
    assert gain(result, seen, truth) > 2
    assert gain(result[rim], seen[rim], truth[rim]) > 1


def test_improves_photon_counts_and_jpegs(restored):
    seen, truth = photograph(grey(), noise=0)
    counts = np.random.default_rng(0).poisson(seen * 300) / 300
    Image.fromarray(as_bytes(seen)).save(file := io.BytesIO(), "JPEG", quality=70)
    for spoiled in counts, np.asarray(Image.open(file)) / 255:
        assert gain(restored(spoiled, SHAKE), spoiled, truth) > 2


def test_improves_with_a_slightly_wrong_psf(restored):
    seen, truth = photograph(grey(), deblur.psf.motion(15, 30), 0.002)
    assert gain(restored(seen, deblur.psf.motion(16, 33)), seen, truth) > 1.5


@pytest.mark.parametrize("psf", [SHAKE, deblur.psf.disk(6), np.ones((2, 4))])
def test_flat_stays_flat(restored, psf):
    flat = np.full((50, 61), 0.5)
    np.testing.assert_allclose(restored(flat, psf), 0.5, atol=1e-4)
    np.testing.assert_allclose(deblur.lucy(flat, psf, 50).image, 0.5, atol=1e-4)


@pytest.mark.parametrize("top", [4000, 1e-9])
def test_scale_does_not_matter(restored, top):
    seen = as_bytes(photograph(grey())[0])
    scaled = restored(seen * (top / 255), SHAKE) * (255 / top)
    np.testing.assert_allclose(scaled.clip(0, 255), restored(seen, SHAKE), atol=0.6)


def test_zeros(restored):
    np.testing.assert_allclose(restored(np.zeros((40, 40)), SHAKE), 0, atol=1e-12)
    seen = photograph(grey())[0]
    seen[:70] = 0
    assert np.isfinite(restored(seen, SHAKE)).all()
    scene = grey()
    scene[:80] = 0
    seen = np.random.default_rng(0).poisson(photograph(scene, noise=0)[0].clip(0) * 5000) / 5000
    assert abs(restored(seen, SHAKE)[:30]).max() < 0.03


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_pixel_is_missing(restored, bad):
    seen = photograph(grey())[0]
    clean = restored(seen, SHAKE)
    seen[70, 80] = bad
    assert abs(restored(seen, SHAKE) - clean).max() < 0.06


def test_negative_values(restored):
    seen, truth = (x - 0.4 for x in photograph(grey()))
    assert gain(restored(seen, SHAKE), seen, truth) > 2


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "i4", "f2", "f4", "f8", ">u2"])
def test_odd_read_only_strided_arrays_keep_shape_and_type(restored, dtype):
    seen, truth = (x[:101, :97].T * 100 for x in photograph(grey()))
    stored = np.repeat(seen.clip(0), 2, axis=1).astype(dtype)[:, ::2]
    stored.flags.writeable = False
    result = restored(stored, SHAKE.T)
    assert (result.shape, result.dtype.name) == ((97, 101), stored.dtype.name)
    assert gain(result.astype(float), seen, truth) > 2


def test_a_single_row(restored):
    psf = deblur.psf.motion(9, 0)
    seen, truth = photograph(grey(350)[90:91], psf, 0.002)
    assert gain(restored(seen, psf), seen, truth) > 1


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (5, 4, 3), (1, 17)])
def test_images_smaller_than_the_psf(restored, shape):
    seen = np.random.default_rng(0).uniform(0.69, 0.71, shape)
    result = restored(seen, SHAKE)
    assert result.shape == shape
    assert result.mean() == pytest.approx(seen.mean(), abs=0.01)
    assert abs(result - seen).max() < 0.05


def test_grey_in_three_channels_gains_no_colour(restored):
    seen, truth = photograph(grey())
    result = restored(np.dstack([seen] * 3), SHAKE)
    assert np.ptp(result, axis=-1).max() < 1 / 255
    assert gain(result[..., 0], seen, truth) > 2


def test_colour_gets_no_cast(restored):
    seen, truth = photograph(colour())
    result = restored(seen, SHAKE)
    np.testing.assert_allclose(result.mean((0, 1)), truth.mean((0, 1)), atol=0.003)
    assert gain(*(np.diff(x, axis=-1) for x in (result, seen, truth))) > 1


def test_one_psf_for_each_channel(restored):
    psfs = [np.pad(deblur.psf.disk(r), 4 - r) for r in (2, 4)]
    seen, truth = np.stack([photograph(grey(), psf, 0.003) for psf in psfs], 1)
    result = restored(seen, psfs, channel_axis=0)
    assert min(map(gain, result, seen, truth, strict=True)) > 2
    np.testing.assert_array_equal(result, list(map(restored, seen, psfs, strict=True)))


@pytest.mark.parametrize("name", ["wiener", "lucy", "learned"])
@pytest.mark.parametrize("depth", [24, 7])
def test_volumes_even_with_a_psf_deeper_than_the_stack(name, depth):
    psf = deblur.psf.gaussian(sigma=(2, 1.2, 1.2))
    seen, truth = photograph(beads((depth + 16, 56, 56)), psf, 0.3)
    result = RESTORERS[name](seen, psf).image
    planewise = RESTORERS[name](seen, psf.sum(0)).image
    assert gain(result, seen, truth) > (3 if depth > len(psf) else 2)
    assert gain(result, planewise, truth) > 0.3


@pytest.mark.parametrize(
    ("psf", "cause"),
    [([[1, np.nan]], "NaN"), (np.ones((3, 3, 3)), "3 axes"), (np.zeros((3, 3)), "zeros")],
)
def test_bad_psfs_are_named(restored, psf, cause):
    with pytest.raises(deblur.DeblurError, match=cause):
        restored(grey(), psf)


@pytest.mark.parametrize("name", ["learned", "classical"])
def test_hot_pixels_do_not_ring(name):
    seen, truth = photograph(grey() * 0.7, noise=0.005)
    plain = RESTORERS[name](seen, SHAKE).image
    seen[[20, 75, 120], [100, 30, 60]] = 1, 1, 0
    assert gain(RESTORERS[name](seen, SHAKE).image, plain, truth) > -1


@pytest.mark.parametrize("name", ["learned", "classical"])
def test_clipped_lights_do_not_ring(name):
    scene = grey() * 0.7
    scene[40:44, 40:44] = scene[100:103, 110:113] = 25
    seen, truth = (x.clip(0, 1) for x in photograph(scene, noise=0.005))
    lit, unlit = RESTORERS[name](seen, SHAKE), photograph(grey() * 0.7, noise=0.005)[0]
    # Lamps raise the measured noise of so small a picture; equal smoothing leaves only ringing.
    ratio = lit.settings["noise"] / RESTORERS[name](unlit, SHAKE).settings["noise"]
    result, plain = lit.image.clip(0, 1), RESTORERS[name](unlit, SHAKE, ratio**2).image
    away = ~ndimage.binary_dilation(truth == 1, iterations=12)
    assert gain(result[away], plain[away], truth[away]) > -1


def test_lucy_keeps_flux_and_the_offset_and_can_write_floats():
    psf, stars = deblur.psf.gaussian(sigma=2), np.zeros((80, 80))
    stars[[25, 50], [30, 55]] = 1.2e6
    seen = np.random.default_rng(0).poisson(ndimage.convolve(stars, psf)).astype("u2") + 100
    result = deblur.lucy(seen, psf, 30, offset=100, dtype="float32").image
    assert result.max() > 65535
    assert np.median(result) == pytest.approx(100, abs=0.5)
    assert (result - 100).sum() == pytest.approx(2.4e6, rel=0.003)


def test_linear_light_suits_a_blur_that_happened_there():
    seen, truth = (x.clip(0) ** (1 / 2.2) for x in photograph(grey() ** 2.2, noise=0.001))
    encoded, linear = (deblur.restore(seen, SHAKE, linear=x).image for x in (False, True))
    assert gain(linear, encoded, truth) > 1


def test_strength_smooths():
    seen = photograph(colour())[0]
    weak, usual, strong = (deblur.restore(seen, SHAKE, x).image for x in (0.3, 1, 4))
    assert (
        abs(np.diff(weak, axis=0)).mean()
        > abs(np.diff(usual, axis=0)).mean()
        > abs(np.diff(strong, axis=0)).mean()
    )


def test_the_network_beats_total_variation():
    gains = []
    for seen, truth in map(photograph, (colour(), grey(), colour(300), grey(300))):
        learned, classical = (RESTORERS[x](seen, SHAKE).image for x in ("learned", "classical"))
        gains.append(gain(learned, classical, truth))
    assert min(gains) > 0
    assert np.mean(gains) > 0.4


@pytest.mark.parametrize("noise", [0.003, 0.01, 0.05])
def test_the_noise_is_measured(noise):
    seen = photograph(grey(300), deblur.psf.disk(4), noise)[0]
    assert deblur.wiener(seen, deblur.psf.disk(4)).settings["noise"] == pytest.approx(noise, 0.15)


def test_linear_light_refuses_floats_whose_white_is_unknown():
    with pytest.raises(deblur.DeblurError, match="white"):
        deblur.wiener(grey() * 255, SHAKE, linear=True)


def test_bars_around_a_picture_stay_and_do_not_ring():
    seen, truth = photograph(grey(300))
    result = deblur.restore(np.pad(seen, [(30, 30), (0, 7)]), SHAKE).image
    assert not result[:30].any()
    assert gain(result[30:-30, :-7], deblur.restore(seen, SHAKE).image, truth) > -0.3
