"""Reads a finished recording. Nothing that it names is imported or run."""

import io
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from bench.recording.corrections import corrected
from bench.recording.hdf5 import LIBVER, reading
from bench.recording.notes import Label, read_notes
from bench.recording.records import Event, Header, Kind, Record, Samples, Stream
from bench.recording.writer import CHUNK
from diagnosis.protocol import Output
from scenarios.errors import Where

_BLOCK = 2 * CHUNK
_DERIVED = ("diagnosis", "events", "operating_points", "setup")


def measured_records(
    file: Any, path: Path, scope: bool = True, progress: Callable[[float], object] = lambda _: None
) -> Iterator[Record]:
    """The run as its journal held it, but for corrected labels. All events come first."""
    labels = read_notes(path).labels
    with reading(Where(str(path))):
        yield read_header(file)
        yield from (event for event in read_events(file) if event.kind != Kind.JUDGEMENT)
        captures = [f"scope/{number}" for number in file.get("scope", ()) if scope]
        streams = open_streams(file, [*measured_streams(file), *captures], labels)
        done, total = 0, sum(len(datasets["time"]) for _, datasets in streams)
        for stream, datasets in streams:
            yield stream
            for samples in _samples(stream.name, datasets):
                progress(done / total)
                done += len(samples.block["time"])
                yield samples


def measured_streams(file: Any) -> list[str]:
    """Those that last the whole run."""
    names = [name for name in file if name not in (*_DERIVED, "scope", "sensors")]
    return names + [f"sensors/{name}" for name in file.get("sensors", ())]


def all_streams(file: Any) -> list[str]:
    made = [f"{group}/{name}" for group in ("diagnosis", "scope") for name in file.get(group, ())]
    return measured_streams(file) + made


def describe_stream(file: Any, name: str) -> Stream:
    channels = {
        key: Output(str(data.attrs["units"]), tuple(data.attrs.get("labels", ())))
        for key, data in file[name].items()
        if key != "time"
    }
    return Stream(name, channels, dict(file[name].attrs))


def _samples(name: str, datasets: dict[str, Any]) -> Iterator[Samples]:
    for start in range(0, len(datasets["time"]), _BLOCK):
        block = {key: data[start : start + _BLOCK] for key, data in datasets.items()}
        if not np.isfinite(block["time"]).all():
            raise ValueError(f"'/{name}/time' must hold finite seconds")
        yield Samples(name, block)


def open_streams(
    file: Any, names: Sequence[str], labels: Sequence[Label]
) -> list[tuple[Stream, dict[str, Any]]]:
    """Each stream with its datasets. Truth is read through here, so that corrections hold."""
    streams = {name: (describe_stream(file, name), dict(file[name].items())) for name in names}
    if labels:
        if "truth" not in streams:  # A log without labels.
            time = file["drive/time" if "drive" in file else "vehicle/time"]
            streams["truth"] = Stream("truth", {}), {"time": time}
        streams["truth"] = corrected(*streams["truth"], labels)
    return list(streams.values())


def read_events(file: Any) -> list[Event]:
    group = file["events"]
    texts = (group[name].asstr()[:].tolist() for name in ("kind", "text"))
    rows = zip(group["time"][:].tolist(), *texts, group["step"][:].tolist(), strict=True)
    return [Event(*row) for row in rows]


def between(
    group: Any, channel: str, start: float, end: float
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Time and values from start to end, both included, reading little else."""
    rows = rows_between(time := group["time"], start, end)
    return time[rows], group[channel][rows]


def rows_between(time: Any, start: float, end: float) -> slice:
    return slice(_position(time, start, "left"), _position(time, end, "right"))


def _position(time: Any, value: float, side: Any) -> int:
    # Each look at a sample unpacks its chunk, so bisect the chunks and then search within one.
    bisect = bisect_left if side == "left" else bisect_right
    start = max(bisect(range(0, len(time), CHUNK), value, key=time.__getitem__) - 1, 0) * CHUNK
    return start + int(np.searchsorted(time[start : start + CHUNK], value, side))


def read_header(file: Any) -> Header:
    setup, texts = file["setup"], {}

    def collect(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and not name.startswith(
            ("model/", "identities", "tares")
        ):
            texts[name] = item.asstr()[()]

    setup.visititems(collect)
    model = io.BytesIO()
    if "model" in setup:
        with h5py.File(model, "w", libver=LIBVER) as copy:
            copy.attrs.update(setup["model"].attrs)
            for name in setup["model"]:
                setup["model"].copy(name, copy)
    attributes = {k: v.item() if isinstance(v, np.generic) else v for k, v in file.attrs.items()}
    return Header(attributes, texts, model.getvalue())
