"""FITS: the first image in the file is the picture; its header and all other units are kept."""

import warnings
from pathlib import Path

import numpy as np
from astropy.io import fits

from deblur import limits
from deblur.errors import DeblurError
from deblur.picture import Picture

# They describe how the old values were stored, and Astropy sets them anew.
STORAGE_CARDS = ("BZERO", "BSCALE", "BLANK", "DATAMIN", "DATAMAX")


def read(path: Path) -> Picture:
    with warnings.catch_warnings(), fits.open(path, memmap=False) as units:
        warnings.simplefilter("ignore")
        images = (i for i, unit in enumerate(units) if unit.is_image and len(unit.shape) > 1)
        index = next(images, None)
        if index is None:
            raise DeblurError("The FITS file holds no image, only tables or spectra.")
        limits.check_pixels(units[index].shape)
        pixels, header = units[index].data, units[index].header.copy()
        others = [unit.copy() for unit in units if unit is not units[index]]
    extras = {"header": header, "others": others, "index": index}
    return Picture(pixels, "YX".rjust(pixels.ndim, "Q"), extras=extras)


def write(path: Path, picture: Picture) -> None:
    pixels = picture.pixels
    if "S" in picture.letters:
        pixels = np.moveaxis(pixels, -1, 0)
    if pixels.dtype in (bool, np.float16):
        pixels = pixels.astype(np.uint8 if pixels.dtype == bool else np.float32)
    header = picture.extras.get("header", fits.Header()).copy()
    for card in STORAGE_CARDS:
        header.remove(card, ignore_missing=True)
    units, index = list(picture.extras.get("others", [])), picture.extras.get("index", 0)
    units.insert(index, (fits.ImageHDU if index else fits.PrimaryHDU)(pixels, header))
    fits.HDUList(units).writeto(path, "silentfix+ignore", checksum="CHECKSUM" in header)
