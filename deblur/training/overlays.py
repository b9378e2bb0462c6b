"""What makes a sharp grey scene look blurred, or a blurred one sharp."""

import cv2
import numpy as np


def with_cloth(scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Stripes, grass and grain have a direction as motion does, but are sharp."""

    def field(cells: int) -> np.ndarray:
        return cv2.resize(
            rng.normal(size=(cells, cells)), scene.shape, interpolation=cv2.INTER_CUBIC
        )

    (y, x), turn = np.indices(scene.shape), rng.uniform(0, np.pi)
    along = x * np.cos(turn) + y * np.sin(turn) + field(4) * rng.uniform(0, 14)
    if rng.random() < 0.6:
        pattern = np.sin(along * 2 * np.pi / rng.uniform(2.8, 9))
    else:
        places = np.arange(-600, 600, rng.uniform(1, 3))
        pattern = np.interp(along, places, rng.normal(0, 0.7, places.size)) * (1 + field(24) / 2)
    cover = (field(4) * 6 + rng.normal(1, 3)).clip(0, 1) * rng.uniform(0.08, 0.3)
    return (scene * 0.8 + 0.1 + cover * pattern).clip(0, 1).astype(np.float32)


def at_night(scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Lamps far beyond white, whose trails stay bright and crisp."""
    lamps, count = np.zeros_like(scene), int(np.exp(rng.uniform(0.7, 4.3)))
    lamps.flat[rng.integers(lamps.size, size=count)] = np.exp(rng.uniform(2.5, 5.5, count))
    lamps = cv2.GaussianBlur(lamps, (0, 0), rng.uniform(0.5, 1.3))
    return scene ** np.float32(rng.uniform(1, 2.5)) * np.float32(rng.uniform(0.2, 0.8)) + lamps


def squeezed(scene: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    """Foreshortened, as floors and fields are, so that nearly all edges run one way."""
    strip = cv2.resize(
        scene[:, : side * 3 // 2], (side * 3 // 2,) * 2, interpolation=cv2.INTER_AREA
    )
    turn = cv2.getRotationMatrix2D((side * 0.75,) * 2, rng.choice([0, 90, rng.uniform(0, 180)]), 1)
    turned = cv2.warpAffine(strip, turn, strip.shape, flags=cv2.INTER_CUBIC)
    return turned[side // 4 :, side // 4 :][:side, :side]
