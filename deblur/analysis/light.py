"""A picture as grey light under an assumed tone curve, which is where a blur is a convolution."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from deblur.core.boxes import Box
from deblur.core.tone import ToneCurve

CLIPPED = 0.97  # of white: compression leaves clipped values a little lower
LEAST_PAPER = 0.1  # of the picture
PAPER_BLUR = 12  # pixels that the blur is shrunk to
STEEPEST_INK = 0.7  # of the range, over the blur's length


@dataclass(frozen=True)
class Light:
    """`values` span about 0 to 1; `saturated` is the share of each pixel that is clipped."""

    values: np.ndarray
    saturated: np.ndarray
    curve: ToneCurve

    @classmethod
    def of(cls, channels: Iterable[np.ndarray], curve: ToneCurve) -> Light:
        """From stored values. Each channel is bent and clipped alone, so each is unbent alone."""
        planes = np.stack(list(channels))
        values = curve.to_light(planes).mean(0, np.float32)
        return cls(values, np.asarray((planes >= CLIPPED).mean(0, np.float32)), curve)

    @classmethod
    def stacked(cls, parts: Sequence[Light]) -> Light:
        values, saturated = np.stack([x.values for x in parts]), [x.saturated for x in parts]
        return cls(values, np.stack(saturated), parts[0].curve)

    @property
    def stored(self) -> np.ndarray:
        return self.curve.to_stored(self.values)

    def without_paper(self, blur_size: float) -> Light:
        """White paper is not clipped: ink's blur reaches it gently, where an overexposed sky's
        would go on rising far beyond white."""
        if self.saturated[::4, ::4].mean() < LEAST_PAPER:
            return self
        small = self.shrunk(min(PAPER_BLUR / blur_size, 1))
        white = (small.saturated > 0.5).view(np.uint8)
        near, far = (cv2.dilate(white, np.ones((n, n))) for n in (3, 5))
        if not (ring := far > near).any():
            return self
        slope = np.quantile(CLIPPED - small.stored[ring], 0.75) / 2
        is_paper = slope * min(blur_size, PAPER_BLUR) < STEEPEST_INK
        return Light(self.values, 0 * self.saturated, self.curve) if is_paper else self

    def part(self, box: Box) -> Light:
        return Light(self.values[box], self.saturated[box], self.curve)

    def shrunk(self, factor: float) -> Light:
        values, saturated = (
            cv2.resize(plane, None, None, factor, factor, cv2.INTER_AREA)
            for plane in (self.values, self.saturated)
        )
        return Light(values, saturated, self.curve)
