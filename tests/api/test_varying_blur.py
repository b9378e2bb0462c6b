"""A turning camera, a moving subject, missed focus, and changing only a part."""

import dask.array
import numpy as np
import pytest
import skimage.data
from PIL import Image
from scipy import ndimage
from support import SHAKE, as_bytes, colour, gain, grey, photograph

import deblur
from deblur.analysis.light import Light
from deblur.core.tone import ToneCurve
from deblur.estimation import families, local_refinement
from deblur.io.psfs import write_psf
from deblur.pipeline import pictures

INNER = np.s_[24:-24, 24:-24]
STREAK = deblur.psf.motion(15, 25)


def noisy(scene):
    return as_bytes(scene + np.random.default_rng(0).normal(0, 0.004, scene.shape))


@pytest.fixture(scope="module")
def rolled():
    """Three degrees of roll along a bent path, by SciPy's interpolation."""
    truth = skimage.data.stereo_motorcycle()[0][60:420, 150:570].mean(-1) / 255
    times = np.linspace(-1, 1, 25)
    poses = (ndimage.rotate(truth, 1.5 * t, reshape=False, mode="reflect") for t in times)
    shifts = [(3 * t, 4 * t**2 - 1.44) for t in times]
    views = [ndimage.shift(x, by, mode="reflect") for x, by in zip(poses, shifts, strict=True)]
    seen = noisy(np.mean(views, 0))
    return seen, truth, deblur.blind(seen)


def test_a_turning_camera_is_found_and_beats_one_psf(rolled):
    seen, truth, result = rolled
    assert float(result.summary.split(" degrees of roll")[0].split()[-1]) == pytest.approx(
        3, abs=0.7
    )
    uniform = deblur.blind(seen, uniform=True)
    assert "roll" not in uniform.summary
    assert gain(result.image[INNER] / 255, uniform.image[INNER] / 255, truth[INNER]) > 2
    assert result.psf_at(180, 5).shape != result.psf_at(180, 414).shape
    np.testing.assert_allclose(result.psf_at(179.5, 209.5), result.psf, atol=1e-6)
    with pytest.raises(deblur.DeblurError, match="not in the 420 x 360"):
        result.psf_at(360, 0)


def test_its_stored_blur_gives_the_same_picture_and_fits_no_other(rolled, tmp_path):
    seen, _, result = rolled
    write_psf(path := tmp_path / "blur.npz", result.blur)
    np.testing.assert_array_equal(deblur.restore(seen, path).image, result.image)
    np.testing.assert_allclose(np.load(path, allow_pickle=False)["psf"], result.psf)
    with pytest.raises(deblur.DeblurError, match="420 x 360 picture but this one is 420 x 359"):
        deblur.restore(seen[1:], path)
    with pytest.raises(deblur.DeblurError, match="give it to restore"):
        deblur.wiener(seen, path)


def test_tiles_chunks_and_total_variation_take_a_blur_that_varies(rolled):
    seen, truth, result = rolled
    tiled = deblur.restore(seen, result.blur, memory="45MB").image
    chunked = deblur.restore(dask.array.from_array(seen, (180, 210)), result.blur).image.compute()
    for other in tiled, chunked:
        difference = abs(other / 255 - result.image / 255)
        assert 0 < difference.mean() < 0.006
        assert max(difference[INNER].mean(axis).max() for axis in (0, 1)) < 0.012
    classical = deblur.restore(seen, result.blur, prior="classical").image
    assert gain(classical[INNER] / 255, seen[INNER] / 255, truth[INNER]) > 2


def test_the_focal_length_comes_from_exif():
    exif = Image.Exif()
    exif.get_ifd(0x8769)[41989] = 28

    @pictures.takes_pictures
    def blind(image, method=None, focal_length=None, **options):
        return focal_length

    assert blind(deblur.Picture(grey(), "YX", exif=exif.tobytes())) == 28


def layered(front_psf, back_psf):
    """A motorcycle's engine, cut out, before a table."""
    front = skimage.data.stereo_motorcycle()[0][90:470, 170:630].mean(-1) / 255
    back = skimage.data.coffee()[10:390, 70:530].mean(-1) / 255
    y, x = np.indices(back.shape)
    matte = 1.0 * (np.hypot((y - 190) / 105, (x - 240) / 130) < 1)
    cover, smeared = (ndimage.convolve(layer, front_psf) for layer in (matte, front * matte))
    seen = smeared + ndimage.convolve(back, back_psf) * (1 - cover)
    return noisy(seen), back + matte * (front - back), matte > 0


def test_a_moving_subject_is_restored_and_its_background_kept(run):
    seen, truth, inside = layered(STREAK, [[1]])
    verdict = deblur.assess(seen)
    assert (verdict.part, verdict.part_share) == ("motion", pytest.approx(inside.mean(), abs=0.1))
    Image.fromarray(seen).save("a.png")
    record = run("blind a.png -o b.png --save-psf a.npy --report report.png --json").json()[0]
    assert "moving subject" in record["summary"]
    assert "only the central PSF" in record["notes"][0]
    result = np.asarray(Image.open("b.png"))
    assert gain(result[inside] / 255, seen[inside] / 255, truth[inside]) > 2
    far = ndimage.distance_transform_edt(~inside) > 30
    np.testing.assert_array_equal(result[far], seen[far])
    rim = ~far & ~inside
    assert gain(result[rim] / 255, seen[rim] / 255, truth[rim]) > -0.5


@pytest.mark.parametrize("background", [STREAK, deblur.psf.disk(6)], ids=["panned", "bokeh"])
def test_a_sharp_subject_is_left_alone(background):
    seen = layered([[1]], background)[0]
    np.testing.assert_array_equal(deblur.blind(seen).image, seen)


def test_only_changes_its_region_and_sees_nothing_else(run):
    seen, truth = (as_bytes(x) for x in photograph(colour(200), SHAKE, 0.004))
    mask = np.zeros(seen.shape[:2], bool)
    mask[30:150, 20:160] = True
    result = deblur.restore(seen, SHAKE, only=(20, 30, 140, 120)).image
    np.testing.assert_array_equal(result[~mask], seen[~mask])
    assert gain(result[mask] / 255, seen[mask] / 255, truth[mask] / 255) > 3

    other = np.where(mask[..., None], seen, 255 - seen)
    Image.fromarray(other).save("a.png")
    Image.fromarray(mask).save("mask.png")
    np.save("psf.npy", SHAKE)
    run("restore a.png --psf psf.npy --only mask.png -o b.png")
    np.testing.assert_array_equal(Image.open("b.png"), np.where(mask[..., None], result, other))


def test_blind_reads_the_blur_only_there():
    seen, truth, inside = layered(deblur.psf.disk(4), [[1]])
    face = ndimage.binary_erosion(inside, iterations=4)
    result = deblur.blind(seen, only=face)
    np.testing.assert_array_equal(result.image[~face], seen[~face])
    assert gain(result.image[face] / 255, seen[face] / 255, truth[face]) > 2
    assert result.psf_at(0, 0).tolist() == [[1]]


@pytest.mark.parametrize(
    ("only", "message"),
    [
        ((100, 0, 61, 10), "does not lie within the 160 x 160"),
        (np.ones((160, 80)), "mask is 80 x 160"),
        (np.zeros((160, 160)), "all black"),
        ((1, 2, 3), "neither a box nor a mask"),
    ],
)
def test_a_bad_region_gets_one_line(only, message):
    for call in deblur.blind, lambda x, only: deblur.restore(x, SHAKE, only=only):
        with pytest.raises(deblur.DeblurError, match=message):
            call(grey(), only=only)


def test_everywhere_removes_a_defocus_that_grows_across_the_frame():
    truth = skimage.data.stereo_motorcycle()[0][120:380, 130:610].mean(-1) / 255
    radii = np.linspace(0.5, 5, 12)
    bands = [
        ndimage.convolve(truth, deblur.psf.disk(r))[:, 40 * i :][:, :40]
        for i, r in enumerate(radii)
    ]
    seen = noisy(np.hstack(bands))
    result = deblur.blind(seen, everywhere=True)
    assert gain(result.image / 255, seen / 255, truth) > 1.5
    assert len(result.psf_at(130, 440)) > len(result.psf_at(130, 40)) + 4


def test_near_things_that_moved_further_get_their_own_psf():
    truth = skimage.data.stereo_motorcycle()[0][50:434, 130:610].mean(-1) / 255
    far, near = deblur.psf.motion(9, 20), deblur.psf.motion(17, 20)
    is_near = np.arange(480) >= 288
    seen = np.where(is_near, *(ndimage.convolve(truth, psf) for psf in (near, far)))
    lattice = local_refinement.Lattice.on(seen.shape, 17)
    starts = [deblur.psf.motion(13, 20)] * len(lattice.places)
    light = Light.of([noisy(seen) / np.float32(255)], ToneCurve())
    field = lattice.field(local_refinement.refined(light, 0.004, lattice, starts), seen.shape)
    assert families.extent(field.at(190, 100)) == pytest.approx(9, abs=2)
    assert families.extent(field.at(190, 430)) == pytest.approx(17, abs=2)
