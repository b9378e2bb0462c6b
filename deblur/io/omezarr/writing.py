"""Writing an OME-Zarr image chunk by chunk, with the pyramid that its input had."""

import copy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import dask.array
import numpy as np
import zarr
from zarr.storage import LocalStore

from deblur.core import dtypes, threads
from deblur.core.acquisition import Acquisition
from deblur.core.errors import DeblurError
from deblur.core.picture import Picture
from deblur.io.omezarr.reading import OWN_KEY, Carried, described

AXIS_TYPES = {"T": "time", "C": "channel", "Z": "space", "Y": "space", "X": "space"}
CHUNKS = {"Z": 32, "Y": 256, "X": 256}


def _new(picture: Picture) -> tuple[Any, Carried]:
    """The pixels in NGFF's order, described in version 0.4, which most programs read."""
    letters = picture.letters.replace("Q", "Z").replace("S", "C")
    ordered = [axis for axis in AXIS_TYPES if axis in letters]
    if len(ordered) != len(letters):
        raise DeblurError(f"OME-Zarr cannot hold the axes {picture.letters}; write a .tif instead.")
    pixels = picture.pixels.transpose([letters.index(axis) for axis in ordered])
    steps = picture.voxel_size | {"T": picture.acquisition.interval}
    axes = [
        {"name": axis.lower(), "type": AXIS_TYPES[axis]}
        | ({"unit": "second" if axis == "T" else "micrometer"} if steps.get(axis) else {})
        for axis in ordered
    ]
    scale = {"type": "scale", "scale": [steps.get(axis) or 1.0 for axis in ordered]}
    datasets = [{"path": "0", "coordinateTransformations": [scale]}]
    attributes = {"multiscales": [{"version": "0.4", "axes": axes, "datasets": datasets}]}
    return pixels, Carried(attributes, 2, [pixels.shape], tuple(CHUNKS.get(x, 1) for x in ordered))


def _move(datasets: list[dict[str, Any]], picture: Picture) -> None:
    """Keep the coordinates true for a cropped picture."""
    if not any(picture.origin) or "coordinateTransformations" not in datasets[0]:
        return
    origin = [dict(zip("XY", picture.origin, strict=True)).get(x, 0) for x in picture.letters]
    shift = np.multiply(origin, datasets[0]["coordinateTransformations"][0]["scale"])
    for dataset in datasets:
        scale, *rest = dataset["coordinateTransformations"]
        moved = (shift + (rest[0]["translation"] if rest else 0)).tolist()
        dataset["coordinateTransformations"] = [
            scale,
            {"type": "translation", "translation": moved},
        ]


def _reduced(finest: Any, old_shapes: tuple[tuple[int, ...], ...]) -> Any:
    """Block means, by the factor between the input's two levels."""
    factors = [max(round(fine / coarse), 1) for fine, coarse in zip(*old_shapes, strict=True)]
    spare = [(0, -n % factor) for n, factor in zip(finest.shape, factors, strict=True)]
    whole = dask.array.pad(finest, spare, "edge") if np.any(spare) else finest
    means = dask.array.coarsen(np.mean, whole, dict(enumerate(factors)))
    means = means.map_blocks(dtypes.from_float, finest.dtype, dtype=finest.dtype)
    return means[tuple(map(slice, old_shapes[1]))]


def _fill(stored: Any, values: Any) -> None:
    """A few chunks at a time. Given all, Dask keeps whole rows of them for their overlap."""
    places, chunks = dask.array.core.slices_from_chunks(values.chunks), values.to_delayed().ravel()
    at_once = threads.available()
    for start in range(0, len(places), at_once):
        batch = slice(start, start + at_once)
        for place, chunk in zip(places[batch], dask.compute(*chunks[batch]), strict=True):
            stored[place] = chunk


def write(path: Path, picture: Picture) -> None:
    pixels, carried = picture.pixels, picture.extras.get("carried")
    if carried is None:
        pixels, carried = _new(picture)
    attributes = copy.deepcopy(carried.attributes)
    del described(attributes)["multiscales"][1:]
    multiscale = described(attributes)["multiscales"][0]
    if "carried" in picture.extras:
        _move(multiscale["datasets"], picture)
    own = attributes.setdefault(OWN_KEY, {})
    own["history"] = [*own.get("history", []), *picture.history]
    if picture.acquisition != Acquisition():
        own["acquisition"] = asdict(picture.acquisition)

    group = zarr.create_group(LocalStore(path), zarr_format=carried.zarr_format)
    layout: dict[str, Any] = {"chunk_key_encoding": {"name": "v2", "separator": "/"}}
    if carried.zarr_format > 2:
        layout = {"dimension_names": [axis["name"] for axis in multiscale["axes"]]}
    finest = None
    for dataset, old_shape in zip(multiscale["datasets"], carried.shapes, strict=True):
        level = pixels if finest is None else _reduced(finest, (carried.shapes[0], old_shape))
        chunks = tuple(map(min, carried.chunks, level.shape, strict=False))
        stored = group.create_array(
            dataset["path"], shape=level.shape, dtype=level.dtype, chunks=chunks, **layout
        )
        _fill(stored, dask.array.asarray(level))
        finest = dask.array.from_array(stored, name=False) if finest is None else finest
    group.attrs.update(attributes)
