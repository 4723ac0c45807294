"""Opening HDF5 files that come from outside, and writing ones that stay readable."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from scenarios.errors import InputError, Where

FORMAT_VERSION = 1
LIBVER = ("earliest", "v108")  # what old h5dump and MATLAB can read


def is_hdf5(path: Path) -> bool:
    return path.suffix.lower() in (".h5", ".hdf5") or bool(h5py.is_hdf5(path))


@contextmanager
def opened(source: Path | bytes, kind: str, name: str = "") -> Iterator[Any]:
    """A "recording" or "model" of ours. Damage that shows later is reported in the same way."""
    where = Where(name or str(source))
    if isinstance(source, Path) and not source.is_file():
        raise InputError("no such file", where)
    try:
        file = h5py.File(source if isinstance(source, Path) else io.BytesIO(source), "r")
    except OSError as error:
        raise InputError(f"is damaged, or is not a {kind}: {error}", where) from None
    with file:
        with reading(where):
            _check(file, kind, where)
        yield file


@contextmanager
def reading(where: Where) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"is damaged: {error}", where) from None


def _check(file: Any, kind: str, where: Where) -> None:
    found = str(file.attrs.get("thrusterbench", ""))
    if found != kind:
        what = f"a {found}, " if found in ("recording", "model") else ""
        raise InputError(f"is {what}not a thrusterbench {kind}", where)
    if (version := file.attrs["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"has format {version}, and this version reads up to {FORMAT_VERSION}. "
            "Upgrade thrusterbench",
            where,
        )

    def leads_outside(name: str, link: Any) -> str | None:
        if not isinstance(link, h5py.HardLink):
            return name
        item = file[name]
        return (
            name if isinstance(item, h5py.Dataset) and (item.is_virtual or item.external) else None
        )

    if name := file.visititems_links(leads_outside):
        raise InputError(f"'/{name}' is a link to other data, which is not followed", where)


class DraftFile(io.FileIO):
    """A file for h5py to write. HDF5 can crash on a full disk, so it is never told of one."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self._error: OSError | None = None

    def write(self, data: Any, /) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self._error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self._error = error
        return len(whole)

    def truncate(self, size: int | None = None, /) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self._error = self._error or error
            return size or 0

    def check(self) -> None:
        if self._error:
            raise self._error

    def sync(self) -> None:
        self.check()
        os.fsync(self.fileno())
