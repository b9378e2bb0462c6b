from . import psf as psf
from .errors import DeblurError as DeblurError
from .result import Restoration as Restoration
