"""What the pipeline and a method hand each other."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from deblur.analysis.source import Source
from deblur.assessment.critic import Judgement
from deblur.core.arrays import Array
from deblur.core.boxes import Box
from deblur.operators.periodic import PeriodicModel
from deblur.operators.protocol import LinearBlur
from deblur.solvers.loop import Observer

PARALLEL_TILE = 1.2e6  # pixels: solvers on one large transform run best in tiles of this size


@dataclass(frozen=True)
class Tile:
    planes: Array  # (channel, *space), zero where missing
    missing: Array | None
    blur: LinearBlur  # as this tile sees it
    observe: Observer | None = None
    report: Callable[[Judgement], None] = lambda _: None

    def part(self, box: Box) -> Tile:
        missing = None if self.missing is None else self.missing[:, *box]
        return Tile(
            self.planes[:, *box], missing, self.blur.restricted(box), self.observe, self.report
        )

    def periodic(self, mean: float, multiple: int = 1) -> PeriodicModel:
        """Less its mean, on a grid where the blur is a product."""
        psf, boundary = self.blur.kernel, self.blur.boundary
        return PeriodicModel(self.planes - mean, psf, boundary, self.missing, multiple)


@dataclass(frozen=True)
class Plan:
    """A method with its settings chosen, ready for any tile."""

    solve: Callable[[Tile], Array]
    arrays: int  # how many tile-sized arrays it holds at once
    settings: dict[str, Any]
    summary: str
    best_size: float = float("inf")  # pixels per tile


class Method(Protocol):
    def plan(self, source: Source, blur: LinearBlur) -> Plan:
        """Measure the image once, so that all its tiles share their settings."""
        ...
