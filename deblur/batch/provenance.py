"""Which files deblur wrote, and from what.

Each output gets a stamp before it gets its name, so no kill can part the two. A stamp holds
digests only: no name, no setting and no pixel.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deblur.batch import attributes
from deblur.core.picture import Picture
from deblur.io import atomic, stores
from deblur.psf.field import Blur, PSFField

STAMP_FOLDER = ".deblur"  # beside the outputs, where their file system has no attributes
DIGEST_LENGTH = 32
UNKNOWN = ""  # in place of a digest; it matches nothing


class State(Enum):
    MISSING = auto()
    CURRENT = auto()  # made from the same input, with the same settings
    OUTDATED = auto()  # deblur's own and unedited, but made from something else
    FOREIGN = auto()  # unstamped, or edited since


@dataclass(frozen=True)
class Stamp:
    settings: str
    input_status: str  # sizes and times; while they hold, the input need not be read
    input_content: str
    output_content: str


def _describe(value: Any) -> Any:
    if isinstance(value, Picture):
        return [value.pixels, value.voxel_size | value.sky_scale]
    if isinstance(value, Blur | PSFField):
        return vars(value)
    array = np.ascontiguousarray(value)
    return [array.dtype.str, array.shape, hashlib.sha256(array.data).hexdigest()]


def digest(value: Any) -> str:
    """Of plain values, arrays and PSFs."""
    text = json.dumps(value, sort_keys=True, default=_describe)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def _files(paths: Iterable[Path]) -> list[Path]:
    return [file for path in paths for file in stores.files_of(path)]


def _content_digest(paths: Iterable[Path]) -> str:
    digests = []
    try:
        for path in _files(paths):
            if not path.is_file():
                return UNKNOWN
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    except OSError:
        return UNKNOWN
    return digest(digests)


def _status_digest(paths: Iterable[Path]) -> str:
    try:
        statuses = [path.stat() for path in _files(paths)]
    except OSError:
        return UNKNOWN
    return digest([(x.st_size, x.st_mtime_ns, x.st_ctime_ns) for x in statuses])


def _stamp_file(path: Path) -> Path:
    path = atomic.real_path(path)
    return path.parent / STAMP_FOLDER / digest(path.name)


def _encoded(stamps: Sequence[Stamp]) -> bytes:
    return json.dumps([asdict(stamp) for stamp in stamps]).encode()


def _stamps(path: Path) -> list[Stamp]:
    try:
        try:
            encoded = attributes.get(path)
        except OSError:
            encoded = _stamp_file(path).read_bytes()
        return [Stamp(**fields) for fields in json.loads(encoded)]
    except OSError, ValueError, TypeError:
        return []


def _own_stamp(path: Path) -> Stamp | None:
    """The stamp that was made for just this content. Attributes outlast an edit in place."""
    stamps = _stamps(path)
    content = _content_digest([path]) if stamps else UNKNOWN
    return next((x for x in reversed(stamps) if x.output_content == content != UNKNOWN), None)


def is_own(path: Path) -> bool:
    """Whether deblur wrote the file, and nothing has changed it since."""
    return _own_stamp(path) is not None


class Inputs:
    """The files that one picture is read from, as they are when this is made."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self.status = _status_digest(paths)

    @cached_property
    def content(self) -> str:
        content = _content_digest(self.paths)
        return content if _status_digest(self.paths) == self.status else UNKNOWN


@dataclass(frozen=True)
class Origin:
    """What a job's outputs are made from."""

    inputs: Inputs
    settings: str  # a digest

    def _matches(self, stamp: Stamp) -> bool:
        if stamp.settings != self.settings:
            return False
        untouched = stamp.input_status == self.inputs.status != UNKNOWN
        return untouched or stamp.input_content == self.inputs.content != UNKNOWN

    def state_of(self, path: Path) -> State:
        if not os.path.lexists(path):
            return State.MISSING
        stamps = _stamps(path)
        if stamps and all(map(self._matches, stamps)):
            return State.CURRENT  # edited or not, it is kept, so it need not be read
        stamp = _own_stamp(path)
        if stamp is None:
            return State.FOREIGN
        return State.CURRENT if self._matches(stamp) else State.OUTDATED

    @contextmanager
    def stamping(self) -> Iterator[None]:
        """Stamp each file that is written within."""
        with atomic.finishing(self._stamp):
            yield

    def _stamp(self, partial: Path, path: Path) -> None:
        output = _content_digest([partial])
        stamp = Stamp(self.settings, self.inputs.status, self.inputs.content, output)
        try:
            attributes.put(partial, _encoded([stamp]))
        except OSError:
            older = _own_stamp(path)  # still needed, if the rename never comes
            source = self.inputs.paths[0].stat()
            with atomic.replacing(_stamp_file(path), source.st_mode, source.st_gid) as file:
                file.write_bytes(_encoded([older, stamp] if older else [stamp]))
