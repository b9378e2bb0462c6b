"""What a sharp photograph no longer holds: light far above white, and depth of field."""

import cv2
import numpy as np

from deblur.simulation.blurs import log_uniform

LIGHTS_PER_MEGAPIXEL = (30, 500)
BRIGHTEST = 600  # times white


def smooth_field(rng: np.random.Generator, shape: tuple[int, ...], cells: int) -> np.ndarray:
    """Gaussian noise that varies `cells` times across the picture."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _light_source(rng: np.random.Generator) -> np.ndarray:
    """A point, bulb, tube or lit window, with a peak of 1."""
    spot, kind = np.zeros((25, 25), np.float32), rng.random()
    if kind < 0.4:
        spot[12, 12] = 1
    elif kind < 0.8:
        radius = log_uniform(rng, 0.8, 5)
        y, x = np.indices(spot.shape) - 12
        spot[:] = (radius + 0.5 - np.hypot(y, x * rng.uniform(0.8, 1.25))).clip(0, 1)
    elif kind < 0.9:
        start, end = rng.integers(3, 22, (2, 2)).tolist()
        cv2.line(spot, start, end, [1.0], int(rng.integers(1, 3)))
    else:
        spot[4 : rng.integers(7, 21), 4 : rng.integers(7, 21)] = 1
    if rng.random() < 0.55:
        spot = np.asarray(cv2.GaussianBlur(spot, (0, 0), rng.uniform(0.4, 1.3)))
    return spot / spot.max()


def at_night(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Dim the (channel, row, column) scene, and add light sources that will clip."""
    channels, rows, columns = light.shape
    light = light * np.float32(log_uniform(rng, 0.04, 0.7))
    choice = rng.random()
    if choice > 0.75:  # floodlit, or neon: broad areas clip, beside deep shadow
        lit = np.quantile(light[:, ::4, ::4], rng.uniform(0.8, 0.98)) + 0.005
        light = np.minimum(light.clip(0) / lit, 2) ** np.float32(rng.uniform(1.2, 2.5))
    elif choice < 0.25:  # the scene's own highlights were clipped
        top = np.quantile(light[:, ::4, ::4], rng.uniform(0.97, 0.999))
        light += (light - top).clip(0) * np.float32(log_uniform(rng, 2, 30) / (top + 0.02))
    sources = np.zeros_like(light)
    expected = log_uniform(rng, *LIGHTS_PER_MEGAPIXEL) * rows * columns / 1e6
    for _ in range(max(rng.poisson(expected), 1)):
        spot = _light_source(rng)
        colour = rng.uniform(rng.uniform(0.05, 0.9), 1, (channels, 1, 1))
        peak = log_uniform(rng, 1.5, BRIGHTEST / spot.sum() ** 0.3)
        down = (rng.integers(rows) + np.arange(len(spot)))[:, None] % rows
        across = (rng.integers(columns) + np.arange(len(spot))) % columns
        sources[:, down, across] += peak * colour * spot
    if rng.random() < 0.35:  # haze and flare
        glow = np.stack([cv2.stackBlur(plane, (19, 19)) for plane in sources])
        sources += np.float32(log_uniform(rng, 0.003, 0.05)) * glow
    return light + sources


def in_focus_region(
    rng: np.random.Generator, shape: tuple[int, ...], share: float = 0.5
) -> np.ndarray:
    """A soft matte that covers `share` of the picture."""
    depth = smooth_field(rng, shape, 3)
    return ((depth - np.quantile(depth[::4, ::4], 1 - share)) * 4 + 0.5).clip(0, 1)


def outline(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """The crisp matte of something in the foreground."""
    height = smooth_field(rng, shape, int(rng.integers(2, 5)))
    height += 0.15 * rng.random() * smooth_field(rng, shape, 12)
    inside = height > np.quantile(height[::4, ::4], rng.uniform(0.2, 0.8))
    return cv2.GaussianBlur(inside.astype(np.float32), (3, 3), 0.6)


def partly_defocused(
    rng: np.random.Generator, scene: np.ndarray, sigma: float, sharp_share: float = 0.5
) -> np.ndarray:
    """Put part of a (channel, row, column) scene outside the depth of field."""
    near = in_focus_region(rng, scene.shape[1:], sharp_share).astype(np.float32)
    far = np.stack([cv2.GaussianBlur(plane, (0, 0), sigma) for plane in scene])
    return scene * near + far * (1 - near)
