"""Synthetic sharp scenes: dead leaves, facades, text and star fields, as float RGB."""

import string
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

CANVAS = 768  # drawn at twice the final size, which smooths the edges
SIDE = CANVAS // 2
FONTS = [
    Path(matplotlib.get_data_path(), "fonts/ttf", f"{name}.ttf")
    for name in ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral")
]
LETTERS = list(
    string.ascii_lowercase * 4 + string.ascii_uppercase + string.digits + " " * 24 + ".,"
)


def _shrink(canvas: np.ndarray) -> np.ndarray:
    return cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _texture(rng: np.random.Generator, pictures: list[np.ndarray], side: int) -> np.ndarray:
    """A shaded colour, stripes, a grid of windows or a piece of a photograph."""
    picture = pictures[rng.integers(len(pictures))]
    colour = picture[rng.integers(picture.shape[0]), rng.integers(picture.shape[1])]
    y, x = np.ogrid[:side, :side]
    turn, kind = rng.uniform(0, np.pi), rng.random()
    along = (x * np.cos(turn) + y * np.sin(turn)).astype(np.float32)
    if kind < 0.35:
        span = min(max(side // 2, 2), *picture.shape[:2])
        top, left = (rng.integers(n - span + 1) for n in picture.shape[:2])
        piece = picture[top : top + span, left : left + span]
        return cv2.resize(piece, (side, side), interpolation=cv2.INTER_CUBIC)
    pattern = along / side * rng.normal(0, 0.25)
    if kind < 0.55:
        period = np.exp(rng.uniform(1.7, 4))
        wave = np.sin(2 * np.pi * along / period * (1 + along / side * rng.normal(0, 0.1)))
        if kind < 0.45:
            across = y * np.cos(turn) - x * np.sin(turn)
            wave = np.minimum(wave, np.sin(2 * np.pi * across / period / rng.uniform(1, 2)))
        steepness = rng.choice([1, 8])
        pattern = pattern + np.tanh(steepness * (wave + rng.normal(0, 0.4))) * rng.normal(0, 0.3)
    return (colour + (colour + 0.15) * pattern[..., None]).astype(np.float32)


def dead_leaves(rng: np.random.Generator, pictures: list[np.ndarray]) -> np.ndarray:
    """Overlapping textured shapes of every size, which share photographs' edge statistics."""
    canvas = _texture(rng, pictures, CANVAS)
    upright = rng.random() < 0.4  # buildings and rooms
    smallest = rng.choice([5, 10, 24])
    radii = np.minimum(smallest / np.sqrt(rng.uniform(0, 1, 3000 // smallest)) ** 1.5, 200)
    for radius in sorted(radii.astype(int), key=lambda r: -r * rng.uniform(0.2, 1)):
        side = 2 * radius
        mask, kind = np.zeros((side, side), np.uint8), rng.random()
        corners = rng.integers(0, side, (rng.integers(3, 6), 2)).astype(np.int32)
        if kind < 0.15:
            cv2.polylines(mask, [corners[:3]], False, 1, int(rng.integers(1, 7)))
        elif upright and kind < 0.8:
            mask[: rng.integers(2, side), : rng.integers(2, side)] = 1
        elif kind < 0.6:
            cv2.fillPoly(mask, [corners], 1)
        else:
            axes = (int(radius) - 1, int(radius * rng.uniform(0.2, 0.95)))
            cv2.ellipse(mask, (int(radius),) * 2, axes, rng.uniform(0, 180), 0, 360, 1, -1)
        top, left = rng.integers(0, CANVAS - side, 2)
        window = canvas[top : top + side, left : left + side]
        np.copyto(window, _texture(rng, pictures, side), where=mask[..., None] > 0)
    return _shrink(canvas).clip(0, 1)


def text_page(rng: np.random.Generator, pictures: list[np.ndarray]) -> np.ndarray:
    """Lines of random letters on paper, or on a photograph as signs are."""
    stencil = Image.new("L", (CANVAS, CANVAS))
    height = int(np.exp(rng.uniform(2.9, 4.6)))
    font = ImageFont.truetype(FONTS[rng.integers(len(FONTS))], height)
    for top in range(0, CANVAS, int(height * rng.uniform(1.1, 1.9))):
        line = "".join(rng.choice(LETTERS, int(rng.uniform(1.2, 3) * CANVAS / height)))
        ImageDraw.Draw(stencil).text((0, top), line, 255, font)
    stencil = stencil.rotate(rng.normal(0, 4) * rng.integers(2), Image.Resampling.BILINEAR)
    cover = _shrink(np.asarray(stencil, np.float32) / 255)[..., None]
    paper = rng.choice([1, rng.uniform(0.6, 1)]) + rng.normal(0, 0.02, 3)
    if rng.random() < 0.2:
        paper = _texture(rng, pictures, SIDE)
    ink = rng.uniform(0, 0.3) * rng.random(3)
    return (paper * (1 - cover) + ink * cover).clip(0, 1).astype(np.float32)


def star_field(rng: np.random.Generator, pictures: list[np.ndarray]) -> np.ndarray:
    """Points of light over a faint background."""
    stars = np.zeros((SIDE, SIDE, 3), np.float32)
    count = int(np.exp(rng.uniform(4.5, 7.5)))
    brightness = rng.pareto(1.2, (count, 1)) * rng.uniform(0.7, 1, (count, 3)) * 0.6
    stars[tuple(rng.integers(0, SIDE, (2, count)))] = brightness
    glow = cv2.GaussianBlur(_texture(rng, pictures, SIDE), (0, 0), 3) * rng.uniform(0, 0.3)
    return (cv2.GaussianBlur(stars, (0, 0), rng.uniform(0.45, 1.1)) + glow).clip(0, 1)
