"""Opening HDF5 files that come from outside, and writing ones that stay readable."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import h5py

from bench.recording.layout import check_layout
from bench.recording.storage import GuardedFile, attribute, check_storage
from scenarios.errors import InputError, Where

FORMAT_VERSION = 1
# The first format with checksums on its headers, and one that old h5dump and MATLAB can read.
LIBVER = ("v108", "v108")
_READ_CACHE = 2**20  # for each dataset; HDF5 2 would keep 8 MB
_DAMAGE = (OSError, LookupError, ValueError, TypeError, RuntimeError, OverflowError)


def is_hdf5(path: Path) -> bool:
    return path.suffix.lower() in (".h5", ".hdf5") or bool(h5py.is_hdf5(path))


@contextmanager
def opened(source: Path | bytes, kind: str, name: str = "") -> Iterator[Any]:
    """A "recording" or "model" of ours. Damage that shows later is reported in the same way."""
    where = Where(name or str(source))
    if isinstance(source, Path) and not source.is_file():
        raise InputError("no such file", where)
    with guarded(source, where, kind) as (file, guard):
        if (found := kind_of(file)) != kind:
            what = f"a {found}, " if found else ""
            raise InputError(f"is {what}not a thrusterbench {kind}", where)
        check_version(attribute(file.id, "format_version"), where)
        check_storage(file, guard)
        if kind == "recording":
            check_layout(file)
    with reading(where):  # Again, because HDF5 reads faster on its own.
        file = h5py.File(
            source if isinstance(source, Path) else io.BytesIO(source), "r", rdcc_nbytes=_READ_CACHE
        )
    with file:
        yield file


@contextmanager
def guarded(source: Path | bytes, where: Where, kind: str) -> Iterator[tuple[Any, GuardedFile]]:
    """A file that has not been checked yet."""
    with ExitStack() as stack:
        try:
            raw = io.FileIO(source) if isinstance(source, Path) else io.BytesIO(source)
            guard = stack.enter_context(GuardedFile(raw))
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", where) from None
        try:
            file = stack.enter_context(h5py.File(guard, "r"))
        except _DAMAGE as error:
            raise InputError(f"is damaged, or is not a {kind}: {error}", where) from None
        with reading(where):
            yield file, guard


@contextmanager
def reading(where: Where) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"is damaged: {error}", where) from None


def kind_of(file: Any) -> str | None:
    """None for another program's file."""
    found = attribute(file.id, "thrusterbench")
    return str(found) if found in ("recording", "model") else None


def check_version(version: Any, where: Where) -> None:
    if type(version) is not int or version < 1:
        raise ValueError("it does not say which format it has")
    if version > FORMAT_VERSION:
        raise InputError(
            f"has format {version}, and this version reads up to {FORMAT_VERSION}. "
            "Upgrade thrusterbench",
            where,
        )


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
