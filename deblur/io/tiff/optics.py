"""A microscope's objective and dyes, as OME-XML and ImageJ state them."""

import re
from typing import TYPE_CHECKING, Any

from deblur.core.acquisition import Acquisition, Dye, index_of
from deblur.io.instruments import positive
from deblur.io.tiff.imagej import MICROMETRES

if TYPE_CHECKING:
    from ome_types.model import OME, Channel, Image

SECONDS = {"s": 1, "ms": 1e-3, "min": 60, "h": 3600}
# ImageJ has no fields for optics. Bio-Formats lists the maker's in its notes, as "key = value".
NOTE = re.compile(r"^(.{1,200}?) *= *([\d.]+) *(?:nm)? *$", re.MULTILINE)
NA = r"(lens|objective|^)na|numericalaperture"
IMMERSION = r"(immersion(refractiveindex)?|objectivesettingsrefractiveindex|^refracti(ve|on)index)"
EMISSION, EXCITATION = r"(emission|^)wavelength", r"excitationwavelength"


def _dye(channel: Channel) -> Dye:
    def nanometres(length: float | None, unit: Any) -> float | None:
        return positive(length and length * MICROMETRES.get(unit.value, 0) / MICROMETRES["nm"])

    return Dye(
        channel.name,
        nanometres(channel.emission_wavelength, channel.emission_wavelength_unit),
        nanometres(channel.excitation_wavelength, channel.excitation_wavelength_unit),
    )


def of_ome(model: OME, image: Image) -> Acquisition:
    settings, pixels = image.objective_settings, image.pixels
    lenses = [lens for instrument in model.instruments for lens in instrument.objectives]
    lenses = [lens for lens in lenses if settings and lens.id == settings.id] or lenses
    lens = lenses[0] if len(lenses) == 1 else None
    media = [settings and settings.medium, lens and lens.immersion]
    indices = [settings and settings.refractive_index, *(index_of(x.value) for x in media if x)]
    modes = [x.acquisition_mode.value for x in pixels.channels if x.acquisition_mode]
    return Acquisition(
        positive(lens and lens.lens_na),
        next(filter(None, map(positive, indices)), None),
        tuple(map(_dye, pixels.channels)),
        any("Confocal" in mode for mode in modes),
        positive((pixels.time_increment or 0) * SECONDS.get(pixels.time_increment_unit.value, 0)),
    )


def of_imagej(described: dict[str, Any]) -> Acquisition:
    """What is ambiguous is left unknown."""
    notes = [*described.items(), *NOTE.findall(str(described.get("Info", "")))]
    stated = {re.sub(r"[\W_]", "", key.lower()): positive(value) for key, value in notes}

    def values(pattern: str) -> list[float]:
        keys = sorted(key for key in stated if re.search(rf"({pattern})(nm)?\d*$", key))
        return [value for key in keys if (value := stated[key])]

    def single(pattern: str) -> float | None:
        return found[0] if len(set(found := values(pattern))) == 1 else None

    def by_channel(pattern: str) -> list[float | None]:
        count = int(positive(described.get("channels")) or 1)
        return [*found] if len(found := values(pattern)) == count else [None] * count

    lights = zip(by_channel(EMISSION), by_channel(EXCITATION), strict=True)
    dyes = tuple(Dye(None, *wavelengths) for wavelengths in lights)
    return Acquisition(
        single(NA),
        single(IMMERSION),
        dyes if set(dyes) != {Dye()} else (),
        interval=positive(described.get("finterval")) if "tunit" not in described else None,
    )
