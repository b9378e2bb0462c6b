"""Synthetic sharp scenes: dead leaves, print, codes, screens and star fields, as float RGB."""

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
    height = int(np.exp(rng.uniform(3, 4.5)))
    font = ImageFont.truetype(FONTS[rng.integers(len(FONTS))], height)
    for top in range(0, CANVAS, int(height * rng.uniform(1.1, 1.9))):
        line = "".join(rng.choice(LETTERS, int(rng.uniform(1.2, 3) * CANVAS / height)))
        ImageDraw.Draw(stencil).text((0, top), line, 255, font)
    stencil = stencil.rotate(rng.normal(0, 4) * rng.integers(2), Image.Resampling.BILINEAR)
    cover = _shrink(np.asarray(stencil, np.float32) / 255)[..., None]
    return _printed(rng, pictures, cover)


def poster(rng: np.random.Generator, pictures: list[np.ndarray]) -> np.ndarray:
    """Words of many sizes and colours, some on their sides."""
    canvas = np.zeros((CANVAS, CANVAS, 3), np.float32) + rng.choice([1, 1, rng.random()])
    sheet = Image.fromarray((255 * canvas).astype(np.uint8))
    face = FONTS[rng.integers(len(FONTS))]
    for _ in range(rng.integers(2, 5)):
        for height in np.exp(rng.uniform(2.8, rng.uniform(3.5, 5), 20)).astype(int).tolist():
            word, ink = "".join(rng.choice(LETTERS, rng.integers(3, 9))), rng.integers(0, 220, 3)
            left, top = rng.integers(-height, CANVAS, 2).tolist()
            font = ImageFont.truetype(face, height)
            ImageDraw.Draw(sheet).text((left, top), word, tuple(ink.tolist()), font)
        sheet = sheet.rotate(90 * int(rng.integers(2)))
    return _shrink(np.asarray(sheet, np.float32) / 255)


def _printed(rng: np.random.Generator, pictures: list[np.ndarray], cover: np.ndarray) -> np.ndarray:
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


def printed_code(rng: np.random.Generator, pictures: list[np.ndarray]) -> np.ndarray:
    """The random modules of a matrix code, or the bars of a linear one."""
    count = int(CANVAS / np.exp(rng.uniform(1.7, 3.3)))
    modules = rng.random((1 if rng.random() < 0.2 else count, count)) < 0.5
    stencil = Image.fromarray(modules.astype(np.uint8) * 255)
    stencil = stencil.resize((CANVAS, CANVAS), Image.Resampling.NEAREST)
    stencil = stencil.rotate(rng.normal(0, 12) * rng.integers(2), Image.Resampling.BILINEAR)
    return _printed(rng, pictures, _shrink(np.asarray(stencil, np.float32) / 255)[..., None])


def screenshot(rng: np.random.Generator, pictures: list[np.ndarray]) -> np.ndarray:
    """Flat panels with small text, often in columns that repeat from line to line."""

    def colour(level: float) -> tuple[int, ...]:
        return tuple((255 * (level + rng.normal(0, 0.06, 3))).clip(0, 255).astype(int).tolist())

    screen = Image.new("RGB", (SIDE, SIDE))
    for index in range(rng.integers(1, 6)):
        level = rng.choice([rng.uniform(0, 0.2), rng.uniform(0.75, 1)])
        size = rng.integers(SIDE // 4, SIDE, 2).tolist() if index else [SIDE, SIDE]
        panel = Image.new("RGB", (size[0], size[1]), colour(level))
        pen, height = ImageDraw.Draw(panel), int(rng.integers(9, 20))
        font = ImageFont.truetype(FONTS[rng.integers(len(FONTS))], height)
        pen.fontmode = "1" if rng.random() < 0.15 else "L"
        letters, novelty = rng.choice(LETTERS, 70), rng.choice([1, rng.uniform(0.05, 0.5)])
        for top in range(2, size[1], int(height * rng.uniform(1.15, 2.5))):
            letters = np.where(rng.random(70) < novelty, rng.choice(LETTERS, 70), letters)
            pen.text((4, top), "".join(letters), colour(1 - level), font)
        pen.rectangle((0, 0, size[0] - 1, size[1] - 1), outline=colour(0.5))
        left, top = (int(rng.integers(SIDE - n + 1)) for n in size)
        screen.paste(panel, (left, top))
    return np.asarray(screen, np.float32) / 255
