"""Colour arithmetic on planes: arrays whose first axis is the channel."""

import numpy as np

# Rows are brightness and two colour differences. Being orthonormal, it keeps noise white.
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype("f4")
