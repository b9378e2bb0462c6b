"""Restoring one tile: what is not blur is set apart, a prior restores the rest, a critic checks."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from deblur.analysis import borders, outliers
from deblur.analysis.exposure import Exposure, at_stored_contrast
from deblur.analysis.light import CLIPPED, Light
from deblur.analysis.overlays import find_overlays
from deblur.analysis.spectrum import Spectrum, fit_spectra
from deblur.assessment import critic
from deblur.core import arrays, boxes, colour
from deblur.core.arrays import Array
from deblur.estimation.scoring import RestoredRegion
from deblur.methods.classical import TV_ITERATIONS, classical_steps
from deblur.methods.plan import Tile
from deblur.networks import prior
from deblur.networks.runtime import MULTIPLE
from deblur.operators.uniform import UniformBlur
from deblur.solvers.learned_prior import learned_prior
from deblur.solvers.loop import iterate
from deblur.solvers.saturation import Separation

NOISE_SHARE = 0.9
FIELD_ERROR = 0.15  # of the scene's detail, for the classical prior; the spectrum hardly shows it
UNSEEN_ERROR = 2.3  # a wrong PSF shows only in the spectrum's dips, but does harm everywhere
FEWEST_CLIPPED = 16
NEAR_WHITE = 0.9
MOST_STRETCH = 2.5
HEADROOM = 2.5  # over the brightest light of a region that is stretched, and has not clipped


class Doubt(NamedTuple):
    """How far the true PSF may stray from the given one, from place to place; see `Degradation`."""

    motion: float = 0.0
    focus: float = 0.0


NO_DOUBT = Doubt()


def _either(one: Array | None, other: Array | None) -> Array | None:
    return other if one is None else one if other is None else one | other


@dataclass(frozen=True)
class TileRestorer:
    """Tiles hold stored values, and so do the results."""

    exposure: Exposure
    spectra: list[Spectrum]
    strength: float = 1.0
    learned: bool = True  # or else total variation
    may_have_overlays: bool = False
    doubt: Doubt = NO_DOUBT

    @property
    def noise(self) -> float:
        white, effective = self.spectra[0].white, self.spectra[0].effective
        return white + UNSEEN_ERROR * (effective - white) if self.learned else effective

    def __call__(self, tile: Tile) -> Array:
        """Plain borders were added after the blur, so they stay as they are."""
        psf = tile.blur.psf
        where = borders.inside(tile.planes) if psf.ndim == 2 else ()
        if not where or boxes.extent(where) == tile.blur.frame_shape:
            return self._within_borders(tile)
        inner = tile.part(where)
        if tile.blur.boundary == "circular":  # what is inside a border does not wrap
            inner = replace(inner, blur=UniformBlur(psf, inner.planes.shape))
        framed = arrays.namespace(tile.planes).asarray(tile.planes, copy=True)
        framed[:, *where] = self._within_borders(inner)
        return framed

    def _within_borders(self, tile: Tile) -> Array:
        xp = arrays.namespace(tile.planes)
        if xp.max(tile.planes) == xp.min(tile.planes):
            return tile.planes
        exposure, shift = self.exposure.centred()
        stored = xp.astype(tile.planes - shift, xp.float32, copy=False)
        noise = self.spectra[0].white * stored.shape[0] ** 0.5
        hot = outliers.hot_pixels(stored, tile.blur.psf, noise)
        found = (
            find_overlays(arrays.to_host(stored), max(tile.blur.psf.shape))
            if self.may_have_overlays
            else None
        )
        overlays = None if found is None else xp.asarray(found[None])
        gaps = _either(hot, tile.missing)
        if gaps is None and xp.all(stored == stored[:1, ...]):  # grey, stored as colour
            stored = stored[:1, ...]

        known = replace(tile, planes=stored, missing=_either(gaps, overlays))
        if self.learned:
            scene = self._where_better(known, *self._learned(known, exposure), gaps)
        else:
            scene = self._classical(known, exposure)
        if overlays is not None:
            scene = xp.where(overlays, stored, scene)
        scene = xp.astype(scene, tile.planes.dtype, copy=False) + shift
        return xp.broadcast_to(scene, tile.planes.shape)

    def _classical(self, tile: Tile, exposure: Exposure) -> Array:
        curve = exposure.curve
        light, saturation = exposure.separated(curve.to_light(tile.planes), tile.blur, tile.missing)
        model = replace(tile, planes=light).periodic(exposure.mean)
        error = FIELD_ERROR * any(self.doubt)
        spectra = [x.with_noise(error * x.detail) for x in self.spectra[: light.shape[0]]]
        steps = classical_steps(model, spectra, self.strength)
        scene = iterate(steps, TV_ITERATIONS, tile.observe)
        scene = colour.from_opponent(model.crop(scene)) + exposure.mean
        return curve.to_stored(scene + saturation.excess if saturation else scene)

    def unrolled(
        self, lit: Tile, exposure: Exposure, saturation: Separation | None
    ) -> tuple[Array, Array]:
        """The scene and its grey residual after the network's stages, for a tile of light."""
        model = lit.periodic(exposure.mean, MULTIPLE)
        gain, spectrum = NOISE_SHARE * self.strength**0.5, self.spectra[0]
        told = prior.Degradation(
            self.noise * gain, spectrum.white * gain, spectrum.detail, *self.doubt
        )
        steps = learned_prior(model, exposure.mean, exposure.curve, told, saturation)
        scene, residual = iterate(steps, prior.STAGES, lit.observe)
        return colour.from_opponent(scene), residual

    def _learned(self, tile: Tile, exposure: Exposure) -> tuple[Array, Array]:
        xp, curve = arrays.namespace(tile.planes), exposure.curve
        light, saturation = exposure.separated(curve.to_light(tile.planes), tile.blur, tile.missing)
        scene, residual = self.unrolled(replace(tile, planes=light), exposure, saturation)
        if not saturation or exposure.ceiling is None:
            return scene, residual
        # The network draws a light's outline better than Lucy does, but not its power.
        light = curve.to_light(scene)
        white = exposure.least + NEAR_WHITE * (exposure.ceiling - exposure.least)
        return xp.where(light > white, curve.to_stored(light + saturation.excess), scene), residual

    def _where_better(self, tile: Tile, scene: Array, residual: Array, gaps: Array | None) -> Array:
        """The input stays wherever the critic finds the restoration no better."""
        xp = arrays.namespace(scene)
        observed = tile.planes if gaps is None else xp.where(gaps, scene, tile.planes)
        seen = observed if tile.missing is None else xp.where(tile.missing, scene, observed)
        low, high = xp.min(seen), xp.max(seen)
        # Thin ink is far darker than its blur; what is far brighter is a light source.
        least, most = low - (high - low), high + (high - low) / 4
        pair = (xp.mean(xp.clip(x, least, most), axis=0) for x in (seen, scene))
        # The critic knows pictures whose white is 1, not stretched ones.
        stretch = np.float32(np.clip(self.exposure.curve.white, 1, MOST_STRETCH))
        before, after, unexplained = (arrays.to_host(x) / stretch for x in (*pair, residual))
        length = max(tile.blur.psf.shape)
        # A circular tile does not truly wrap, so its overlap rings.
        rim = 2 * length if tile.blur.boundary == "circular" else 0
        judgement, shares = critic.judge(before, after, unexplained, length, rim)
        tile.report(judgement)
        return observed + arrays.like(shares, scene) * (scene - observed)


def restore_region(
    region: Light, psf: np.ndarray, strength: float = 1.0, doubt: Doubt = NO_DOUBT
) -> RestoredRegion:
    """A small grey region as `restore` has it before the critic's say."""
    curve, blur = region.curve, UniformBlur(psf, region.values.shape)
    ceiling = None if curve.is_identity else HEADROOM
    if region.saturated.sum() >= FEWEST_CLIPPED:
        ceiling = float(curve.to_light(np.array(CLIPPED)))
    exposure = Exposure(
        curve, min(float(region.values.min()), 0), ceiling, float(region.values.mean())
    )
    light, saturation = exposure.separated(region.values[None], blur)
    spectra = fit_spectra(at_stored_contrast(light, curve, max(psf.shape))[None], psf)
    restorer = TileRestorer(exposure, spectra, strength, doubt=doubt)
    scene, residual = restorer.unrolled(Tile(light, None, blur), exposure, saturation)
    trust = saturation.trust if saturation else np.ones_like(light)
    return RestoredRegion(scene[0], residual, light[0], trust[0])
