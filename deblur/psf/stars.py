"""A PSF from the stars or beads of a picture: find, choose, register and average them.

The steps are those of DAOPHOT (Stetson 1987), on a plane or a volume with NaN in its gaps.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deblur.core import boxes
from deblur.core.errors import DeblurError
from deblur.psf.cleaning import MAD_TO_SIGMA, denoised, rim, robust_sigma
from deblur.psf.geometry import bell, centroid, fwhm, normalised, peak_of, reframed

DETECTION_SCALE, SURROUNDINGS = 1.0, 41  # pixels: a Gaussian's sigma, and a box's side
DETECTION_SIGMAS = 10
LEAST_CONTRAST = 1e-4  # of the strongest peak, for pictures without noise
MOST_PEAKS, MOST_MEASURED, MOST_USED, REFERENCES = 20_000, 400, 100, 30
MOST_VALUES = 2**23  # in all the cutouts
CURVATURE_NOISE = 0.78  # the second difference of smoothed white noise, over that noise
FAINTEST = 0.02  # of the third brightest: below lie a bright star's own rings and spikes
MEASURING_REACH = 24  # pixels
HOT_PIXEL_SPILL = 0.05  # of its height: a hot pixel's neighbours get less, and a star's more
SATURATION = 0.97  # of a plateau's level
LEAST_PLATEAU, CONVERTER_TOPS = 3, (2**12 - 1, 2**14 - 1, 2**16 - 1)
WIDTH_TOLERANCE = 0.3
MOST_ELONGATION = 2.5
# In FWHM: how far the PSF reaches in a plane and in a volume, and neighbours must keep away.
PLANE_REACH, VOLUME_REACH, ISOLATION = (4, 4), (4, 8, 8), 3
LEAST_REACH = 6  # pixels
NEIGHBOUR = 0.1  # of a star's height: a fainter one is clipped from the average instead
RIVAL = 0.5
CENTRING_STEPS = 12
OUTLIER_SIGMAS = 3
# A spot is dropped if its correlation with the usual one falls short of 1 by so many times the
# median, within these bounds.
UNLIKE_RATIO, UNLIKENESS, LEAST_AGREEING = 5, (0.01, 0.15), 0.5
LEAST_PEAK_SIGMAS = 50  # of the average; half as many will do if so many stars agree:
MANY = 15
REMEDY = "give a model such as moffat:FWHM or widefield, or a measured PSF"


@dataclass(frozen=True)
class Star:
    place: tuple[int, ...]
    height: float
    widths: np.ndarray
    is_saturated: bool


@dataclass(frozen=True)
class AverageStar:
    psf: np.ndarray
    count: int

    @property
    def widths(self) -> list[float]:
        return fwhm(self.psf)

    def words(self) -> str:
        kind = "bead" if self.psf.ndim > 2 else "star"
        widths = " x ".join(f"{width:.2f}" for width in self.widths)
        return f"{self.count} {kind}{'s' * (self.count > 1)}, FWHM {widths} px"


def cutout(image: np.ndarray, place: tuple[int, ...], reach: np.ndarray) -> np.ndarray:
    """Less the background at the rim of its middle plane, and NaN beyond the image."""
    where = boxes.box((place - reach).tolist(), (2 * reach + 1).tolist())
    inside = boxes.grown(where, [0] * image.ndim, image.shape)
    part = np.full(boxes.extent(where), np.nan)
    part[boxes.within(inside, where)] = image[inside]
    around = rim(part[tuple(reach[:-2])])
    around = around[np.isfinite(around)]
    return part - np.median(around) if around.size else part * np.nan


def _spot_near(image: np.ndarray, place: Sequence[int]) -> tuple[tuple[int, ...], np.ndarray]:
    """The brightest pixel at or next to `place`, and a cutout with that at its centre."""
    near = boxes.grown(boxes.box(place, [1] * image.ndim), [1] * image.ndim, image.shape)
    peak = tuple(int(x.start + step) for x, step in zip(near, peak_of(image[near]), strict=True))
    return peak, cutout(image, peak, np.minimum(MEASURING_REACH, np.array(image.shape) // 2))


def widths_near(image: np.ndarray, place: Sequence[int]) -> list[float]:
    spot = _spot_near(image, place)[1]
    return fwhm(spot, [n // 2 for n in spot.shape])


def _measured(image: np.ndarray, place: Sequence[int], ceiling: float) -> Star | None:
    """None for a hot pixel, or for a spot that is cut off or has a gap at its peak."""
    peak, spot = _spot_near(image, place)
    centre = tuple(n // 2 for n in spot.shape)
    widths, height = np.array(fwhm(spot, centre)), float(spot[centre])
    block = spot[*centre[:-2], *(slice(n - 1, n + 2) for n in centre[-2:])]
    if not np.isfinite(widths).all() or not np.isfinite(block).all():
        return None
    if not min(block[1, ::2].mean(), block[::2, 1].mean()) > HOT_PIXEL_SPILL * height > 0:
        return None
    return Star(peak, height, widths, bool(image[peak] >= ceiling))


def _is_noisy(image: np.ndarray) -> bool:
    """A computed PSF may have a flat top too, but its rim is smooth."""
    around = rim(image[tuple(n // 2 for n in image.shape[:-2])])
    return bool(np.median(abs(np.diff(around, 2))) > np.median(abs(np.diff(around))))


class Sources:
    """The peaks that stand out of an image, and the brightest of them measured."""

    def __init__(self, image: np.ndarray) -> None:
        from scipy import ndimage

        self.image, known = image, np.isfinite(image)
        filled = np.where(known, image, np.median(image[known]) if known.any() else 0)
        smooth = ndimage.gaussian_filter(filled, DETECTION_SCALE)
        box = (1,) * (image.ndim - 2) + (SURROUNDINGS,) * 2
        band = smooth - ndimage.uniform_filter(smooth, box)
        # The band itself is too full of faint stars to show the noise.
        steps = np.diff(smooth, 2)[known[..., 1:-1]]
        noise = robust_sigma(steps) / CURVATURE_NOISE if steps.size else 0.0
        threshold = max(DETECTION_SIGMAS * noise, LEAST_CONTRAST * float(band.max()))
        is_peak = (band > threshold) & (band == ndimage.maximum_filter(band, 3, mode="nearest"))
        self.peaks = np.argwhere(is_peak)[np.argsort(-band[is_peak], kind="stable")[:MOST_PEAKS]]
        self.strengths = band[tuple(self.peaks.T)]

        top, bottom = float(filled.max()), float(filled.min())
        is_plateau = np.count_nonzero(filled == top) >= LEAST_PLATEAU or top in CONVERTER_TOPS
        is_clipped = is_plateau and _is_noisy(filled)
        ceiling = bottom + SATURATION * (top - bottom) if is_clipped else np.inf
        found: list[Star] = []
        for place in self.peaks[: 10 * MOST_MEASURED]:
            if len(found) < MOST_MEASURED and (star := _measured(image, place, ceiling)):
                # A flat top has several peaks.
                others = np.reshape([x.place for x in found], (-1, image.ndim))
                found += [star] * (not (abs(others - star.place) < star.widths).all(1).any())
        self.stars = sorted(found, key=lambda star: -star.height)

    def is_crowded(self) -> bool:
        """Whether the brightest source has a rival."""
        return len(self.stars) > 1 and self.stars[1].height > RIVAL * self.stars[0].height

    def bright(self) -> list[Star]:
        """Those unsaturated and round ones that are no mere part of a brighter one."""
        stars = [x for x in self.stars if max(x.widths[-2:]) < MOST_ELONGATION * min(x.widths[-2:])]
        stars = [x for x in stars if not x.is_saturated and self._is_isolated(x)]
        return [x for x in stars if x.height > FAINTEST * stars[:3][-1].height]

    def _is_isolated(self, star: Star) -> bool:
        distances = np.linalg.norm((self.peaks - star.place) / star.widths, axis=1)
        own = self.strengths[distances.argmin()]
        others = self.strengths[(distances > 0.7) & (distances < ISOLATION)]
        return not (others > NEIGHBOUR * own).any()

    def typical(self) -> list[Star]:
        """The isolated, unsaturated stars of the usual width, brightest first."""
        stars = self.bright()
        if not stars:
            return []
        usual = np.median([x.widths for x in stars[:REFERENCES]], 0)
        return [x for x in stars if (abs(x.widths / usual - 1) < WIDTH_TOLERANCE).all()][:MOST_USED]


def _registered(spot: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Shifted to its Gaussian-windowed centroid, which neighbours and noise hardly move."""
    from scipy import ndimage

    gaps, centre = np.isnan(spot), np.zeros(spot.ndim)
    spot, widths = np.nan_to_num(spot), np.maximum(widths, 2)
    core = reframed(spot, [2 * int(2 * width) + 1 for width in widths]).clip(0)
    for _ in range(CENTRING_STEPS):
        centre = centroid(core * bell(core.shape, widths, centre))
    return np.where(gaps, np.nan, ndimage.shift(spot, -centre, order=5, mode="nearest"))


def _clipped_mean(spots: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Along the first axis, without the neighbours and defects that only a few spots have."""
    masked = np.ma.masked_invalid(spots)
    middle = np.ma.median(masked, 0)
    deviations = abs(masked - middle) * np.sqrt(weights).reshape(-1, *[1] * middle.ndim)
    scatter = np.maximum(np.ma.median(deviations, 0), np.ma.median(deviations))
    kept = np.ma.masked_where(deviations > OUTLIER_SIGMAS * MAD_TO_SIGMA * scatter, masked)
    return np.ma.filled(np.ma.average(kept, 0, weights), 0)


def averaged(sources: Sources, fewest: int = 1) -> AverageStar:
    stars, image = sources.typical(), sources.image
    if len(stars) < fewest:
        saturated = sum(star.is_saturated for star in sources.stars)
        raise DeblurError(
            f"Too few isolated, unsaturated stars or beads stand clear of the noise ({len(stars)} "
            f"usable, {saturated} saturated, {fewest} needed); {REMEDY}."
        )
    widths = np.median([star.widths for star in stars], 0)
    reach = np.maximum(widths * (VOLUME_REACH if image.ndim > 2 else PLANE_REACH), LEAST_REACH)
    reach = np.minimum(np.ceil(reach).astype(int), np.array(image.shape) // 2)
    stars = stars[: max(MOST_VALUES // int(np.prod(2 * reach + 1)), fewest)]
    spots = np.stack([_registered(cutout(image, star.place, reach), widths) for star in stars])

    window = bell(spots.shape[1:], 2 * widths, np.zeros(image.ndim))
    cores = (np.nan_to_num(spots) * window).reshape(len(stars), -1)
    fluxes = np.maximum(cores.sum(1), 1e-30)
    usual = np.median(cores / fluxes[:, None], 0)
    likeness = cores @ usual / np.linalg.norm(cores, axis=1) / np.linalg.norm(usual)
    allowed = np.clip(UNLIKE_RATIO * np.median(1 - likeness), *UNLIKENESS)
    agrees = 1 - likeness < allowed
    if agrees.sum() < max(fewest, LEAST_AGREEING * len(stars)):
        raise DeblurError(f"The bright spots are not alike, as stars or beads would be; {REMEDY}.")

    # By flux, as suits photon noise, but so that no few stars rule.
    fluxes, spots = fluxes[agrees], spots[agrees]
    weights = np.minimum(fluxes, np.quantile(fluxes, 0.75))
    mean = _clipped_mean(spots / fluxes.reshape(-1, *[1] * image.ndim), weights / weights.max())
    around = rim(mean[tuple(reach[:-2])])
    mean, sigma = mean - np.median(around), robust_sigma(around)
    if mean.max() < LEAST_PEAK_SIGMAS * sigma / (2 if len(spots) >= MANY else 1):
        raise DeblurError(
            f"The {len(spots)} stars or beads are too faint for a sound PSF; {REMEDY}."
        )
    return AverageStar(normalised(denoised(mean, sigma)), len(spots))
