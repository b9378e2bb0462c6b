"""MATLAB's names, argument order, defaults and numbers, over deblur's own solvers.

``[]`` or None stands for a default, a list of arrays for a cell array, and a function with two
outputs returns both. docs/matlab.md says what is checked against MATLAB itself.
"""

from deblur.matlab.filters import edgetaper, fspecial, imfilter, otf2psf, padarray, psf2otf
from deblur.matlab.iterative import deconvblind, deconvlucy
from deblur.matlab.linear import deconvreg, deconvwnr
from deblur.matlab.noise import imnoise

__all__ = [
    "deconvblind",
    "deconvlucy",
    "deconvreg",
    "deconvwnr",
    "edgetaper",
    "fspecial",
    "imfilter",
    "imnoise",
    "otf2psf",
    "padarray",
    "psf2otf",
]
