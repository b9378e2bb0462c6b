"""Restoring photon counts: a background that is modelled, a roughness penalty, and a stop.

The penalty weakens from step to step, so the number of steps also sets its final weight. That
number is found by cross-validation: some pixels of a sample are withheld, and the work stops when
the others no longer predict them better (Reeves 1995). This needs neither the gain nor a truth.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deblur.analysis import background, defects, outliers
from deblur.analysis.detector import GROUND_WIDTH, Channel, Detector, Subject
from deblur.analysis.source import Source
from deblur.core import arrays
from deblur.core.arrays import Array
from deblur.methods.pilot import pilot_tile
from deblur.methods.plan import Plan, Tile
from deblur.operators import protocol
from deblur.operators.protocol import LinearBlur
from deblur.solvers.loop import iterate
from deblur.solvers.lucy import FLOOR, PoissonData, back_projected
from deblur.solvers.roughness import penalised_lucy

# Tuned on simulated widefield and confocal stacks of 25 to 4000 photons, and on star fields.
FIRST_WEIGHT, FIRM_WEIGHT = 0.1, 0.003
AXIAL_STIFFNESS = 0.4  # planes lie further apart than pixels do
READOUT_SIGMAS = 4  # the data are lifted so far above zero; more would slow faint sources down
FAINT_SIGMAS, BRIGHT_SIGMAS = 3, 5  # light under the first is left unsharpened
HAZE_ROUNDS, HAZE_STEPS, DARK_SHARE = 3, 15, 0.2
HAZE_RELAXATION = 2  # the scene takes up about half of what the background is too high by
RESIDUAL_SIGMAS = 1.5  # how far the residual may take the sky down
BROAD_RESIDUAL = 24  # pixels: an even ground takes none of the residual's detail
WITHHELD, SEED = 0.1, 0
CHECK_GROWTH, PATIENCE = 1.2, 3
OVERRUN = 1.15  # the scene goes on improving a little longer than its prediction does
PILOT_PLANE, PILOT_VOLUME = (256, 256), (40, 72, 72)
SLOWNESS = 4  # steps without acceleration for each with it
ARRAYS = 18


@dataclass(frozen=True)
class Schedule:
    halving: float  # steps until the penalty has half its first weight
    most: int
    # A faint star sharpens long after it has ceased to predict better, and a bright one's halo
    # breaks up long before.
    for_points: tuple[int, int]


QUICK, THOROUGH = Schedule(8, 120, (30, 50)), Schedule(13, 240, (50, 80))


@dataclass(frozen=True)
class Prepared:
    """A tile as the solver sees it."""

    counts: PoissonData
    background: Array
    padding: Array | None
    significance: Array  # from 0 for noise to 1 for a sure source


def _lowered(channel: Channel, values: np.ndarray, residual: np.ndarray) -> Channel:
    known = np.isfinite(residual)
    if not known.any():
        return channel
    smooth = np.nan_to_num(background.smoothed(values, GROUND_WIDTH)[known], nan=np.inf)
    excess = -float(
        residual[known][smooth <= np.quantile(smooth, DARK_SHARE, method="lower")].mean()
    )
    ground = max(channel.ground - HAZE_RELAXATION * max(excess, 0), channel.floor)
    return replace(channel, ground=ground)


@dataclass(frozen=True)
class CountRestorer:
    subject: Subject
    channels: list[Channel]
    width: float
    offset: float
    schedule: Schedule
    accelerate: bool
    strength: float = 1.0
    least_weight: float = 0.0

    def _valid(self, values: np.ndarray, channel: Channel, psf: np.ndarray) -> np.ndarray:
        """With NaN for dead and hot pixels."""
        values = np.where(defects.dead(values, channel.unit), np.nan, values)
        hot = outliers.hot_pixels(values / channel.unit, psf, 1.0)
        return values if hot is None else np.where(hot, np.nan, values)

    def _background(self, smooth: np.ndarray, channel: Channel) -> tuple[np.ndarray, np.ndarray]:
        """Its map, and the signal above it in sigmas. Where the data are darker, it follows."""
        sigma: float | np.ndarray = channel.smoothed_sigma
        if self.subject is Subject.POINTS and np.isfinite(smooth).any():
            level = background.sky(smooth, self.width, channel.smoothed_sigma_at)
            sigma = channel.smoothed_sigma_at(level)
            lowered = np.fmin(level, smooth)
        else:
            level = np.full_like(smooth, channel.ground)
            lowered = np.fmin(level, smooth + BRIGHT_SIGMAS * sigma)
        return np.maximum(lowered, self.offset), np.nan_to_num(smooth - level, nan=np.inf) / sigma

    def _prepared_channel(
        self, values: np.ndarray, channel: Channel, psf: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        padding = defects.padding(values)
        values = self._valid(np.where(padding, np.nan, values), channel, psf)
        level, sigmas = self._background(background.smoothed(values, self.width), channel)
        return values - level, level, sigmas, padding, defects.saturated(values, channel.unit)

    def prepared(self, tile: Tile) -> Prepared:
        xp, planes = arrays.namespace(tile.planes), arrays.to_host(tile.planes).astype(np.float32)
        if tile.missing is not None:
            planes = np.where(arrays.to_host(tile.missing), np.nan, planes)
        parts = [
            self._prepared_channel(values, channel, tile.blur.psf)
            for values, channel in zip(planes, self.channels, strict=True)
        ]
        signal, level, sigmas, padding, clipped = map(np.stack, zip(*parts, strict=True))

        # Shifted so, read noise and the background's own photons are near enough to Poisson's.
        readout = max(
            min(READOUT_SIGMAS * x.sigma, max(float(level.mean()) - x.noise.zero, x.sigma))
            for x in self.channels
        )
        known = np.isfinite(signal)
        counts = PoissonData(
            arrays.like(np.where(known, signal + readout, 0).clip(0), tile.planes),
            None if known.all() else arrays.like(known, tile.planes),
            readout,
            floor=FLOOR,
            clipped=xp.asarray(clipped) if clipped.any() else None,
        )
        significance = np.interp(sigmas, (FAINT_SIGMAS, BRIGHT_SIGMAS), (0, 1))
        return Prepared(
            counts,
            arrays.like(level, tile.planes),
            xp.asarray(padding) if padding.any() else None,
            arrays.like(significance, tile.planes),
        )

    @property
    def pace(self) -> int:
        return 1 if self.accelerate else SLOWNESS

    def weight(self, step: int) -> float:
        falling = FIRST_WEIGHT / (1 + (step / self.schedule.halving / self.pace) ** 2)
        return self.strength * max(falling, self.least_weight)

    def steps(self, counts: PoissonData, blur: LinearBlur) -> Iterator[tuple[Array, float]]:
        weights = map(self.weight, itertools.count())
        stiffness = (AXIAL_STIFFNESS, 1.0, 1.0)[-blur.psf.ndim :]
        coverage, start = back_projected(blur, counts)
        return penalised_lucy(blur, counts, coverage, start, weights, stiffness, self.accelerate)

    def without_haze(self, tile: Tile) -> CountRestorer:
        """Lower the ground by the out-of-focus light on it.

        While it is too high, ground and haze together predict more than the dark parts show.
        """
        planes = (
            tile.planes if tile.missing is None else np.where(tile.missing, np.nan, tile.planes)
        )
        restorer = self
        for _ in range(HAZE_ROUNDS):
            counts = restorer.prepared(tile).counts
            predicted = tile.blur.forward(iterate(restorer.steps(counts, tile.blur), HAZE_STEPS))
            residuals = np.where(
                counts.exposure(), counts.data - counts.readout - predicted, np.nan
            )
            lowered = list(map(_lowered, restorer.channels, planes, residuals, strict=True))
            moves = zip(restorer.channels, lowered, strict=True)
            restorer = replace(restorer, channels=lowered)
            if all(old.ground - new.ground < old.sigma for old, new in moves):
                break
        return restorer

    def cross_validated(self, tile: Tile) -> tuple[CountRestorer, int]:
        """A long run may gain from converging alone, so it is tried with a firmer penalty too."""
        count, loss = self._best_step(tile)
        if self.subject is Subject.POINTS or self.weight(count) > FIRM_WEIGHT / 2:
            return self, count
        firm = replace(self, least_weight=FIRM_WEIGHT)
        firm_count, firm_loss = firm._best_step(tile)
        return (firm, firm_count) if firm_loss < loss else (self, count)

    def _best_step(self, tile: Tile) -> tuple[int, float]:
        """After how many steps withheld pixels are predicted best, and their deviance then."""
        from scipy.special import kl_div

        counts = self.prepared(tile).counts
        withheld = np.random.default_rng(SEED).random(tile.planes.shape) < WITHHELD
        kept = counts.exposure() * ~withheld
        withheld &= counts.exposure() > 0
        if counts.clipped is not None:
            withheld &= ~counts.clipped
        steps = self.steps(replace(counts, data=counts.data * kept, weights=kept), tile.blur)

        bounds = (
            self.schedule.for_points if self.subject is Subject.POINTS else (1, self.schedule.most)
        )
        least, most = (count * self.pace for count in bounds)
        done, losses = 0, dict[int, float]()
        while done < most:
            more = min(math.ceil(done * (CHECK_GROWTH - 1)) or 1, most - done)
            predicted = tile.blur.forward(iterate(steps, more))[withheld].astype(float)
            predicted = np.maximum(predicted + counts.readout, FLOOR)
            done += more
            losses[done] = np.sum(kl_div(counts.data[withheld].astype(float), predicted))
            best = min(losses, key=losses.__getitem__)
            if sum(count > best for count in losses) >= PATIENCE:
                break
        return max(min(round(best * OVERRUN), most), least), losses[best]

    def _residual(self, counts: PoissonData, predicted: Array) -> Array:
        """What the model leaves, smoothed. As in CLEAN, adding it back keeps the flux true."""
        residual = arrays.to_host(counts.data - counts.readout - predicted)
        unknown = arrays.to_host(counts.exposure()) == 0
        if counts.clipped is not None:
            unknown |= arrays.to_host(counts.clipped)
        width = self.width if self.subject is Subject.POINTS else BROAD_RESIDUAL
        smooth = np.nan_to_num(background.smoothed(np.where(unknown, np.nan, residual), width))
        bounded = [
            np.maximum(values, -RESIDUAL_SIGMAS * channel.smoothed_sigma)
            for values, channel in zip(smooth, self.channels, strict=True)
        ]
        return arrays.like(np.stack(bounded), predicted)

    def restored(self, tile: Tile, count: int) -> Array:
        xp = arrays.namespace(tile.planes)
        if xp.max(tile.planes) == xp.min(tile.planes):
            return tile.planes
        prepared = self.prepared(tile)
        scene = iterate(self.steps(prepared.counts, tile.blur), count, tile.observe)
        light = protocol.crop(tile.blur, scene)
        # The background's noise must not turn into stars or speckle, so it is blurred again.
        faint = light * (1 - prepared.significance)
        frame = light - faint + tile.blur.forward(protocol.extend(tile.blur, faint))
        frame += prepared.background + self._residual(prepared.counts, tile.blur.forward(scene))
        frame = xp.maximum(frame, arrays.like(self.offset, frame))
        return frame if prepared.padding is None else xp.where(prepared.padding, tile.planes, frame)


def _measurements(source: Source, restorer: CountRestorer) -> tuple[dict[str, Any], str]:
    """In the image's own units, of its first channel."""
    channel, span = restorer.channels[0], source.coding.span
    has_sky = restorer.subject is Subject.POINTS
    level = max(channel.ground, restorer.offset) * span
    settings = {
        "background": level,
        "gain": channel.noise.gain * span or None,
        "noise": channel.sigma * span / source.coding.white,
    }
    words = (
        f"{'sky from' if has_sky else 'background'} {level:.4g}, noise {channel.sigma * span:.3g}"
    )
    return settings, words + (f", gain {settings['gain']:.2g}" if settings["gain"] else "")


def plan_counts(
    detector: Detector,
    subject: Subject,
    blur: LinearBlur,
    schedule: Schedule,
    iterations: int | None = None,
    accelerate: bool = True,
    offset: float | None = None,
    strength: float = 1.0,
) -> Plan:
    """`offset`, in the image's units, is a level that the background does not go below."""
    source, channels = detector.source, detector.channels(subject)
    least = (offset or 0) / source.coding.span
    if source.levels.least < 0 and not offset:  # the background has been subtracted
        least = -math.inf
    restorer = CountRestorer(subject, channels, detector.width, least, schedule, accelerate)
    pilot = pilot_tile(source, blur, PILOT_VOLUME if blur.psf.ndim == 3 else PILOT_PLANE)
    if subject is Subject.OBJECTS:
        restorer = restorer.without_haze(pilot)
    restorer, count = (restorer, iterations) if iterations else restorer.cross_validated(pilot)
    restorer = replace(restorer, strength=strength)
    settings, words = _measurements(source, restorer)
    return Plan(
        lambda tile: restorer.restored(tile, count), ARRAYS, settings | {"iterations": count}, words
    )


def plan_restore(source: Source, blur: LinearBlur, prior: str, strength: float) -> Plan | None:
    """For volumes and star fields, which the priors of photographs do not suit; else None."""
    is_volume = blur.psf.ndim == 3
    is_asked_otherwise = prior == "learned" or (prior == "classical" and is_volume)
    if is_asked_otherwise or not Detector.can_measure(source, blur.psf):
        return None
    detector = Detector(source, blur.psf)
    subject = detector.subject()
    if not is_volume and subject is not Subject.POINTS:
        return None
    plan = plan_counts(detector, subject, blur, THOROUGH, strength=strength)
    settings = {"prior": "roughness", "strength": strength, "linear": False, "tone_exponent": 1.0}
    summary = f"{plan.summary}, roughness prior, strength {strength:g}"
    return replace(plan, settings=settings | plan.settings, summary=summary)
