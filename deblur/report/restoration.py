"""A picture before and after, with a detail or a side view, the PSF and the convergence."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from deblur.core import arrays, boxes, display
from deblur.core.picture import Picture
from deblur.core.result import Restoration
from deblur.pipeline.derived_psfs import depth_axis
from deblur.psf.geometry import peak_of
from deblur.report.page import page
from deblur.report.psf import show_blur, show_psf
from deblur.report.widths import width_lines

OVERVIEW = 900  # pixels along the longer side
LARGEST_DETAIL, SMALLEST_DETAIL = 160, 16
OUTLINE_GAP = 15  # pixels of the overview: smaller unchanged holes are not outlined
WHITE_QUANTILE = 0.999
LAZY_LENGTHS = {"C": 4, "S": 4, "Z": 64, "Y": 256, "X": 256}


def _in_memory(picture: Picture) -> Picture:
    """Of a picture that is larger than memory, the middle, at its first time."""
    if not arrays.is_lazy(picture.pixels):
        return picture
    wanted = (LAZY_LENGTHS.get(axis, 1) for axis in picture.letters)
    lengths = list(map(min, wanted, picture.shape, strict=True))
    starts = [
        (n - length) // 2 * (axis in "ZYX")
        for axis, n, length in zip(picture.letters, picture.shape, lengths, strict=True)
    ]
    return replace(picture, pixels=np.asarray(picture.pixels[boxes.box(starts, lengths)]))


def _section(picture: Picture, depth: int, row: int) -> np.ndarray:
    """The XZ plane at a row."""
    letters = picture.letters[:depth] + "Y" + picture.letters[depth + 1 :].replace("Y", "Q")
    line = replace(picture, others=(), mask=None).cropped(0, row, picture.plane_size[0], 1)
    return display.plane(replace(line, axes=letters))


def _reduced(plane: np.ndarray) -> np.ndarray:
    plane = np.nan_to_num(plane.astype(np.float32), nan=np.nan, posinf=np.nan, neginf=np.nan)
    factor = min(OVERVIEW / max(plane.shape[:2]), 1)
    width, height = (max(round(n * factor), 1) for n in plane.shape[1::-1])
    return cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA)


def _levels(picture: Picture, overview: np.ndarray) -> tuple[float, float]:
    """The values that are shown as black and as white."""
    known = overview[np.isfinite(overview)]
    if picture.dtype == np.uint8 or not known.size:
        return 0, 255
    return float(known.min()), float(np.quantile(known, WHITE_QUANTILE))


def _most_changed(before: np.ndarray, after: np.ndarray, shape: tuple[int, ...]) -> list[slice]:
    """The region to zoom in on, from the two overviews."""
    factor = before.shape[0] / shape[0]
    sides = [min(max(n // 3, SMALLEST_DETAIL), LARGEST_DETAIL, n) for n in shape]
    change = np.atleast_3d(np.nan_to_num(abs(after - before))).mean(-1)
    window = int(sides[0] * factor) + 1
    local_change = cv2.blur(change, (window, window))
    centre = np.divide(np.unravel_index(local_change.argmax(), change.shape), factor)
    starts = np.clip(centre - np.divide(sides, 2), 0, np.subtract(shape, sides)).astype(int)
    return [slice(start, start + side) for start, side in zip(starts, sides, strict=True)]


def _brightest_row(plane: np.ndarray, rows: slice) -> int:
    return int(rows.start + peak_of(np.nan_to_num(plane[rows]))[0])


def _stretch(picture: Picture) -> Any:
    """A voxel's depth over its width, so that a side view has true proportions."""
    sizes = picture.voxel_size
    return sizes["Z"] / sizes["X"] if {"Z", "X"} <= set(sizes) else "auto"


def _show_convergence(axes: Axes, history: list[float]) -> None:
    if history:
        axes.plot(range(1, len(history) + 1), history, ".-")
        axes.set(title="Convergence", xlabel="iteration", ylabel="RMS misfit / range")
        axes.locator_params("x", integer=True)
    else:
        axes.text(0.5, 0.5, "No iterations", ha="center")
        axes.set_axis_off()


def _outline_change(
    axes: Axes, overviews: list[np.ndarray], span: float, shape: tuple[int, int]
) -> None:
    change = np.atleast_3d(np.nan_to_num(abs(overviews[1] - overviews[0]))).max(-1)
    changed = (change > 1e-6 * span).astype(np.uint8)
    changed = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((OUTLINE_GAP,) * 2))
    if 0 < changed.mean() < 1 and min(changed.shape) > 1:
        axes.contour(
            changed,
            [0.5],
            colors="cyan",
            linewidths=1,
            origin="upper",
            extent=(0, shape[1], shape[0], 0),
        )


def draw_restoration(path: Path, picture: Picture, result: Restoration, name: str) -> None:
    pictures = [_in_memory(picture), _in_memory(result.image)]
    planes = [display.plane(one) for one in pictures]
    depth = depth_axis(picture)
    psf = result.psf[0] if isinstance(result.psf, list) else result.psf
    if picture.bottom_up:
        planes, psf = [plane[::-1] for plane in planes], np.flip(np.atleast_2d(psf), -2)
    overviews = [_reduced(plane) for plane in planes]
    height, width = planes[0].shape[:2]
    rows, columns = _most_changed(overviews[0], overviews[1], (height, width))
    black, white = _levels(picture, overviews[1])

    def show(axes: Axes, view: np.ndarray, title: str, **placing: Any) -> None:
        scaled = np.nan_to_num((view - black) / (white - black or 1)).clip(0, 1)
        axes.imshow(scaled, cmap="gray", vmin=0, vmax=1, **placing)
        axes.set_title(title)
        axes.set_axis_off()

    with page(path, f"{name}: {result.summary}", (13, 8.4), picture) as figure:
        top, bottom = figure.subplots(2, 3, width_ratios=(3, 3, 2))
        for index, title in enumerate(("Before", "After")):
            view = title if depth is None else f"{title}, XY (maximum projection)"
            show(top[index], overviews[index], view, extent=(0, width, height, 0))
            if depth is None:
                detail = planes[index][rows, columns]
                show(bottom[index], _reduced(detail), f"{title}, detail")
                corner, sides = (columns.start, rows.start), detail.shape[1::-1]
                top[index].add_patch(Rectangle(corner, *sides, fill=False, color="gold"))
            else:
                row = _brightest_row(planes[1], rows)
                stored_row = height - 1 - row if picture.bottom_up else row
                section = _section(pictures[index], depth, stored_row)
                show(bottom[index], section, f"{title}, XZ at the line", aspect=_stretch(picture))
                top[index].axhline(row + 0.5, color="gold", linewidth=0.6)
        if result.blur and result.blur.frame:
            dimmed = np.nan_to_num((overviews[0] - black) / (white - black or 1)).clip(0, 1)
            show_blur(top[2], result.blur, dimmed, picture.bottom_up)
            _outline_change(top[1], overviews, white - black, (height, width))
        else:
            show_psf(top[2], psf)
        if depth is not None or (picture.linear and picture.ndim > 1):
            top[2].set_xlabel("\n".join(width_lines(*pictures)))
        _show_convergence(bottom[2], result.history)
