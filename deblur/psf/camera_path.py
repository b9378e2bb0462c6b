"""A camera's motion as a weight for each pose (Whyte, Sivic, Zisserman and Ponce 2010).

The poses lie on a lattice of pitch, yaw, roll and forward motion. One step of the first two moves
the frame's centre by a pixel, and one step of the others moves its corners by `CORNER_STEP`.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse

from deblur.core.arrays import Shape
from deblur.psf.field import PSFField, node_places
from deblur.psf.geometry import marginal, offsets, rescaled, stacked

ROLL, FORWARD = 2, 3  # axes of the lattice
CORNER_STEP = 1.25
NODE_DRIFT = 0.8  # pixels by which the PSF's outline may change from node to node
LEAST_STEP, MOST_NODES = 40, 20  # pixels between nodes, and nodes along the longer side
STEP_LENGTHS = 1.5  # of the PSF, at least: each node transforms a margin of three
ENDS = (0.02, 0.98)  # of the exposure: beyond them lie stray specks
FOCAL_LENGTHS = (10, 10_000)  # millimetres, as on 35 mm film
FILM_HALF_DIAGONAL = 21.63


def perspective_of(focal_length: float) -> float:
    return (FILM_HALF_DIAGONAL / focal_length) ** 2


@dataclass(frozen=True)
class CameraPath:
    weights: np.ndarray
    frame: Shape
    # The square of the half diagonal over the focal length; at 0, a turn is a plain shift.
    perspective: float = 0.0

    @property
    def half_diagonal(self) -> float:
        return math.hypot(*self.frame) / 2

    @property
    def length(self) -> int:
        """About how many pixels its PSFs span."""
        return int(max(self.weights.shape[:2]) + self.travel(ROLL) / 2)

    def _jacobians(self, places: np.ndarray) -> np.ndarray:
        """How far each step of a pose moves each of the (place, 2) pixels: (place, 2, axis)."""
        y, x = ((places - (np.array(self.frame) - 1) / 2) / self.half_diagonal).T
        perspective = self.perspective
        down = [1 + perspective * y * y, perspective * x * y, CORNER_STEP * x, CORNER_STEP * y]
        across = [perspective * x * y, 1 + perspective * x * x, -CORNER_STEP * y, CORNER_STEP * x]
        return np.moveaxis(np.array([down, across]), -1, 0)

    def displacements(self, places: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """As (place, 2, pose), for the poses that a mask of the lattice picks."""
        steps = np.argwhere(poses) - np.array(poses.shape) // 2
        return (self._jacobians(places) @ steps.T).astype(np.float32)

    def psfs(self, places: np.ndarray) -> np.ndarray:
        """As (place, y, x)."""
        used = self.weights > 0
        moves = self.displacements(places, used)
        support = support_of(moves)
        flat = bilinear_basis(moves, support) @ self.weights[used]
        return np.fft.fftshift(flat.reshape(-1, *support), (1, 2))

    def rescaled(self, frame: Shape) -> CameraPath:
        if frame == self.frame:
            return self
        factor = math.hypot(*frame) / 2 / self.half_diagonal
        weights = rescaled(self.weights, factor)
        for axis in (ROLL, FORWARD):  # interpolation must not invent such motion
            if self.weights.shape[axis] == 1:
                weights = weights.sum(axis, keepdims=True)
        return replace(self, weights=weights, frame=frame)

    def travel(self, axis: int) -> float:
        """The pixels over which roll or forward motion moves the corners."""
        shares = marginal(self.weights, axis)
        first, last = np.interp(
            ENDS, np.cumsum(shares), offsets(len(shares)) + 0.5, -(len(shares) // 2)
        )
        return float(last - first) * CORNER_STEP

    def spread(self, axis: int) -> float:
        """The standard deviation along an axis, in its steps."""
        shares = marginal(self.weights, axis)
        steps = offsets(len(shares))
        return math.sqrt(max(shares @ steps**2 - (shares @ steps) ** 2, 0))

    def drift(self) -> float:
        """The steps of roll and forward motion that go with a step sideways.

        Noise also spreads the weights over those axes, but not in step with the path.
        """
        poses = np.argwhere(self.weights > 0)
        covariance = np.cov(poses.T, aweights=self.weights[self.weights > 0], bias=True)
        sideways, mixed = covariance[:2, :2] + 0.5 * np.eye(2), covariance[:2, 2:]
        in_step = math.sqrt(np.trace(mixed.T @ np.linalg.solve(sideways, mixed)))
        return in_step / (self.spread(0) + self.spread(1) + 1)

    def corner_travel(self) -> float:
        return math.hypot(self.travel(ROLL), self.travel(FORWARD))

    def roll_degrees(self) -> float:
        return math.degrees(self.travel(ROLL) / self.half_diagonal)

    def field(self, frame: Shape) -> PSFField:
        """For the picture at any size, with nodes as close as the PSF's change needs."""
        factor = math.hypot(*frame) / 2 / self.half_diagonal
        change = self.corner_travel() / 2 / self.half_diagonal
        step = NODE_DRIFT * max(factor, 1) / (change + 1e-6)
        least = max(LEAST_STEP, max(frame) / MOST_NODES, STEP_LENGTHS * self.length * factor)
        step = int(max(min(step, max(frame) / 4), least))
        places = node_places(frame, step)
        psfs = list(self.psfs((places.reshape(-1, 2) + 0.5) / factor - 0.5))
        if abs(factor - 1) > 0.01:
            psfs = [rescaled(psf, factor) for psf in psfs]
        nodes = stacked(psfs).astype(np.float32)
        return PSFField(nodes.reshape(*places.shape[:2], *nodes.shape[1:]), step, frame)


def rolling(frame: Shape, radians: float, y: float, x: float) -> np.ndarray:
    """The (pitch, yaw, roll) weights of an even turn about a point, in shares of the frame."""
    turns = np.linspace(-0.5, 0.5, 200) * radians
    down, across = (y - 0.5) * frame[0], (x - 0.5) * frame[1]
    poses = np.outer(turns, (-across, down, math.hypot(*frame) / 2 / CORNER_STEP))
    reach = np.ceil(abs(poses).max(0))
    weights = np.histogramdd(poses, [np.arange(-n - 0.5, n + 1) for n in reach])[0]
    return weights / weights.sum()


def support_of(displacements: np.ndarray) -> Shape:
    return tuple((2 * np.ceil(abs(displacements).max((0, 2)) + 1e-3).astype(int) + 1).tolist())


def bilinear_basis(displacements: np.ndarray, grid: Shape) -> scipy.sparse.csc_array:
    """From the poses' weights to every place's PSF, each on a periodic `grid` about index 0."""
    places, _, poses = displacements.shape
    floor = np.floor(displacements.T)  # (pose, 2, place)
    corners = np.array([0, 1])[:, None, None]
    rows, columns = ((floor[:, axis].astype(np.int32) + corners) % grid[axis] for axis in (0, 1))
    down, across = (1 - abs((displacements.T - floor)[:, axis] - corners) for axis in (0, 1))
    index = (np.arange(places) * grid[0] + rows[:, None]) * grid[1] + columns[None]
    shares = (down[:, None] * across[None]).astype(np.float32)
    by_pose = (np.moveaxis(x, 2, 0).ravel() for x in (shares, index))
    starts = np.arange(poses + 1) * 4 * places
    return scipy.sparse.csc_array((*by_pose, starts), (places * math.prod(grid), poses))
