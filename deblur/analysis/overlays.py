"""Date stamps, captions, watermarks and drawn frames, which were added after the blur."""

import cv2
import numpy as np

from deblur.core import boxes, threads
from deblur.networks import overlays, runtime
from deblur.operators import morphology

BLOCK, HALO = 768, 32  # pixels that the network sees at once, and around them
BOX_OVERHEAD = 8000  # pixels
CRISP_MEDIANS, CRISP_RANGE, FEWEST_CRISP = 6, (0.08, 0.2), 4
SURE, LIKELY = 2.5, -0.5  # log odds, for hysteresis
FEWEST_SURE = 24  # pixels in one overlay
LETTER_GAP = 13  # pixels across which letters count as one overlay
SHORTEST = 44
MARGIN = 2  # pixels that antialiasing and compression spoil around it
LARGEST_SHARE = 0.25  # more than this is the picture itself, as in a screenshot


def _crisp_pixels(stored: np.ndarray) -> np.ndarray:
    """Those that no blurred scene has in any number. The network need look nowhere else."""
    curvature = abs(cv2.Laplacian(stored[min(len(stored) - 1, 1)], -1))
    least = np.clip(CRISP_MEDIANS * np.median(curvature[::7, ::7]), *CRISP_RANGE)
    crisp = (curvature > least).view(np.uint8)
    return crisp * cv2.boxFilter(crisp, -1, (7, 7), normalize=False) >= FEWEST_CRISP


def _log_odds(stored: np.ndarray) -> np.ndarray:
    shape = stored.shape[1:]
    odds = np.full(shape, -np.inf, np.float32)

    def fill(block: tuple[boxes.Box, boxes.Box]) -> None:
        core, reach = block
        outputs = runtime.run_whole("overlays", overlays.inputs(stored[boxes.trailing(reach)]))
        odds[core] = outputs[0][boxes.within(core, reach)]

    blocks = []
    for box in morphology.boxes_around(_crisp_pixels(stored), (HALO, HALO), BOX_OVERHEAD):
        for part in boxes.covering(boxes.extent(box), (BLOCK, BLOCK)):
            core = boxes.moved(part, [x.start for x in box])
            blocks.append((core, boxes.grown(core, (HALO // 2,) * 2, shape)))
    threads.parallel_map(fill, blocks)
    return odds


def find_overlays(stored: np.ndarray, psf_length: int = 0) -> np.ndarray | None:
    """Their pixels, in (channel, row, column) planes whose range is about 1."""
    odds = _log_odds(stored)
    if np.count_nonzero(sure := odds > SURE) < FEWEST_SURE:
        return None
    likely = (odds > LIKELY).astype(np.uint8)
    joined = cv2.dilate(likely, np.ones((LETTER_GAP,) * 2))
    count, labels, statistics, _ = cv2.connectedComponentsWithStats(joined)
    is_overlay = np.bincount(labels[sure].astype(int), minlength=count) >= FEWEST_SURE
    # The trail of a light looks like a letter, but is about as long as the blur.
    lengths = statistics[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(1) - LETTER_GAP
    is_overlay &= lengths >= max(SHORTEST, 1.6 * psf_length)
    mask = (
        cv2.dilate(likely * is_overlay.take(labels.astype(int)), np.ones((2 * MARGIN + 1,) * 2)) > 0
    )
    return mask if 0 < mask.mean() < LARGEST_SHARE else None
