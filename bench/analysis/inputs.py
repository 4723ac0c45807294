"""The files that folders and patterns stand for. Windows' shells leave patterns to the program."""

import glob
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from bench.recording.hdf5 import is_hdf5, opened
from scenarios.errors import InputError, Where

_SUFFIXES = (".h5", ".hdf5", ".csv", ".tsv", ".xlsx")


def expand(sources: Iterable[str | Path]) -> Iterator[Path | InputError]:
    """In the order given. A source that stands for nothing gives its error."""
    for source in map(Path, sources):
        if source.is_dir():
            found = [p for p in source.glob("*") if p.suffix.lower() in _SUFFIXES]
            lack = "holds no recording or log"
        elif not source.exists() and glob.has_magic(str(source)):
            found = [Path(p) for p in glob.glob(str(source), recursive=True)]  # noqa: PTH207
            lack = "matches no recording or log"
        else:
            yield source
            continue
        yield from (files := sorted(filter(_is_data, found)))
        if not files:
            yield InputError(lack, Where(str(source)))


def _is_data(path: Path) -> bool:
    """Not a model, notes, an unfinished run, or a file manager's or spreadsheet's own file."""
    if path.name.startswith((".", "~$")) or path.name.endswith(".notes.json"):
        return False
    if not path.is_file() or path.parent.suffix == ".partial":
        return False
    with suppress(InputError, OSError):
        if is_hdf5(path):
            with opened(path, "model"):
                return False
    return True
