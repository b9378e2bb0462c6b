"""A HEIF file as items (pictures, tiles, metadata), for what the codecs' bindings cannot write."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from deblur.io.heif import boxes
from deblur.io.heif.boxes import Box

HIDDEN = 1
XMP_TYPE = b"application/rdf+xml"
ALPHA_TYPES = (b"urn:mpeg:hevc:2015:auxid:1", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
VERSION_0 = bytes(4)  # with no flags


@dataclass
class Item:
    kind: bytes
    data: bytes = b""
    label: bytes = b"\0"  # its name and, for a MIME item, its content type
    flags: int = 0
    in_meta: bool = False  # whether its data lies in the meta box, as a grid's does
    properties: dict[Box, bool] = field(default_factory=dict)  # True for the essential ones
    references: dict[bytes, list[int]] = field(default_factory=dict)

    def described(self, kind: bytes, start: bytes = b"") -> bytes | None:
        """The property of that type whose data starts so, less that start."""
        found = (box.data for box in self.properties if box.kind == kind)
        return next((data[len(start) :] for data in found if data.startswith(start)), None)

    @property
    def role(self) -> bytes:
        """Of an auxiliary picture."""
        return (self.described(b"auxC") or b"")[4:].partition(b"\0")[0]


@dataclass
class Container:
    brands: Box
    handler: Box
    primary: int
    items: dict[int, Item]
    appended: list[Box]

    def referring(self, kind: bytes, target: int) -> list[int]:
        return [n for n, item in self.items.items() if target in item.references.get(kind, ())]

    def add(self, item: Item) -> int:
        number = max(self.items) + 1
        self.items[number] = item
        return number

    def adopt(self, source: Container, number: int) -> int:
        """Copy a picture of another file, with its tiles but no other references."""
        item = source.items[number]
        tiles = [self.adopt(source, tile) for tile in item.references.get(b"dimg", [])]
        references = {b"dimg": tiles} if tiles else {}
        return self.add(replace(item, properties=dict(item.properties), references=references))


class _Fields:
    """The numbers in a box that starts with a version and flags."""

    def __init__(self, data: bytes) -> None:
        self.file = io.BytesIO(data)
        self.version, self.flags = self.number(1), self.number(3)

    def number(self, size: int) -> int:
        if len(data := self.file.read(size)) < size:
            raise ValueError("a box ends early")
        return int.from_bytes(data)

    def identifier(self, wide_from: int) -> int:
        return self.number(4 if self.version >= wide_from else 2)


def _read_infos(data: bytes) -> dict[int, Item]:
    listing, items = _Fields(data), {}
    listing.identifier(1)
    for box in boxes.split(listing.file.read()):
        info = _Fields(box.data)
        number, _protection = info.identifier(3), info.number(2)
        items[number] = Item(info.file.read(4), label=info.file.read(), flags=info.flags)
    return items


def _read_locations(data: bytes, items: dict[int, Item], file: bytes, in_meta: bytes) -> None:
    fields = _Fields(data)
    offset_size, length_size = divmod(fields.number(1), 16)
    base_size, index_size = divmod(fields.number(1), 16)
    for _ in range(fields.identifier(2)):
        item = items.get(fields.identifier(2), Item(b""))
        item.in_meta = bool(fields.version and fields.number(2) & 1)
        _data_reference, base = fields.number(2), fields.number(base_size)
        source, extents = in_meta if item.in_meta else file, []
        for _ in range(fields.number(2)):
            fields.number(index_size if fields.version else 0)
            start, length = base + fields.number(offset_size), fields.number(length_size)
            extents.append(memoryview(source)[start : start + length if length else None])
        if sum(map(len, extents)) > len(file):
            raise ValueError("an item is longer than the file")
        item.data = b"".join(extents)


def _read_references(data: bytes, items: dict[int, Item]) -> None:
    for box in boxes.split(data[4:]):
        fields = _Fields(data[:4] + box.data)
        item = items.get(fields.identifier(1), Item(b""))
        targets = [fields.identifier(1) for _ in range(fields.number(2))]
        item.references.setdefault(box.kind, []).extend(targets)


def _read_properties(data: bytes, items: dict[int, Item]) -> None:
    parts = boxes.split(data)
    properties = boxes.split(dict(parts)[b"ipco"])
    for fields in (_Fields(part.data) for part in parts if part.kind == b"ipma"):
        size = 1 + (fields.flags & 1)
        for _ in range(fields.number(4)):
            item = items.get(fields.identifier(1), Item(b""))
            for _ in range(fields.number(1)):
                essential, index = divmod(fields.number(size), 256**size // 2)
                if index:
                    item.properties[properties[index - 1]] = bool(essential)


def parsed(data: bytes) -> Container:
    top = boxes.split(data)
    meta = dict(boxes.split(dict(top)[b"meta"][4:]))
    items = _read_infos(meta[b"iinf"])
    _read_locations(meta[b"iloc"], items, data, meta.get(b"idat", b""))
    _read_references(meta.get(b"iref", b""), items)
    _read_properties(meta[b"iprp"], items)
    appended = [box for box in top if box.kind not in (b"ftyp", b"meta", b"mdat", b"free", b"skip")]
    primary = _Fields(meta[b"pitm"]).identifier(1)
    return Container(top[0], Box(b"hdlr", meta[b"hdlr"]), primary, items, appended)


def _shorts(numbers: Iterable[int]) -> bytes:
    return b"".join(number.to_bytes(2) for number in numbers)


def _infos(items: dict[int, Item]) -> Box:
    entries = [
        Box(b"infe", b"\2" + item.flags.to_bytes(3) + _shorts([n, 0]) + item.kind + item.label)
        for n, item in items.items()
    ]
    return Box(b"iinf", VERSION_0 + _shorts([len(items)]) + boxes.joined(entries))


def _locations(items: dict[int, Item], start: int) -> Box:
    data, offsets = b"\1\0\0\0\x44\0" + _shorts([len(items)]), {True: 0, False: start}
    for number, item in items.items():
        data += _shorts([number, item.in_meta, 0, 1])
        data += offsets[item.in_meta].to_bytes(4) + len(item.data).to_bytes(4)
        offsets[item.in_meta] += len(item.data)
    return Box(b"iloc", data)


def _references(items: dict[int, Item]) -> list[Box]:
    entries = [
        Box(kind, _shorts([number, len(targets), *targets]))
        for number, item in items.items()
        for kind, targets in item.references.items()
    ]
    return [Box(b"iref", VERSION_0 + boxes.joined(entries))] if entries else []


def _properties(items: dict[int, Item]) -> Box:
    shared = list(dict.fromkeys(box for item in items.values() for box in item.properties))
    described = {number: item.properties for number, item in items.items() if item.properties}
    size = 1 if len(shared) < 128 else 2
    table = (size - 1).to_bytes(4) + len(described).to_bytes(4)
    for number, properties in described.items():
        table += _shorts([number]) + bytes([len(properties)])
        for box, essential in properties.items():
            table += (essential * 256**size // 2 + shared.index(box) + 1).to_bytes(size)
    return Box(b"iprp", boxes.joined([Box(b"ipco", boxes.joined(shared)), Box(b"ipma", table)]))


def packed(container: Container) -> bytes:
    items = dict(sorted(container.items.items()))
    in_meta = b"".join(item.data for item in items.values() if item.in_meta)
    media = Box(b"mdat", b"".join(item.data for item in items.values() if not item.in_meta))

    def head(start: int) -> bytes:
        parts = [container.handler, Box(b"pitm", VERSION_0 + _shorts([container.primary]))]
        parts += [_locations(items, start), _infos(items), *_references(items), _properties(items)]
        parts += [Box(b"idat", in_meta)] if in_meta else []
        return boxes.joined([container.brands, Box(b"meta", VERSION_0 + boxes.joined(parts))])

    return head(len(head(0)) + 8) + boxes.joined([media, *container.appended])
