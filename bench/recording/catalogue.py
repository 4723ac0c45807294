"""The runs in a folder, each read just far enough to list it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from bench.recording.hdf5 import check_version, guarded, kind_of
from bench.recording.layout import read_root
from bench.recording.notes import read_notes
from bench.recording.storage import attribute, check_dataset, check_link
from scenarios.errors import InputError, Where


@dataclass(frozen=True)
class Entry:
    file: Path
    name: str
    started: datetime  # local; for an analysed log, when the file was written
    size: int  # bytes
    duration: float | None = None  # s
    bench: str = ""
    simulated: bool = False
    outcome: str = ""
    reason: str = ""
    verdict: str | None = None  # the last of the load diagnosis
    thrust_loss: float | None = None  # the last verdict, in %
    analysed_from: str = ""
    notes: str = ""
    error: str = ""  # why the recording, or its notes, could not be read

    def matches(self, text: str) -> bool:
        """Whether each word occurs somewhere, in any case."""
        known = (
            *(self.file.name, self.name, self.bench, self.outcome, self.reason, self.notes),
            f"{self.started:%Y-%m-%d %H:%M:%S}",
            "simulated" if self.simulated else "",
            f"unreadable {self.error}" if self.error else "",
            self.verdict or "",
            "" if self.thrust_loss is None else f"{self.thrust_loss:g}%",
        )
        whole = "\n".join(known).casefold()
        return all(word in whole for word in text.casefold().split())


def list_runs(
    folder: Path, progress: Callable[[str, float], object] = lambda *_: None
) -> list[Entry]:
    """Newest first. A folder that does not exist yet has none."""
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() in (".h5", ".hdf5")]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InputError(f"cannot be listed: {error.strerror}", Where(str(folder))) from None
    entries = []
    for done, path in enumerate(files):
        progress("Listing the runs", done / len(files))
        if entry := read_entry(path):
            entries.append(entry)
    return sorted(entries, key=lambda entry: (entry.started, entry.file.name), reverse=True)


def read_entry(path: Path) -> Entry | None:
    """None for a model, for another program's file, and for one that has gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    if not path.is_file():
        return None
    entry = None
    try:
        entry = _read(path, status.st_size, status.st_mtime)
        return entry and replace(entry, notes=read_notes(path).text)
    except InputError as error:
        return replace(entry or _bare(path, status.st_size, status.st_mtime), error=str(error))


def _bare(path: Path, size: int, written: float) -> Entry:
    return Entry(path, path.stem, datetime.fromtimestamp(written).astimezone(), size)


@lru_cache(maxsize=20_000)  # A recording is never written again.
def _read(path: Path, size: int, written: float) -> Entry | None:
    # `opened` looks at every link, and h5py's objects cost more than the reading. Both would make
    # a long list slow, so this stays with HDF5's own calls.
    bare, where = _bare(path, size, written), Where(str(path))
    with guarded(path, where, "recording") as (file, _):
        if kind_of(file) != "recording":
            return None
        check_version(attribute(root := file.id, "format_version"), where)
        known = read_root(root)
        started = known["start_time"]
        percent = _ends(_dataset(root, "diagnosis/thrust_loss/percent"))
        return replace(
            bare,
            name=known["name"] or bare.name,
            started=datetime.fromisoformat(started).astimezone() if started else bare.started,
            duration=_duration(root, is_run=bool(started)),
            simulated=known["simulated"],
            verdict=_verdict(root),
            thrust_loss=percent[-1] if percent and percent[-1] >= 0 else None,
            bench=known["bench"] or "",
            outcome=known["outcome"],
            reason=known["reason"] or "",
            analysed_from=known["analysed_from"] or "",
        )


def _duration(root: Any, is_run: bool) -> float | None:
    """A run's time starts at zero and its last event ends it. A log has its own time axis."""
    if is_run and (events := _ends(_dataset(root, "events/time"))):
        return events[-1]
    times = (_ends(_dataset(root, f"{name}/time"), (0, -1)) for name in ("drive", "vehicle"))
    return next((time[-1] - time[0] for time in times if time), None)


def _verdict(root: Any) -> str | None:
    codes = _ends(dataset := _dataset(root, "diagnosis/load/verdict"))
    if not codes or codes[-1] < 0:
        return None
    return str(attribute(dataset, "labels")[int(codes[-1])])


def _dataset(root: Any, name: str) -> Any:
    """None if it is missing. Nothing outside the file is followed."""
    place = b""
    for part in name.encode().split(b"/"):
        place += b"/" + part
        if not root.links.exists(place):
            return None
        check_link(root, place, place.decode())
    check_dataset(dataset := h5py.h5d.open(root, place), f"/{name}")
    if dataset.rank != 1:
        raise ValueError(f"'/{name}' is not a column")
    return dataset


def _ends(dataset: Any, rows: tuple[int, ...] = (-1,)) -> list[float]:
    if dataset is None or not (count := (space := dataset.get_space()).shape[0]):
        return []
    space.select_elements([[row % count] for row in rows])
    dataset.read(h5py.h5s.create_simple((len(rows),)), space, values := np.empty(len(rows)))
    if np.isinf(values).any():
        raise ValueError("it holds an infinite time or verdict")
    return [float(value) for value in values if not np.isnan(value)]
