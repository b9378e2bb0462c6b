"""The PSFs that MATLAB's ``fspecial`` defines."""

import math

import numpy as np

EPS = float(np.finfo(float).eps)


def average(size: int = 3) -> np.ndarray:
    return np.full((size, size), 1 / size**2)


def gaussian(size: int | None = None, sigma: float = 0.5) -> np.ndarray:
    size = size or 2 * math.ceil(4 * sigma) + 1
    axis = np.arange(size) - (size - 1) / 2
    psf = np.exp(-(axis[:, None] ** 2 + axis**2) / (2 * sigma**2))
    psf[psf < EPS * psf.max()] = 0
    return psf / psf.sum()


def disk(radius: float = 5) -> np.ndarray:
    half = math.ceil(radius - 0.5)
    edges = np.arange(-half - 0.5, half + 1)

    def under_arc(u: np.ndarray) -> np.ndarray:
        height = np.sqrt((radius - u) * (radius + u))
        return (u * height + radius**2 * np.arctan2(u, height)) / 2

    # The disc's area within the rectangle from the origin to each pixel corner.
    x = np.minimum(abs(edges), radius)
    y = x[:, None]
    crossing = np.minimum(x, np.sqrt((radius - y) * (radius + y)))
    corner = np.sign(edges) * np.sign(edges)[:, None]
    corner = corner * (crossing * y + under_arc(x) - under_arc(crossing))
    psf = np.diff(np.diff(corner, axis=0), axis=1)
    nearest = np.maximum(abs(edges[1:] - 0.5) - 0.5, 0)
    psf[np.hypot(nearest[:, None], nearest) >= radius] = 0
    return np.maximum(psf, 0) / psf.sum()


def motion(length: float = 9, angle: float = 0) -> np.ndarray:
    length = max(1, length)
    half = (length - 1) / 2
    theta = (angle % 180) / 180 * math.pi
    cos, sin = math.cos(theta), math.sin(theta)
    columns = abs(math.trunc(half * cos + math.copysign(1, cos) - length * EPS))
    rows = math.trunc(half * sin + 1 - length * EPS)
    u = np.arange(-columns, columns + 1.0)
    v = np.arange(rows, -rows - 1.0, -1)[:, None]
    across, along = v * cos - u * sin, abs(u * cos + v * sin)
    end_cap = (np.hypot(u, v) >= half) & (abs(across) <= 1)
    distance = np.where(end_cap, np.hypot(across, half - along), abs(across))
    psf = np.maximum(1 + EPS - distance, 0)
    return psf / (psf.sum() + EPS * length**2)
