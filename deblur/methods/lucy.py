"""Richardson-Lucy, with its start and its stopping point."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deblur.analysis.detector import Detector, Subject
from deblur.analysis.noise_fit import fit_source, noise_level, noise_words
from deblur.analysis.source import Source
from deblur.analysis.spectrum import Spectrum
from deblur.core import arrays, colour
from deblur.core.arrays import Array
from deblur.methods.classical import classical_steps
from deblur.methods.counts import QUICK, plan_counts
from deblur.methods.pilot import pilot_tile
from deblur.methods.plan import Plan, Tile
from deblur.operators import protocol
from deblur.operators.protocol import LinearBlur
from deblur.solvers.loop import best_count, iterate
from deblur.solvers.lucy import ANCHOR, FLOOR, PoissonData, back_projected, richardson_lucy

PILOT_ITERATIONS = 12
PILOT_SIDE, PILOT_VOLUME_SIDE, PILOT_PSF_LENGTHS = 320, 96, 5
LIFT = 1.25  # times the lowest sampled value, for lower ones that were not sampled
MOST_AUTOMATIC = {True: 200, False: 1000}  # iterations, with and without acceleration


def _pilot(source: Source, blur: LinearBlur, spectra: list[Spectrum]) -> tuple[Tile, Array]:
    """A sample of the image, and a stand-in for its truth.

    The expected error of any estimate is its distance from the posterior mean plus a constant,
    so a good regularised restoration tells when Lucy is nearest to the truth.
    """
    psf, mean = blur.psf, source.levels.mean
    side = max(PILOT_SIDE, PILOT_PSF_LENGTHS * max(psf.shape))
    tile = pilot_tile(source, blur, (side if psf.ndim < 3 else PILOT_VOLUME_SIDE,) * psf.ndim)
    model = tile.periodic(mean)
    scene = iterate(classical_steps(model, spectra), PILOT_ITERATIONS)
    return tile, colour.from_opponent(model.crop(scene)) + mean


@dataclass(frozen=True)
class Lucy:
    iterations: int | None = None
    accelerate: bool = True
    offset: float | None = None

    def _steps(self, tile: Tile, dark: float, lift: float) -> Iterator[tuple[Array, float]]:
        """Successive frames, from the back-projection: plain Lucy's step from a flat scene."""
        xp, blur = arrays.namespace(tile.planes), tile.blur
        weights = None if tile.missing is None else xp.astype(~tile.missing, tile.planes.dtype)
        data = arrays.at_least(tile.planes + lift, 0.0)
        counts = PoissonData(
            data if weights is None else data * weights, weights, dark, floor=FLOOR
        )
        coverage, start = back_projected(blur, counts)
        for state, misfit in richardson_lucy(
            blur, counts, coverage, start, self.accelerate, ANCHOR
        ):
            yield protocol.crop(blur, state.current), misfit

    def _plain_plan(self, source: Source, blur: LinearBlur) -> Plan:
        # Counts cannot be negative, so a background-subtracted frame is lifted and put back.
        lift = max(-LIFT * source.levels.least, 0.0)
        dark = (self.offset or 0) / source.coding.span
        settings: dict[str, Any] = {}
        count, words = self.iterations, ""
        if count is None:
            spectra = fit_source(source, blur.psf)
            tile, pilot = _pilot(source, blur, spectra)
            pilot = np.maximum(pilot + (lift - dark), 0)
            count = best_count(
                self._steps(tile, dark, lift),
                lambda frame: arrays.dot(frame - pilot, frame - pilot),
                MOST_AUTOMATIC[self.accelerate],
            )
            settings["noise"] = noise_level(source, spectra[0])
            words = noise_words(source, spectra[0])

        def solve(tile: Tile) -> Array:
            return iterate(self._steps(tile, dark, lift), count, tile.observe) + (dark - lift)

        return Plan(solve, 13 if self.accelerate else 9, settings | {"iterations": count}, words)

    def _counts_plan(self, source: Source, blur: LinearBlur) -> Plan | None:
        """If there is a background to model, and the caller has left something to choose."""
        is_all_given = self.iterations is not None and self.offset is not None
        if is_all_given or not Detector.can_measure(source, blur.psf):
            return None
        detector = Detector(source, blur.psf)
        if (subject := detector.subject()) is Subject.SCENE:
            return None
        return plan_counts(
            detector, subject, blur, QUICK, self.iterations, self.accelerate, self.offset
        )

    def plan(self, source: Source, blur: LinearBlur) -> Plan:
        plan = self._counts_plan(source, blur) or self._plain_plan(source, blur)
        count = plan.settings["iterations"]
        steps = f"{count} {'accelerated ' * self.accelerate}iteration{'s' * (count > 1)}"
        settings = plan.settings | {"accelerate": self.accelerate, "offset": self.offset or 0.0}
        return replace(plan, settings=settings, summary=f"{plan.summary}, {steps}".lstrip(", "))
