"""Refining a nearly right PSF against a scene with few gradients (Xu, Zheng and Jia 2013).

The network finds the path, but misjudges how the light is shared along it. That error leaves
faint ghosts in flat areas, which a count of gradients is quick to see.
"""

import numpy as np

from deblur import threads
from deblur.estimation import kernel_step, views
from deblur.estimation.kernel_step import Evidence
from deblur.psf.geometry import reframed
from deblur.solvers.canvas import Canvas

T = {
    "w": 1e-4,
    "nw": 4,
    "b0": 0.002,
    "b1": 15,
    "fac": 2.5,
    "mom": 0.6,
    "faint": 0.01,
    "isl": 0.0,
    "grow": 2,
}


class Region:
    """Keeps its canvas, and what it has inferred beyond the border, from step to step."""

    def __init__(self, region: np.ndarray, psf: np.ndarray, weight: float) -> None:
        self.canvas, self.weight = Canvas(region[None] - region.mean(), psf), weight
        self.roughness = self.canvas.roughness()
        self.values = self.canvas.completed(
            self.canvas.smoothly_filled(), 50 * weight * self.roughness, 4
        )

    def evidence(self, psf: np.ndarray) -> Evidence:
        canvas = self.canvas.with_psf(psf)
        self.values = canvas.completed(self.values, 50 * self.weight * self.roughness, 1)
        data = canvas.filter(canvas.otf.conj())(self.values[0])
        coupling = T["b0"] * self.weight / 1e-4
        scene = canvas.filter(1 / (canvas.power + coupling * self.roughness))(data)
        while coupling < T["b1"]:
            edges = views.gradients(scene)
            edges *= edges[0] ** 2 + edges[1] ** 2 > self.weight / coupling
            pull = np.roll(edges[0], 1, 0) - edges[0] + np.roll(edges[1], 1, 1) - edges[1]
            scene = canvas.filter(1 / (canvas.power + coupling * self.roughness))(
                data + coupling * pull
            )
            coupling *= T["fac"]
        residual = self.values[0] - canvas.filter(canvas.otf)(scene)
        return Evidence(views.gradients(scene), views.gradients(residual))


def polished(
    regions: list[np.ndarray], psf: np.ndarray, noise: float, longest: int, steps: int
) -> np.ndarray:
    support = tuple(min(n + 2 * (T["grow"] + max(psf.shape) // 16), longest) for n in psf.shape)
    psf = previous = reframed(psf, support)
    weight = T["w"] + T["nw"] * noise**2
    parts = threads.parallel_map(lambda region: Region(region, psf, weight), regions)
    for step in range(steps):
        ahead = (psf + T["mom"] * (psf - previous)).clip(0)
        ahead /= ahead.sum()
        evidence = threads.parallel_map(lambda part, k=ahead: part.evidence(k), parts)
        previous, psf = (
            psf,
            kernel_step.cleaned(
                kernel_step.updated(ahead, evidence, support), T["faint"], T["isl"]
            ),
        )
    return kernel_step.tidied(psf, T["faint"], T["isl"])
