"""OME-XML for pictures that come with none, and the record of what was done to them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from deblur.core.picture import Picture

if TYPE_CHECKING:
    from ome_types.model import OME, Channel, Image

NAMESPACE = "deblur/history"
PLANE_AXES = "CZT"


def positions(picture: Picture) -> list[Picture]:
    """Each is an image of its own in OME. Undeclared pages are depth."""
    letters = picture.letters if "Z" in picture.letters else picture.letters.replace("Q", "Z", 1)
    if letters[0] != "P":
        return [replace(picture, axes=letters)]
    return [replace(picture, pixels=pixels, axes=letters[1:]) for pixels in picture.pixels]


def can_describe(image: Picture) -> bool:
    leading = image.letters.removesuffix("S").removesuffix("YX")
    is_plain = image.mask is None and image.mode != "cmyk"
    return is_plain and set(leading) <= set(PLANE_AXES) and len(set(leading)) == len(leading)


def _channels(image: Picture, sizes: dict[str, int]) -> list[Channel]:
    from ome_types.model import Channel, Channel_AcquisitionMode

    mode = Channel_AcquisitionMode.LASER_SCANNING_CONFOCAL_MICROSCOPY
    return [
        Channel(
            name=dye.name,
            samples_per_pixel=sizes.get("S", 1),
            emission_wavelength=dye.emission,
            excitation_wavelength=dye.excitation,
            acquisition_mode=mode if image.acquisition.is_confocal else None,
        )
        for dye in map(image.acquisition.dye, range(sizes.get("C", 1)))
    ]


def _image(image: Picture, number: int) -> Image:
    """Its pixel type and planes are set when it is written."""
    from ome_types.model import Image, Pixels, Pixels_DimensionOrder, PixelType, TiffData

    sizes = dict(zip(image.letters, image.shape, strict=True))
    fastest_first = [axis for axis in reversed(image.letters) if axis in PLANE_AXES]
    order = "XY" + "".join(dict.fromkeys([*fastest_first, *PLANE_AXES]))
    channels = _channels(image, sizes)
    for index, channel in enumerate(channels):
        channel.id = f"Channel:{number}:{index}"
    pixels = Pixels(
        id=f"Pixels:{number}",
        dimension_order=Pixels_DimensionOrder(order),
        type=PixelType.UINT8,
        size_x=sizes["X"],
        size_y=sizes["Y"],
        size_z=sizes.get("Z", 1),
        size_t=sizes.get("T", 1),
        size_c=sizes.get("C", 1) * sizes.get("S", 1),
        physical_size_x=image.voxel_size.get("X"),
        physical_size_y=image.voxel_size.get("Y"),
        physical_size_z=image.voxel_size.get("Z"),
        time_increment=image.acquisition.interval,
        channels=channels,
        tiff_data_blocks=[TiffData()],
    )
    return Image(id=f"Image:{number}", pixels=pixels)


def described(images: list[Picture]) -> OME:
    from ome_types.model import OME, Instrument, InstrumentRef, Objective, ObjectiveSettings

    listed, lenses = [], []
    for number, image in enumerate(images):
        listed.append(entry := _image(image, number))
        if (taken := image.acquisition).na or taken.immersion:
            lenses.append(Objective(id=f"Objective:{number}", lens_na=taken.na))
            entry.instrument_ref = InstrumentRef(id="Instrument:0")
            entry.objective_settings = ObjectiveSettings(
                id=lenses[-1].id, refractive_index=taken.immersion
            )
    instruments = [Instrument(id="Instrument:0", objectives=lenses)] if lenses else []
    return OME(images=listed, instruments=instruments)


def with_history(model: OME, history: tuple[str, ...]) -> OME:
    """As a comment that every image refers to."""
    from ome_types.model import AnnotationRef, CommentAnnotation, StructuredAnnotations

    if not history:
        return model
    model = model.model_copy(deep=True)
    annotations = model.structured_annotations or StructuredAnnotations()
    name = f"Annotation:deblur:{len(annotations)}"
    comment = CommentAnnotation(id=name, namespace=NAMESPACE, value="\n".join(history))
    annotations.append(comment)
    model.structured_annotations = annotations
    for image in model.images:
        image.annotation_refs.append(AnnotationRef(id=name))
    return model
