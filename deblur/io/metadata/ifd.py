"""Image file directories, the tables of tags that TIFF, EXIF and MPF are made of.

Values stay bytes, so text keeps its encoding and numbers their type.
"""

import io
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from deblur.io.metadata import maker_notes

ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SIGNED_RATIONAL, LONG8 = 2, 3, 4, 5, 7, 10, 16
# The NumPy type of each field type. A rational is two such numbers.
TYPES = {1: "u1", 2: "u1", 3: "u2", 4: "u4", 5: "u4", 6: "i1", 7: "u1", 8: "i2", 9: "i4", 10: "i4"}
TYPES |= {11: "f4", 12: "f8", 13: "u4", 16: "u8", 17: "i8", 18: "u8", 129: "u1"}
POINTER_TYPES = (13, 18)
EXIF, GPS, INTEROPERABILITY, MAKER_NOTE = 34665, 34853, 40965, 37500
CHILDREN = {None: (EXIF, GPS), EXIF: (INTEROPERABILITY,)}
MOST_ENTRIES = 4096


def _item_size(kind: int) -> int:
    return int(TYPES[kind][1]) * (2 if kind in (RATIONAL, SIGNED_RATIONAL) else 1)


@dataclass(frozen=True)
class Field:
    kind: int
    data: bytes
    order: str  # "<" or ">"
    position: int = 0  # of `data`, in what it was read from

    @classmethod
    def of(cls, kind: int, *numbers: float) -> Field:
        return cls(kind, np.array(numbers, "<" + TYPES[kind]).tobytes(), "<")

    @property
    def count(self) -> int:
        return len(self.data) // _item_size(self.kind)

    @property
    def numbers(self) -> np.ndarray:
        return np.frombuffer(self.data, self.order + TYPES[self.kind])

    def in_order(self, order: str) -> bytes:
        return self.data if order == self.order else self.numbers.byteswap().tobytes()


type Directory = dict[int, Any]  # a tag's `Field`, or the `Directory` that it points to


def number(directory: Directory, tag: int) -> int | None:
    field = directory.get(tag)
    return int(field.numbers[0]) if isinstance(field, Field) and field.count else None


@dataclass(frozen=True)
class Dialect:
    order: str
    big: bool = False

    @property
    def offset(self) -> struct.Struct:
        return struct.Struct(self.order + ("Q" if self.big else "I"))

    @property
    def tally(self) -> struct.Struct:
        return struct.Struct(self.order + ("Q" if self.big else "H"))

    @property
    def entry(self) -> struct.Struct:
        return struct.Struct(self.order + ("HHQ8s" if self.big else "HHI4s"))

    def header(self, first: int) -> bytes:
        """Of a classic TIFF."""
        return (b"II*\0" if self.order == "<" else b"MM\0*") + self.offset.pack(first)


class Reader:
    """Reads what it can: like viewers, it passes over damaged entries."""

    def __init__(self, source: BinaryIO | bytes) -> None:
        self.file = io.BytesIO(source) if isinstance(source, bytes) else source
        self.size = self.file.seek(0, io.SEEK_END)
        start = self._bytes(0, 4) or b""
        self.dialect = Dialect("<" if start[:2] == b"II" else ">", b"+" in start[2:])
        self.first = self.offset_at(self.dialect.offset.size) if start[:2] in (b"II", b"MM") else 0

    def _bytes(self, position: int, length: int) -> bytes | None:
        if position + length > self.size:
            return None
        self.file.seek(position)
        return self.file.read(length)

    def _number(self, layout: struct.Struct, position: int) -> int:
        data = self._bytes(position, layout.size)
        return int(layout.unpack(data)[0]) if data else 0

    def offset_at(self, position: int) -> int:
        return self._number(self.dialect.offset, position)

    def _entries(self, offset: int) -> range:
        count = min(self._number(self.dialect.tally, offset), MOST_ENTRIES) if offset else 0
        start, step = offset + self.dialect.tally.size, self.dialect.entry.size
        return range(start, start + count * step, step)

    def link(self, offset: int) -> int:
        """Where the directory at `offset` stores the offset of the next."""
        return self._entries(offset).stop

    def directory(
        self, offset: int, wanted: Callable[[int], bool] | None = None, parent: int | None = None
    ) -> Directory:
        found: Directory = {}
        entry, room = self.dialect.entry, 2 * self.size  # values may be shared, but not endlessly
        for position in self._entries(offset):
            tag, kind, count, inline = entry.unpack(
                self._bytes(position, entry.size) or bytes(entry.size)
            )
            if kind not in TYPES or (wanted and not wanted(tag)):
                continue
            length, place = count * _item_size(kind), position + entry.size - len(inline)
            place = place if length <= len(inline) else self.offset_at(place)
            if length > room or not (data := self._bytes(place, length)):
                continue
            room -= length
            field = Field(kind, data, self.dialect.order, place)
            if tag in CHILDREN.get(parent, ()):
                found[tag] = self.directory(int(field.numbers[0]), parent=tag)
            elif kind not in POINTER_TYPES:
                found[tag] = field
        return found


def packed(
    directory: Directory, at: int, dialect: Dialect, link: int = 0, note_in_place: bool = False
) -> bytes:
    """The directory and all its values, to be stored at the even offset `at`.

    With `note_in_place`, the caller stores the maker note at the offset that it came from.
    """
    entries, values = [], bytearray()
    start = at + dialect.tally.size + len(directory) * dialect.entry.size + dialect.offset.size
    for tag, field in sorted(directory.items()):
        place = start + len(values)
        if isinstance(field, dict):
            kind = LONG8 if dialect.big else LONG
            entries.append(dialect.entry.pack(tag, kind, 1, dialect.offset.pack(place)))
            values += packed(field, place, dialect, note_in_place=note_in_place)
            continue
        data = field.in_order(dialect.order)
        if len(data) > dialect.offset.size:
            if tag == MAKER_NOTE and note_in_place:
                place, data = field.position, b""
            elif tag == MAKER_NOTE:
                data = maker_notes.moved(field.data, field.order, field.position, place)
            values += data + bytes(len(data) % 2)
            data = dialect.offset.pack(place)
        entries.append(dialect.entry.pack(tag, field.kind, field.count, data))
    return b"".join([dialect.tally.pack(len(entries)), *entries, dialect.offset.pack(link), values])
