"""An output file that appears whole or not at all, and never takes the place of data."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

import h5py

from scenarios.errors import InputError, Where

Progress = Callable[[str, float], object]
"""Is told what is being done, and the share that is done. It may raise to cancel."""


def check_target(out: Path, suffixes: Sequence[str]) -> None:
    where = Where(str(out))
    if out.suffix.lower() not in suffixes:
        raise InputError(f"the name must end in {' or '.join(suffixes)}", where)
    with _writing(where):
        if out.is_dir():
            raise InputError("is a folder. Name a file", where)
        if out.is_file() and h5py.is_hdf5(out):
            raise InputError("may be a recording or a model. Choose another name", where)


def spare_source(out: Path, source: object) -> None:
    """`source` is the name of the log that a recording was analysed from, if any."""
    if out.name.casefold() == str(source).casefold() and out.exists():
        raise InputError(
            "is the log that the recording was made from. Choose another name", Where(str(out))
        )


@contextmanager
def whole_file(out: Path) -> Iterator[BinaryIO]:
    draft = out.with_name(f".{uuid4().hex}.draft")
    try:
        with _writing(Where(str(out))):
            out.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(out)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _writing(where: Where) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno is None:  # Not the system's, so perhaps a caller's way to cancel.
            raise
        raise InputError(f"cannot be written: {error.strerror}", where) from None
