"""Patches spread over the frame, each small enough to have about one PSF."""

from dataclasses import dataclass

import numpy as np

from deblur.analysis.exposure import at_stored_contrast
from deblur.analysis.light import Light
from deblur.assessment.critic import Judgement
from deblur.core import boxes, threads
from deblur.estimation.likelihood import neg_log_likelihood
from deblur.estimation.scoring import RegionRestorer, Score, judged, likelihood_weight
from deblur.psf.camera_path import CameraPath
from deblur.psf.geometry import normalised, trimmed

SPANS = 3  # a patch's side, in PSF lengths
LEAST_SIDE, LARGEST_SIDE = 36, 128
FEWEST, MOST = 3, 5  # along a side of the frame
NEGLIGIBLE = 1e-4  # of a PSF's light


def tidied(psf: np.ndarray) -> np.ndarray:
    return trimmed(normalised(psf * (psf > NEGLIGIBLE)))


@dataclass(frozen=True)
class PatchGrid:
    places: np.ndarray  # (patch, 2), of their centres
    regions: list[Light]

    @classmethod
    def on(cls, light: Light, psf_length: int, most: int = MOST) -> PatchGrid:
        wanted = max(SPANS * psf_length, LEAST_SIDE)
        starts, sides = [], []
        for length in light.values.shape:
            count = int(np.clip(round(length / wanted), FEWEST, most))
            side = min(max(min(length // count, LARGEST_SIDE), wanted), length // 2)
            inset = max(length / count - side, 0) / 2
            starts.append(np.linspace(inset, length - side - inset, count).astype(int).tolist())
            sides.append(side)
        corners = [(top, left) for top in starts[0] for left in starts[1]]
        regions = [light.part(boxes.box(corner, sides)) for corner in corners]
        return cls(np.array(corners) + (np.array(sides) - 1) / 2, regions)

    def psfs(self, path: CameraPath) -> list[np.ndarray]:
        return [tidied(psf) for psf in path.psfs(self.places)]

    def neg_log_likelihood(self, psfs: list[np.ndarray]) -> float:
        def in_patch(pair: tuple[Light, np.ndarray]) -> float:
            region, psf = pair
            length = min(region.values.shape) // SPANS
            return neg_log_likelihood(
                [at_stored_contrast(region.values[None], region.curve, length)[0]], psf
            )

        return float(
            np.mean(threads.parallel_map(in_patch, list(zip(self.regions, psfs, strict=True))))
        )

    def judgement(self, psfs: list[np.ndarray], restore: RegionRestorer) -> Judgement:
        length = min(self.regions[0].values.shape) // SPANS
        return judged(restore, list(zip(self.regions, psfs, strict=True)), length)

    def score(self, psfs: list[np.ndarray], restore: RegionRestorer) -> Score:
        judgement = self.judgement(psfs, restore)
        return Score(
            self.neg_log_likelihood(psfs), judgement, likelihood_weight(self.regions, lambda: 0.0)
        )
