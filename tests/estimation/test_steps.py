"""Each step of the blind search recovers a planted answer by itself."""

import numpy as np
import pytest
from scipy import ndimage
from support import grey, likeness, photograph, street_lights, through_a_camera

import deblur
from deblur.analysis.cepstrum import cepstral_peaks, mean_periodogram
from deblur.analysis.light import Light
from deblur.core.tone import IDENTITY, ToneCurve
from deblur.estimation import families, kernel_update, l0_refinement, light_streaks
from deblur.estimation.edge_step import next_psf
from deblur.estimation.families import ParametricPSF
from deblur.estimation.kernel_update import EdgeData
from deblur.estimation.likelihood import neg_log_likelihood
from deblur.estimation.pyramid import STEP, PyramidLevel, pyramid
from deblur.networks.edges import gradients
from deblur.psf.geometry import normalised, reframed, rescaled

PSF = deblur.psf.shake(13, seed=1)
NOISE = 0.004


def light_of(psf=PSF, side=256):
    return Light.of([photograph(grey(side), psf, NOISE)[0].astype("f4")], IDENTITY)


def test_the_kernel_update_finds_the_psf_from_the_true_edges():
    edges = gradients(grey(128)).astype("f4")
    seen = ndimage.convolve(edges, PSF[None], mode="wrap")
    psf = np.ones((1, 1))
    for _ in range(8):
        residual = seen - ndimage.convolve(edges, psf[None], mode="wrap")
        psf = kernel_update.updated(psf, [EdgeData(edges[:, None], residual[:, None])], (21, 21))
    np.testing.assert_allclose(psf, reframed(PSF, (21, 21)), atol=0.05 * PSF.max())


def test_pruning_drops_specks_and_keeps_a_faint_tail():
    psf = np.zeros((21, 21))
    psf[10, 8:11], psf[10, 11:18] = 1, 0.1
    specked = psf.copy()
    specked[2, 3] = 0.04
    np.testing.assert_allclose(kernel_update.pruned(normalised(specked)), normalised(psf))


def test_edge_steps_lead_from_a_blob_to_the_psf():
    regions, psf = [light_of()], normalised(ndimage.gaussian_filter(np.pad(PSF, 4), 2.5))
    before = likeness(psf, PSF)
    for _ in range(6):
        psf = next_psf(regions, psf, NOISE, 31)
    assert before < 0.7 < 0.88 < likeness(psf, PSF)


def test_l0_refinement_corrects_the_weights_along_the_path():
    level, wrong = PyramidLevel(light_of(), 1.0, NOISE, 31), normalised(PSF**0.35)
    found = l0_refinement.refined(level, [level.light], wrong, 8, l0_refinement.GENTLE)
    assert 1 - likeness(found, PSF) < (1 - likeness(wrong, PSF)) / 2


def test_the_likelihood_prefers_the_true_psf_to_its_neighbours():
    regions = [light_of().values]
    others = [np.ones((1, 1)), np.flip(PSF), PSF.T, rescaled(PSF, 0.85), rescaled(PSF, 1.15)]
    assert neg_log_likelihood(regions, PSF) < min(neg_log_likelihood(regions, x) for x in others)


@pytest.mark.parametrize(
    "planted",
    [ParametricPSF("motion", 17, 115), ParametricPSF("defocus", 11), ParametricPSF("gaussian", 9)],
    ids=str,
)
def test_a_family_is_fitted_to_a_free_form(planted):
    found, miss = families.fitted(planted.family, planted.psf())
    assert (found.size, found.angle) == pytest.approx((planted.size, planted.angle), rel=0.03)
    assert miss < 0.01 < 0.05 < families.fitted(planted.family, PSF)[1]


def test_the_cepstrum_shows_a_streak_and_a_disk():
    def peaks(psf):
        return cepstral_peaks(mean_periodogram([light_of(psf, 290).values[:256, :256]]))

    streak = peaks(deblur.psf.motion(21, 60))
    assert (streak.length, streak.angle) == pytest.approx((21, 60), abs=1.6)
    assert peaks(deblur.psf.disk(6)).radius == pytest.approx(6, rel=0.05)


def test_the_pyramid_keeps_light_and_finds_the_detail():
    plane = np.full((900, 900), 0.5, "f4")
    plane[500:800, 100:400] = grey(300)
    levels = pyramid(Light.of([plane], IDENTITY), 0.01, 0.2, np.inf)
    np.testing.assert_allclose([level.scale for level in levels], STEP ** np.arange(-4, 1))
    assert levels[0].light.values.mean() == pytest.approx(plane.mean(), abs=1e-3)
    assert min(region.values.std() for region in levels[-1].regions(15, 60_000)) > 0.1


def test_a_light_streak_is_the_psf():
    lights = street_lights((300, 300)) / 8
    seen = through_a_camera(0.4 * grey(300), PSF, lights)[0] / np.float32(255)
    streaks = light_streaks.find_streaks(Light.of([seen], ToneCurve(2.3)), 41)
    assert max(likeness(streak.psf, PSF) for streak in streaks) > 0.9
    assert not light_streaks.find_streaks(light_of(), 41)[2:]


def test_scatter_is_the_light_apart_from_the_path():
    path = np.pad(deblur.psf.motion(15, 30), 10)
    assert kernel_update.scatter(path) == 0
    path[0, 0] = 1 / 3
    assert kernel_update.scatter(path) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize(("exposure", "is_clipped"), [(1, False), (3, True)])
def test_white_paper_is_told_from_overexposure(exposure, is_clipped):
    scene = np.full((120, 120), exposure, np.float32)
    scene[:, 40:80] = 0.5
    seen = deblur.blur(scene, deblur.psf.motion(15, 0)).clip(0, 1)
    assert Light.of([seen], ToneCurve()).without_paper(15).saturated.any() == is_clipped
