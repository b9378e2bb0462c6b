"""The best restoration with a known PSF: choosing its tone curve, noise levels and prior."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from deblur.analysis import borders, outliers
from deblur.analysis.exposure import Exposure, at_stored_contrast
from deblur.analysis.noise_fit import Sample, filled, local_samples, noise_level, noise_words
from deblur.analysis.overlays import find_overlays
from deblur.analysis.source import Source
from deblur.analysis.spectrum import fit_spectra
from deblur.core import colour, threads
from deblur.core.boxes import Box
from deblur.core.errors import DeblurError
from deblur.core.tone import IDENTITY, SRGB, ToneCurve
from deblur.estimation import tone_curve
from deblur.methods import counts
from deblur.methods.plan import PARALLEL_TILE, Plan
from deblur.methods.tile_restorer import NO_DOUBT, Doubt, TileRestorer, restore_region
from deblur.operators.protocol import LinearBlur
from deblur.operators.uniform import UniformBlur
from deblur.operators.varying import redundancy
from deblur.psf.field import Kernel, PSFField

Prior = Literal["auto", "learned", "classical"]

SMALLEST_FOR_NETWORK = 16  # pixels a side
SMALLEST_FOR_CURVE = 48
CURVE_PIXELS = 260_000
PATCH_ARRAYS = 4  # for the patches' spectra
PATH_DOUBT, DEFOCUS_DOUBT = Doubt(motion=0.8), Doubt(focus=1.0)  # no such field is exact


def _doubt_of(kernel: Kernel) -> Doubt:
    if not isinstance(kernel, PSFField):
        return NO_DOUBT
    return DEFOCUS_DOUBT if kernel.is_defocus else PATH_DOUBT


def _only_blur(whole: Sample, may_have_overlays: bool) -> Sample:
    """A sample without the borders, hot pixels and overlays that would be measured as noise."""
    sample, psf = whole
    if psf.ndim == 2:
        where = borders.inside(sample)
        bars = [(x.start, n - x.stop) for x, n in zip(where, sample.shape[1:], strict=True)]
        sample = np.pad(sample[:, *where], [(0, 0), *bars], "edge")
    if may_have_overlays and (overlays := find_overlays(sample, max(psf.shape))) is not None:
        sample = filled(np.where(overlays, np.nan, sample))
    if psf.ndim > 1 and sample.shape[-1] > 2:
        roughly = float(np.std(np.diff(sample[..., ::4, :]))) / 2
        if (hot := outliers.hot_pixels(sample, psf, roughly)) is not None:
            sample = filled(np.where(hot, np.nan, sample))
    return Sample(sample, psf)


def curve_words(curve: ToneCurve) -> str:
    if curve.is_identity:
        return "blur in stored values"
    return f"blur in light (tone exponent {curve.exponent:.1f})"


@dataclass(frozen=True)
class Restore:
    strength: float = 1.0
    prior: Prior = "auto"
    linear: bool | None = None  # whether to undo sRGB; None decides from the picture
    tone_exponent: float | None = None  # of a stored blur, in place of that decision
    sampled: Box | None = None  # where the PSF is known to hold; elsewhere it would pass for noise

    def _curve(self, source: Source, samples: list[Sample]) -> ToneCurve:
        white = source.coding.white / source.coding.span
        can_tell = source.is_photographic and min(source.shape) >= SMALLEST_FOR_CURVE
        curve = IDENTITY
        if self.linear:
            curve = SRGB
        elif self.linear is None and self.tone_exponent is not None:
            curve = ToneCurve(self.tone_exponent)
        elif self.linear is None and can_tell:
            count = -(-CURVE_PIXELS // samples[0].planes[0].size)
            scaled = [Sample(x / np.float32(white), psf) for x, psf in samples[:count]]
            curve = tone_curve.estimate(scaled, restore_region)
        if not curve.is_identity:
            source.check_white()
        return replace(curve, white=white)

    def plan(self, source: Source, blur: LinearBlur) -> Plan:
        has_curve = bool(self.linear) or self.tone_exponent not in (None, 1)
        if not has_curve and (plan := counts.plan_restore(source, blur, self.prior, self.strength)):
            return plan
        psf = blur.psf
        is_picture = psf.ndim == 2 and min(source.shape) >= SMALLEST_FOR_NETWORK
        if self.prior == "learned" and not is_picture:
            raise DeblurError(
                f"The learned prior needs a 2-D PSF and {SMALLEST_FOR_NETWORK} pixels a side; "
                "use the classical prior."
            )
        learned = is_picture and self.prior != "classical"
        overlaid = is_picture and source.is_photographic
        samples = local_samples(source.part(self.sampled) if self.sampled else source, blur.kernel)
        samples = threads.parallel_map(lambda x: _only_blur(x, overlaid), samples)
        exposure = Exposure.of(source.levels, self._curve(source, samples))

        def evened(sample: Sample) -> np.ndarray:
            light = exposure.curve.to_light(sample.planes)
            light = exposure.separated(light, UniformBlur(sample.psf, light.shape))[0]
            return colour.to_opponent(at_stored_contrast(light, exposure.curve, max(psf.shape)))

        psfs = psf if blur.kernel is psf else [sample.psf for sample in samples]
        spectra = fit_spectra(np.stack(threads.parallel_map(evened, samples)), psfs)
        doubt = _doubt_of(blur.kernel)
        solver = TileRestorer(exposure, spectra, self.strength, learned, overlaid, doubt)

        used, curve = "learned" if learned else "classical", exposure.curve
        assumed = replace(spectra[0], effective=solver.noise)
        settings = {
            "prior": used,
            "strength": self.strength,
            "noise": noise_level(source, assumed),
            "linear": not curve.is_identity,
            "tone_exponent": curve.exponent,
        }
        words = [curve_words(curve), noise_words(source, assumed), f"{used} prior"]
        summary = f"{', '.join(words)}, strength {self.strength:g}"
        arrays = 28 + 8 * (not curve.is_identity) + 76 * learned // source.channels
        if isinstance(blur.kernel, PSFField):
            arrays += round(PATCH_ARRAYS * redundancy(blur.kernel))
        return Plan(solver, arrays, settings, summary, PARALLEL_TILE)
