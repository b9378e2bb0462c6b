"""A picture as grey light under an assumed tone curve, which is where a blur is a convolution."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from deblur.core.boxes import Box
from deblur.core.tone import ToneCurve

CLIPPED = 0.97  # of white: compression leaves clipped values a little lower


@dataclass(frozen=True)
class Light:
    """`values` span about 0 to 1; `saturated` is the share of each pixel that is clipped."""

    values: np.ndarray
    saturated: np.ndarray
    curve: ToneCurve

    @classmethod
    def of(cls, channels: Iterable[np.ndarray], curve: ToneCurve) -> "Light":
        """From stored values. Each channel is bent and clipped alone, so each is unbent alone."""
        planes = np.stack(list(channels))
        values = curve.to_light(planes).mean(0, np.float32)
        return cls(values, np.asarray((planes >= CLIPPED).mean(0, np.float32)), curve)

    @classmethod
    def stacked(cls, parts: Sequence["Light"]) -> "Light":
        values, saturated = np.stack([x.values for x in parts]), [x.saturated for x in parts]
        return cls(values, np.stack(saturated), parts[0].curve)

    @property
    def stored(self) -> np.ndarray:
        return self.curve.to_stored(self.values)

    def part(self, box: Box) -> "Light":
        return Light(self.values[box], self.saturated[box], self.curve)

    def shrunk(self, factor: float) -> "Light":
        values, saturated = (
            cv2.resize(plane, None, None, factor, factor, cv2.INTER_AREA)
            for plane in (self.values, self.saturated)
        )
        return Light(values, saturated, self.curve)
