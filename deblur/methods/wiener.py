"""The Wiener filter, with a given noise-to-signal ratio or one fitted for each frequency."""

from dataclasses import dataclass

from deblur.analysis.noise_fit import fit_source, noise_level, noise_words
from deblur.analysis.source import Source
from deblur.analysis.spectrum import Spectrum, penalties
from deblur.core.arrays import Array
from deblur.methods.plan import PARALLEL_TILE, Plan, Tile
from deblur.operators.periodic import PeriodicModel
from deblur.operators.protocol import LinearBlur
from deblur.solvers.wiener import wiener, wiener_by_colour

LEAST_NSR = 1e-12  # a ratio of 0 would divide by the OTF's zeros


def fitted_wiener(model: PeriodicModel, spectra: list[Spectrum], strength: float = 1.0) -> Array:
    """The scene on the whole grid, under each opponent colour's fitted spectrum."""
    return wiener_by_colour(model, penalties(spectra, model.laplacian_spectrum()) * strength)


@dataclass(frozen=True)
class Wiener:
    nsr: float | None = None

    def plan(self, source: Source, blur: LinearBlur) -> Plan:
        nsr, mean = self.nsr, source.levels.mean
        spectra = fit_source(source, blur.psf) if nsr is None else []

        def solve(tile: Tile) -> Array:
            model = tile.periodic(mean)
            if nsr is None:
                return model.crop(fitted_wiener(model, spectra)) + mean
            return model.crop(wiener(model, max(nsr, LEAST_NSR))) + mean

        if nsr is not None:
            return Plan(solve, arrays=18, settings={"nsr": nsr}, summary=f"nsr {nsr:g}")
        typical = spectra[0].ratio
        words = noise_words(source, spectra[0])
        return Plan(
            solve,
            arrays=20,
            settings={"nsr": typical, "noise": noise_level(source, spectra[0])},
            summary=f"{words}, nsr fitted by frequency (typically {typical:.2g})",
            best_size=PARALLEL_TILE,
        )
