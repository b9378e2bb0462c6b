"""Point-spread functions. Each sums to 1 and has its centre at index ``size // 2``."""

from deblur.psf.shapes import average, disk, gaussian, motion
from deblur.psf.trajectory import shake

__all__ = ["average", "disk", "gaussian", "motion", "shake"]
