"""What fitters propose, and what the chooser concludes."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from deblur.core import boxes
from deblur.core.arrays import Shape
from deblur.core.boxes import Box
from deblur.estimation.families import Family, ParametricPSF
from deblur.psf.field import Kernel, PSFField

NO_BLUR = np.ones((1, 1))
NoBlur = Literal["sharp", "unknown", "featureless"]


@dataclass(frozen=True)
class Candidate:
    """A PSF on the finest level of the search."""

    psf: np.ndarray
    family: Family
    parameters: ParametricPSF | None = None  # None for a free form
    handicap: float = 0.0  # added to its cost


@dataclass(frozen=True)
class Explanation:
    """The blur at the picture's full size, or why none was found."""

    kernel: Kernel
    kind: Family | NoBlur
    words: str
    size: float = 0.0
    angle: float = 0.0
    region: np.ndarray | None = None  # a mask of where it applies
    seemed_sharp: bool = False  # to the classifier

    @classmethod
    def no_blur(cls, kind: NoBlur, words: str) -> Explanation:
        return cls(NO_BLUR.copy(), kind, words)

    @classmethod
    def not_found(cls) -> Explanation:
        return cls.no_blur("unknown", "blurred, but the blur was not found")

    @property
    def is_blur(self) -> bool:
        return max(self.kernel.shape) > 1

    def placed(self, box: Box, frame: Shape) -> Explanation:
        """For the whole `frame`, of which it was read from `box`."""
        if not isinstance(self.kernel, PSFField):
            return self
        whole = boxes.box([-part.start for part in box], frame)
        return replace(self, kernel=self.kernel.restricted(whole))

    def settings(self) -> dict[str, Any]:
        angle = {"angle": self.angle} if self.kind == "motion" else {}
        return {"blur": self.words, "kind": self.kind, "size": self.size, **angle}
