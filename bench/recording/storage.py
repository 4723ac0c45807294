"""Whether an HDF5 file is safe to read: plain data, all of it inside the file, and of sane size.

HDF5 trusts a file. It follows links, loads the plug-in that a filter names, allocates whatever is
declared, and reads zeros where a chunk is lost. Each function here raises ValueError instead.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
from h5py import h5a, h5d, h5l, h5t, h5z

MAX_DEPTH = 8
MAX_CHUNK_BYTES = 64_000_000
_MOST_PACKED = 1100  # Deflate cannot do better.
_FILTERS = {h5z.FILTER_DEFLATE, h5z.FILTER_SHUFFLE, h5z.FILTER_FLETCHER32}
_PLAIN_TYPES = (h5t.INTEGER, h5t.FLOAT, h5t.STRING, h5t.ENUM)
_NEVER_READ = ("DIMENSION_LIST", "REFERENCE_LIST")  # They attach `time` as a dimension scale.
_TEXT_POINTER = np.dtype([("length", "<u4"), ("place", "V12")])


class GuardedFile(io.BufferedReader):
    """A file for h5py to read. Texts lie in heaps, and on a damaged one HDF5 loops for ever."""

    def __init__(self, raw: Any) -> None:
        super().__init__(raw)
        self.size = self.seek(0, io.SEEK_END)

    def readinto(self, buffer: Any, /) -> int:
        start, count = self.tell(), super().readinto(buffer)
        if count >= 16 and bytes(memoryview(buffer)[:5]) == b"GCOL\x01":
            self._check_heap(start)
        return count

    def at(self, start: int, count: int) -> bytes:
        if start + count > self.size:
            raise ValueError("a part of it lies past its end")
        self.seek(start)
        return self.read(count)

    def _check_heap(self, start: int) -> None:
        heap, place = self.at(start, *struct.unpack("<8xQ", self.at(start, 16))), 16
        while place + 16 <= len(heap):
            index, size = struct.unpack_from("<H6xQ", heap, place)
            step = 16 + (size + 7) // 8 * 8 if index else size  # Index 0 is the free space.
            if not 16 <= step <= len(heap) - place:
                raise ValueError("its texts cannot be read")
            place += step


def check_storage(file: Any, source: GuardedFile) -> None:
    """Reads every attribute and text, so that the file is then safe to open without the guard."""
    stored = 0
    for item in _walk(file, set(), 0):
        for name in item.attrs:
            if name not in _NEVER_READ:
                attribute(item.id, name)
        if isinstance(item, h5py.Dataset):
            check_dataset(item.id, item.name)
            stored += _stored_bytes(item, source)
            if stored > source.size:
                raise ValueError(f"'{item.name}' declares more data than the file holds")
            if item.dtype.kind == "O":
                item.asstr()[()]
            if "crc32" in item.attrs and attribute(item.id, "crc32") != _crc32(item):
                raise ValueError(f"'{item.name}' does not match its checksum")


def seal(file: Any) -> None:
    """Give a recording's texts and short tables a checksum. HDF5 has one only for chunks."""
    for group in ("events", "operating_points", "setup"):
        for item in file.get(group, {}).values():
            if isinstance(item, h5py.Dataset):
                item.attrs["crc32"] = _crc32(item)


def _crc32(data: Any) -> int:
    values = np.asarray(data[()], data.dtype).ravel()
    return zlib.crc32(b"\0".join(values) if values.dtype.kind == "O" else values.tobytes())


def attribute(owner: Any, name: str) -> Any:
    """As Python's own types, or None if it is missing."""
    if not h5a.exists(owner, name.encode()):
        return None
    found = h5a.open(owner, name.encode())
    if (kind := found.get_type().get_class()) not in _PLAIN_TYPES or found.shape is None:
        raise ValueError(f"the attribute '{name}' is neither a number nor a text")
    found.read(values := np.zeros(found.shape, found.dtype))
    if kind == h5t.STRING and values.dtype.kind == "O":
        values.flat[:] = [text.decode() for text in values.flat]
    return values.tolist()


def check_link(group: Any, name: bytes, path: str) -> None:
    if group.links.get_info(name).type != h5l.TYPE_HARD:
        raise ValueError(f"'{path}' is a link to other data, which is not followed")


def check_dataset(dataset: Any, path: str) -> None:
    # First, because even asking a virtual dataset for its shape opens other files.
    storage = dataset.get_create_plist()
    if storage.get_external_count() or storage.get_layout() == h5d.VIRTUAL:
        raise ValueError(f"'{path}' is a link to other data, which is not followed")
    if {storage.get_filter(n)[0] for n in range(storage.get_nfilters())} - _FILTERS:
        raise ValueError(f"'{path}' needs a filter other than gzip, which is not loaded")
    if dataset.get_type().get_class() not in _PLAIN_TYPES or dataset.shape is None:
        raise ValueError(f"'{path}' holds neither numbers nor texts")
    chunk = storage.get_chunk() if storage.get_layout() == h5d.CHUNKED else (0,)
    if math.prod(chunk) * dataset.get_type().get_size() > MAX_CHUNK_BYTES:
        raise ValueError(f"'{path}' has chunks past the limit of {MAX_CHUNK_BYTES / 1e6:g} MB")


def _walk(group: Any, seen: set[int], depth: int) -> Iterator[Any]:
    if depth > MAX_DEPTH:
        raise ValueError(f"its groups are nested deeper than the limit of {MAX_DEPTH} levels")
    yield group
    for name in group.id:
        path = f"{group.name.rstrip('/')}/{name.decode()}"
        check_link(group.id, name, path)
        if (address := group.id.links.get_info(name).u) in seen:
            raise ValueError(f"'{path}' is a second link to the same data")
        seen.add(address)
        item = group[name]
        yield from _walk(item, seen, depth + 1) if isinstance(item, h5py.Group) else [item]


def _stored_bytes(data: Any, source: GuardedFile) -> int:
    size: int = data.id.get_storage_size()
    if math.prod(data.shape) * data.dtype.itemsize > size * (_MOST_PACKED if data.chunks else 1):
        raise ValueError(f"'{data.name}' declares more data than the file holds")
    if data.chunks and data.size:
        _check_chunks(data)
    if data.dtype.kind == "O" and (start := data.id.get_offset()):
        size += int(np.frombuffer(source.at(start, size), _TEXT_POINTER)["length"].sum())
    return size


def _check_chunks(data: Any) -> None:
    """Each chunk has a checksum, but their index has none."""
    chunks: list[Any] = []
    data.id.chunk_iter(chunks.append)
    counts = [-(-length // step) for length, step in zip(data.shape, data.chunks, strict=True)]
    places = np.array([chunk.chunk_offset for chunk in chunks]) / data.chunks
    least = 5 if data.fletcher32 else 1
    if (
        len(chunks) != math.prod(counts)
        or not np.array_equal(places, np.indices(counts).reshape(len(counts), -1).T)
        or any(chunk.filter_mask or chunk.size < least for chunk in chunks)
        or max(chunk.size for chunk in chunks) > 2 * MAX_CHUNK_BYTES
    ):
        raise ValueError(f"a part of '{data.name}' is lost")
    data.id.read_direct_chunk(chunks[-1].chunk_offset)  # Fails if a search would miss it.
