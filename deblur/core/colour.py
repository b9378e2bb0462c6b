"""Opponent colours."""

import numpy as np

from deblur.core import arrays, threads
from deblur.core.arrays import Array

# Brightness (the mean) and two colour differences. The rows are orthogonal and equally long, so
# white noise stays white and equally strong in all three.
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[9], [6], [18]])).astype("f4")


def _mixed(matrix: np.ndarray, planes: Array, axis: int) -> Array:
    if planes.shape[axis] != 3:
        return planes
    axis %= planes.ndim
    xp = arrays.namespace(planes)
    rows = xp.reshape(planes, (*planes.shape[:axis], 3, -1))
    with threads.serial_blas():
        return xp.reshape(arrays.like(matrix, planes) @ rows, planes.shape)


def to_opponent(planes: Array, axis: int = 0) -> Array:
    """RGB along `axis` to brightness and colour differences; a grey plane is already that."""
    return _mixed(OPPONENT, planes, axis)


def from_opponent(planes: Array, axis: int = 0) -> Array:
    return _mixed(3 * OPPONENT.T, planes, axis)
