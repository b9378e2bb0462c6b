"""Blind deconvolution's first half: deciding whether there is a blur, where, and which."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from deblur.analysis.brightness import Brightness
from deblur.analysis.grey import SMALLEST, GreyImage
from deblur.analysis.light import Light
from deblur.analysis.noise_fit import filled
from deblur.analysis.source import Source
from deblur.assessment.local_blur import LocalBlur
from deblur.assessment.verdict import FEATURELESS, Verdict, classify
from deblur.core import boxes
from deblur.core.boxes import Box
from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.core.tone import IDENTITY, SRGB, ToneCurve
from deblur.estimation import chooser, moving_subject, varying_blur
from deblur.estimation.candidates import NO_BLUR, Explanation
from deblur.estimation.defocus_map import defocus_field
from deblur.estimation.families import Family
from deblur.estimation.inscribed import inscribed_box
from deblur.estimation.problem import Problem
from deblur.methods.tile_restorer import restore_region

Extent = Literal["auto", "uniform", "everywhere"]
Callback = Callable[[float], None]

SMALLEST_PSF = 3


@dataclass(frozen=True)
class Blind:
    longest: float = float("inf")  # pixels that the PSF may span
    family: Family | None = None
    region: Sequence[int] | None = None  # x, y, width and height of where the blur is read
    linear: bool | None = None  # as for `Restore`
    extent: Extent = "auto"
    focal_length: float | None = None

    def _curve(self, source: Source) -> ToneCurve | None:
        if self.linear is None and source.is_photographic:
            return None
        return SRGB if self.linear else IDENTITY

    def _problem(
        self, seen: Brightness, box: Box, grey: GreyImage, verdict: Verdict, progress: Callback
    ) -> Problem:
        def light_under(curve: ToneCurve) -> Light:
            return seen.light(curve).part(box).part(grey.box)

        curve = self._curve(seen.source)
        return Problem(
            light_under,
            restore_region,
            grey.noise * seen.contrast,
            verdict,
            grey.windows,
            self.longest,
            self.family,
            curve,
            progress,
        )

    def _moving(self, seen: Brightness, local: LocalBlur, verdict: Verdict) -> Explanation | None:
        """A subject that moved in front of a sharp background, if there is one."""
        if not (subject := local.subject):
            return None
        mask, whole = local.at_full_size(subject.evidence) > 0, seen.grey.whole
        box = inscribed_box(mask)
        if min(boxes.extent(box)) < SMALLEST:
            return None
        grey = GreyImage(whole[box], seen.grey.step)
        seeming = Verdict(1.0, "motion", subject.length, 0.0)
        streak = moving_subject.fit(
            self._problem(seen, box, grey, seeming, lambda _: None), subject
        )
        if streak is None:
            return None
        if verdict.is_blurred:  # perhaps only because the subject fills the sharpest windows
            background = filled(np.where(mask, np.nan, whole)[None])[0].copy()
            if classify(GreyImage(background), 0.0).is_blurred:
                return None
        words = f"a moving subject over {mask.mean():.0%} of the picture, with {streak.words()}"
        return Explanation(streak.psf(), "motion", words, streak.size, streak.angle, mask)

    def _read_from(self, seen: Brightness, only: np.ndarray | None) -> tuple[Box, GreyImage]:
        whole = seen.grey.whole
        if self.region is not None:
            x, y, width, height = self.region
            Picture(whole, "YX").cropped(x, y, width, height)  # refuses one that lies outside
            box = boxes.box((y, x), (height, width))
        elif only is not None:
            box = inscribed_box(only)
        else:
            return boxes.box((0, 0), whole.shape), seen.grey
        return box, GreyImage(whole[box], seen.grey.step)

    def _explain(
        self, seen: Brightness, progress: Callback, only: np.ndarray | None
    ) -> Explanation:
        box, grey = self._read_from(seen, only)
        if min(grey.values.shape) < SMALLEST:
            words = f"too small to read a blur from (under {SMALLEST} px)"
            return Explanation.no_blur("featureless", words)
        if self.longest < SMALLEST_PSF:
            return Explanation.no_blur("unknown", f"no blur fits in a PSF under {SMALLEST_PSF} px")
        verdict = classify(grey, 0.0)
        if verdict.kind == FEATURELESS:
            return Explanation.no_blur("featureless", "flat or only noise, so no blur can be read")
        if self.extent == "everywhere":
            return defocus_field(seen.grey.whole, self.longest)

        may_vary = self.extent == "auto" and grey is seen.grey and self.family in (None, "shake")
        is_blurred = bool(verdict.is_blurred or self.family or only is not None)
        roll = None
        if may_vary and not self.family and not grey.is_drawn:
            local = LocalBlur(grey.whole)
            if local.is_panned:
                return Explanation.no_blur("sharp", "a panned shot, whose subject is sharp")
            if moving := self._moving(seen, local, verdict):
                return moving
            # A camera that only rolls leaves the picture sharp around its axis.
            roll = local.roll
        already_sharp = Explanation.no_blur("sharp", "already sharp")
        if not (is_blurred or roll):
            return already_sharp
        if roll and not is_blurred:  # the classifier saw only the sharp middle
            verdict = replace(verdict, size=roll.radians * math.hypot(*grey.values.shape) / 3)
        problem = self._problem(seen, box, grey, verdict, progress)
        problem.may_vary, problem.focal_length = may_vary, self.focal_length
        if is_blurred:
            found = chooser.explain(problem)
        else:
            found = varying_blur.explain(problem, NO_BLUR, roll) or already_sharp
            found = replace(found, seemed_sharp=True)
        return found.placed(grey.box, grey.whole.shape)

    def explain(
        self, seen: Brightness, progress: Callback, only: np.ndarray | None = None
    ) -> Explanation:
        """`only` is a mask of where the blur is read, and all that it will apply to."""
        if seen.is_stack:
            raise DeblurError(
                "The image is a volume or stack; use --method rl --psf-size N, which works in 3-D."
            )
        if self.linear:
            seen.source.check_white()
        found = self._explain(seen, progress, only)
        return found if only is None else replace(found, region=only)
