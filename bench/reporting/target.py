"""An output file must never take the place of data."""

from collections.abc import Callable, Sequence
from pathlib import Path

import h5py

from bench.whole_file import writing
from scenarios.errors import InputError, Where

Progress = Callable[[str, float], object]
"""Is told what is being done, and the share that is done. It may raise to cancel."""


def check_target(out: Path, suffixes: Sequence[str]) -> None:
    where = Where(str(out))
    if out.suffix.lower() not in suffixes:
        raise InputError(f"the name must end in {' or '.join(suffixes)}", where)
    with writing(out):
        if out.is_dir():
            raise InputError("is a folder. Name a file", where)
        if out.is_file() and h5py.is_hdf5(out):
            raise InputError("may be a recording or a model. Choose another name", where)


def spare_source(out: Path, source: object) -> None:
    """`source` is the name of the log that a recording was analysed from, if any."""
    if out.exists() and str(source).casefold() in (p.name.casefold() for p in (out, out.resolve())):
        raise InputError(
            "is the log that the recording was made from. Choose another name", Where(str(out))
        )
