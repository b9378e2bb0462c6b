"""Zeiss's CZI. Read only, with czifile: Zeiss's own library is under the LGPL."""

from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import czifile
import numpy as np

from deblur.core import boxes, limits
from deblur.core.acquisition import Acquisition, Dye, index_of
from deblur.core.picture import Picture
from deblur.io import instruments
from deblur.io.instruments import positive


def _acquisition(root: ElementTree.Element) -> Acquisition:
    objective = ".//Information/Instrument/Objectives/Objective"
    used = root.find(".//Information/Image/ObjectiveSettings/ObjectiveRef")
    listed = [x for x in root.iterfind(objective) if used is None or x.get("Id") == used.get("Id")]
    lens = listed[0] if len(listed) == 1 else ElementTree.Element("unknown")
    channels = root.findall(".//Information/Image/Dimensions/Channels/Channel")
    numbers = ("EmissionWavelength", "ExcitationWavelength", "PinholeSizeAiry")
    return Acquisition(
        positive(lens.findtext("LensNA")),
        positive(lens.findtext("ImmersionRefractiveIndex")) or index_of(lens.findtext("Immersion")),
        tuple(
            Dye(x.get("Name"), *(positive(x.findtext(tag)) for tag in numbers)) for x in channels
        ),
        any("Confocal" in x.findtext("AcquisitionMode", "") for x in channels),
        positive(root.findtext(".//Dimensions/T/Positions/Interval/Increment")),
    )


def _extent(entries: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    start = np.min([entry.start for entry in entries], 0)
    return start, np.max([np.add(entry.start, entry.shape) for entry in entries], 0) - start


def _scene(file: czifile.CziFile, entries: list[Any]) -> np.ndarray:
    """Its tiles, laid where the stage was."""
    start, shape = _extent(entries)
    values = np.zeros(shape, np.result_type(*{entry.dtype for entry in entries}))
    for entry in entries:
        values[boxes.box(entry.start - start, entry.shape)] = entry.read_segment_data(file).data()
    return values


def read(path: Path) -> Picture:
    with path.open("rb") as handle, czifile.CziFile(handle) as file:
        root = ElementTree.fromstring(file.metadata() or "<none/>")
        entries = [x for x in file.filtered_subblock_directory if not x.is_pyramid]
        axes, scene_of = list(entries[0].dims), attrgetter("scene_index")
        scenes = [list(group) for _, group in groupby(sorted(entries, key=scene_of), scene_of)]
        limits.check_pixels((sum(int(_extent(x)[1].prod(dtype=float)) for x in scenes), 1))
        sizes = {
            x.get("Id", ""): 1e6 * (positive(x.findtext("Value")) or 0)
            for x in root.iterfind(".//Scaling/Items/Distance")
        }
        taken = _acquisition(root)
        return instruments.together(
            [instruments.image(_scene(file, scene), axes, sizes, taken) for scene in scenes]
        )
