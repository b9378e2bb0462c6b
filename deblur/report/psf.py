"""A PSF, enlarged, beside its modulation transfer function (MTF)."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from deblur.core.picture import Picture
from deblur.psf.field import Blur
from deblur.psf.geometry import reframed
from deblur.report.page import page

LEAST_MTF_SIDE = 256
GRID, DIMMING = 6, 0.45
MTF_FLOOR = 1e-4  # keeps its zeros finite on a log scale


def show_psf(axes: Axes, psf: np.ndarray) -> None:
    planes = np.atleast_2d(psf)
    projection = planes.max(tuple(range(planes.ndim - 2)))
    square = reframed(projection, [max(projection.shape)] * 2)
    axes.imshow(square, cmap="magma", interpolation="nearest")
    axes.set_title(f"PSF, {' x '.join(map(str, psf.shape))}")


def show_blur(axes: Axes, blur: Blur, overview: np.ndarray, bottom_up: bool = False) -> None:
    """Draw the PSFs in a grid over a dimmed picture, each where it applies."""
    rows, columns = blur.frame or overview.shape[:2]
    side = max(rows, columns) / GRID
    frame = (0, columns, rows, 0)
    axes.imshow(DIMMING * overview, cmap="gray", vmin=0, vmax=1, extent=frame)
    ys, xs = (
        (np.arange(max(round(n / side), 1)) + 0.5) * n / max(round(n / side), 1)
        for n in (rows, columns)
    )
    places = [(y, x) for y in ys for x in xs]
    if blur.region is not None:  # a small region may lie between the grid's points
        inside = np.argwhere(blur.region[::4, ::4] if blur.region[::4, ::4].any() else [[True]]) * 4
        places = [(y, x) for y, x in places if blur.region[int(y), int(x)]] or [
            tuple(inside[len(inside) // 2])
        ]
    psfs = [blur.psf_at(y, x) for y, x in places]
    span = max(max(psf.shape) for psf in psfs)
    for (y, x), psf in zip(places, psfs, strict=True):
        shown = reframed(psf, [span] * 2)[:: -1 if bottom_up else 1] / psf.max()
        y = rows - y if bottom_up else y
        box = (x - side / 2, x + side / 2, y + side / 2, y - side / 2)
        axes.imshow(shown, cmap="Wistia_r", alpha=shown.clip(0, 1) ** 0.6, extent=box)
    axes.set(xlim=(0, columns), ylim=(rows, 0), title=f"PSFs, each {span} px across")
    axes.set_axis_off()


def draw_psf(path: Path, psf: np.ndarray, name: str, source: Picture | None = None) -> None:
    planes = np.atleast_2d(psf)
    projection = planes.sum(tuple(range(planes.ndim - 2)))
    side = max(LEAST_MTF_SIDE, *projection.shape)
    mtf = np.fft.fftshift(abs(np.fft.fft2(projection, (side, side))))
    with page(path, name, (9, 4.4), source) as figure:
        left, right = figure.subplots(1, 2)
        show_psf(left, psf)
        shown = right.imshow(np.log10(mtf + MTF_FLOOR), extent=(-0.5, 0.5, 0.5, -0.5))
        right.set(title="Contrast kept (log10)", xlabel="cycles per pixel")
        figure.colorbar(shown)
