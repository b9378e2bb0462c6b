"""Leica's LIF. Read only."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import liffile

from deblur.core import limits
from deblur.core.acquisition import Acquisition, Dye, index_of
from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.io import instruments
from deblur.io.instruments import positive

CONFOCAL, CAMERA = "ATLConfocalSettingDefinition", "ATLCameraSettingDefinition"


def _confocal_dyes(settings: Element) -> list[Dye]:
    """The middle of each active detector's band stands for its emission."""
    active = {x.get("Channel") for x in settings.iter("Detector") if x.get("IsActive") == "1"}
    return [
        Dye(
            band.get("DyeName") or None,
            positive(sum(float(band.get(f"{side}World", "nan")) for side in ("Left", "Right")) / 2),
            pinhole=positive(settings.get("PinholeAiry")),
        )
        for band in settings.iter("MultiBand")
        if band.get("Channel") in active
    ]


def _acquisition(image: Any, interval: float | None) -> Acquisition:
    hardware = image.xml_element.find("./Data/Image/Attachment[@Name='HardwareSetting']")
    found = [] if hardware is None else [*hardware.findall(CONFOCAL), *hardware.findall(CAMERA)]
    if not found:
        return Acquisition(interval=interval)
    settings = found[0]
    dyes = _confocal_dyes(settings) or [
        Dye(x.get("UserDefName") or None, positive(x.get("EmissionWavelength")))
        for x in settings.iter("WideFieldChannelInfo")
    ]
    # A sequential scan's channels need not follow its detectors' order.
    is_sequential = hardware.find("LDM_Block_Sequential") is not None
    is_sure = len(dyes) == image.sizes.get("C", 1) and not (is_sequential and len(dyes) > 1)
    return Acquisition(
        positive(settings.get("NumericalAperture")),
        positive(settings.get("RefractionIndex")) or index_of(settings.get("Immersion")),
        tuple(dyes) if is_sure else (),
        settings.tag == CONFOCAL,
        interval,
    )


def _image(image: Any) -> Picture:
    measured = {axis: at for axis, at in image.coords.items() if at.dtype.kind != "U"}  # no names
    steps = {axis: abs(float(at[1] - at[0])) for axis, at in measured.items() if len(at) > 1}
    sizes = {axis: 1e6 * metres for axis, metres in steps.items()}
    acquisition = _acquisition(image, positive(steps.get("T")))
    return instruments.image(image.asarray(), list(image.dims), sizes, acquisition)


def read(path: Path) -> Picture:
    with path.open("rb") as handle, liffile.LifFile(handle) as file:
        images = [image for image in file.images if not image.is_flim]
        if not images:
            raise DeblurError("The LIF file holds no intensity image; export one as OME-TIFF.")
        limits.check_pixels((sum(image.size for image in images), 1))
        return instruments.together([_image(image) for image in images])
