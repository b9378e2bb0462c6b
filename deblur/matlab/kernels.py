"""fspecial and fspecial3."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from deblur.core import checks
from deblur.core.errors import DeblurError
from deblur.matlab.arguments import keyword
from deblur.matlab.classes import given
from deblur.psf import shapes
from deblur.psf.geometry import normalised

DIFFERENCE = (1.0, 0.0, -1.0)
PREWITT_SMOOTHING = (1.0, 1.0, 1.0)
SOBEL_SMOOTHING = (1.0, 2.0, 1.0)
DIRECTION_AXES = {"X": 1, "Y": 0, "Z": 2}


def per_axis(name: str, values: Any, ndim: int) -> list[float]:
    """Positive numbers, one for each axis; a single one stands for all."""
    numbers = [checks.number(name, n, 0, 1e6, above=True) for n in np.ravel(values).tolist()]
    if len(numbers) not in (1, ndim):
        raise DeblurError(f"The {name} has {len(numbers)} values; give one, or {ndim}.")
    return numbers * (ndim // len(numbers))


def size_for(sigmas: list[float]) -> list[int]:
    """MATLAB's size for a Gaussian: two sigmas each way."""
    return [2 * math.ceil(2 * sigma) + 1 for sigma in sigmas]


def _shape(size: Any, ndim: int) -> list[int]:
    return shapes.shape_of(per_axis("size", size, ndim))  # type: ignore[arg-type]


def _average(size: Any, ndim: int) -> np.ndarray:
    return shapes.average(_shape(size, ndim))


def _gaussian(size: Any, sigma: Any, ndim: int) -> np.ndarray:
    return shapes.gaussian(_shape(size, ndim), per_axis("sigma", sigma, ndim))


def _laplacian_of_gaussian(size: Any, sigma: Any, ndim: int) -> np.ndarray:
    gaussian = _gaussian(size, sigma, ndim)
    axes = zip(shapes.coordinates(gaussian.shape), per_axis("sigma", sigma, ndim), strict=True)
    kernel = gaussian * sum((x**2 - s**2) / s**4 for x, s in axes)
    return kernel - kernel.mean()


def _laplacian(alpha: float) -> np.ndarray:
    corner = checks.number("alpha", alpha, 0, 1)
    rim = [corner, 1 - corner, corner]
    return np.array([rim, [1 - corner, -4, 1 - corner], rim]) / (1 + corner)


def _unsharp(alpha: float) -> np.ndarray:
    return np.pad([[1.0]], 1) - _laplacian(alpha)


def _laplacian_3d(gamma1: float, gamma2: float) -> np.ndarray:
    """A blend of the stencils on a cube's faces, edges and corners (Lindeberg 1994)."""
    gamma1 = checks.number("gamma1", gamma1, 0, 1)
    gamma2 = checks.number("gamma2", gamma2, 0, 1)
    if gamma1 + gamma2 > 1:
        raise DeblurError("gamma1 and gamma2 add up to more than 1; reduce them.")
    face, edge, corner = 1 - gamma1 - gamma2, gamma1 / 4, gamma2 / 4
    centre = -(6 * face + 12 * edge + 8 * corner)
    steps_from_centre = abs(np.indices((3, 3, 3)) - 1).sum(0)
    return np.array([centre, face, edge, corner])[steps_from_centre]


def _gradient_3d(direction: str, smoothing: tuple[float, ...]) -> np.ndarray:
    along = DIRECTION_AXES[keyword("direction", direction, DIRECTION_AXES)]
    factors = [np.array(DIFFERENCE if axis == along else smoothing) for axis in range(3)]
    return reduce(np.multiply.outer, factors)


def _ellipsoid(semiaxes: Any) -> np.ndarray:
    radii = per_axis("semiaxis", semiaxes, 3)
    axes = shapes.coordinates([2 * math.ceil(radius) + 1 for radius in radii])
    squared_distance = sum(x**2 / radius**2 for x, radius in zip(axes, radii, strict=True))
    return normalised(np.asarray(squared_distance) <= 1)


@dataclass(frozen=True)
class Kernel:
    make: Callable[..., np.ndarray]
    defaults: tuple[Any, ...] = ()


KERNELS_2D = {
    "average": Kernel(partial(_average, ndim=2), (3,)),
    "disk": Kernel(shapes.disk, (5,)),
    "gaussian": Kernel(partial(_gaussian, ndim=2), (3, 0.5)),
    "laplacian": Kernel(_laplacian, (0.2,)),
    "log": Kernel(partial(_laplacian_of_gaussian, ndim=2), (5, 0.5)),
    "motion": Kernel(shapes.motion, (9, 0)),
    "prewitt": Kernel(partial(np.outer, DIFFERENCE, PREWITT_SMOOTHING)),
    "sobel": Kernel(partial(np.outer, DIFFERENCE, SOBEL_SMOOTHING)),
    "unsharp": Kernel(_unsharp, (0.2,)),
}
KERNELS_3D = {
    "average": Kernel(partial(_average, ndim=3), (5,)),
    "ellipsoid": Kernel(_ellipsoid, (5,)),
    "gaussian": Kernel(partial(_gaussian, ndim=3), (5, 1)),
    "laplacian": Kernel(_laplacian_3d, (0, 0)),
    "log": Kernel(partial(_laplacian_of_gaussian, ndim=3), (5, 1)),
    "prewitt": Kernel(partial(_gradient_3d, smoothing=PREWITT_SMOOTHING), ("X",)),
    "sobel": Kernel(partial(_gradient_3d, smoothing=SOBEL_SMOOTHING), ("X",)),
}


def _make(kernels: dict[str, Kernel], ndim: int, kind: str, parameters: tuple) -> np.ndarray:
    kind = keyword("filter", kind, kernels)
    defaults = kernels[kind].defaults
    if len(parameters) > len(defaults):
        raise DeblurError(f"The {kind} filter takes at most {len(defaults)} parameters.")
    if kind in ("gaussian", "log") and len(parameters) == 2:
        sigma = given(parameters[1], None)
        if sigma is not None:  # an empty size then follows the sigma
            defaults = size_for(per_axis("sigma", sigma, ndim)), sigma
    filled = [given(value, default) for value, default in zip(parameters, defaults, strict=False)]
    return kernels[kind].make(*filled, *defaults[len(filled) :])


def fspecial(kind: str, *parameters: Any) -> np.ndarray:
    """Make a predefined two-dimensional filter.

    >>> fspecial("motion", 9, 0).shape
    (1, 9)
    """
    return _make(KERNELS_2D, 2, kind, parameters)


def fspecial3(kind: str, *parameters: Any) -> np.ndarray:
    """Make a predefined three-dimensional filter, of rows, columns and planes.

    >>> fspecial3("gaussian", [], [1, 1, 2]).shape
    (5, 5, 9)
    """
    return _make(KERNELS_3D, 3, kind, parameters)
