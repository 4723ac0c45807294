"""Writes records into an HDF5 recording as they come, in bounded memory."""

import io
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from bench.recording.hdf5 import FORMAT_VERSION, LIBVER, DraftFile
from bench.recording.records import Channels, Event, Header, Record, Samples, Stream
from bench.recording.storage import seal
from diagnosis.protocol import Block, Output

CHUNK = 16384
CHUNK_CACHE = 2 * 8 * CHUNK
_TEXT = h5py.string_dtype()


class RecordingWriter:
    def __init__(self, path: Path) -> None:
        self._draft = DraftFile(path)
        # Chunks are written whole. HDF5 2 would keep 8 MB of them for each channel.
        self.file = h5py.File(self._draft, "w", libver=LIBVER, rdcc_nbytes=CHUNK_CACHE)
        self._streams: dict[str, _StreamWriter] = {}
        self._events: list[Event] = []

    def add(self, record: Record) -> None:
        match record:
            case Samples(stream, block):
                self._streams[stream].add(block)
            case Event():
                self._events.append(record)
            case Stream(name, channels, attributes):
                group = self.file.create_group(name)
                _set(group, attributes)
                self._streams[name] = _StreamWriter(group, channels)
            case Header():
                self._write_header(record)
        self._draft.check()

    def end_streams(self) -> None:
        """After this, `file` holds every sample."""
        while self._streams:
            self._streams.popitem()[1].finish()
        self._draft.check()

    def add_table(self, name: str, columns: Block, units: Mapping[str, str]) -> None:
        """A short table, written at once. It may hold text."""
        group = self.file.create_group(name)
        for key, values in columns.items():
            is_text = values.dtype.kind == "O"
            data = np.array([_storable(text) for text in values], _TEXT) if is_text else values
            _describe(group.create_dataset(key, data=data), group["time"], units.get(key, ""))

    def add_text(self, name: str, text: str) -> None:
        # A dataset, because an attribute holds only 64 kB.
        self.file.create_dataset(f"setup/{name}", data=_storable(text), dtype=_TEXT)

    def finish(self, attributes: Mapping[str, Any]) -> None:
        self.end_streams()
        # A diagnoser's failure is heard of late.
        events = sorted(self._events, key=lambda event: event.time)
        columns = {
            "time": np.array([event.time for event in events], np.float64),
            "kind": np.array([event.kind for event in events], object),
            "text": np.array([event.text for event in events], object),
            "step": np.array([event.step for event in events], np.int32),
        }
        self.add_table("events", columns, {})
        _set(self.file, attributes)
        seal(self.file)
        self.file.close()
        self._draft.sync()
        self._draft.close()

    def discard(self) -> None:
        with suppress(Exception):  # After a failed write, HDF5 may find its own file corrupt.
            self.file.close()
        self._draft.close()

    def _write_header(self, header: Header) -> None:
        own = {"thrusterbench": "recording", "format_version": FORMAT_VERSION}
        _set(self.file, {**header.attributes, **own})
        for name, text in header.texts.items():
            self.add_text(name, text)
        if header.model:
            with h5py.File(io.BytesIO(header.model)) as model:
                self.file.copy(model["/"], "setup/model")


class _StreamWriter:
    def __init__(self, group: Any, channels: Channels) -> None:
        self._group, self._channels = group, {"time": Output(), **channels}
        self._types = {name: "i2" if c.labels else "f4" for name, c in self._channels.items()}
        self._types["time"] = "f8"
        self._blocks: list[Block] = [{name: np.empty(0, self._types[name]) for name in self._types}]
        self._waiting = 0
        self._datasets: dict[str, Any] = {}

    def add(self, block: Block) -> None:
        self._blocks.append(block)
        self._waiting += len(block["time"])
        if self._waiting >= CHUNK:
            self._write(self._waiting // CHUNK * CHUNK)  # A compressed chunk is written only once.

    def finish(self) -> None:
        self._write(self._waiting)

    def _write(self, count: int) -> None:
        rest = {}
        for name, dtype in self._types.items():
            values = np.concatenate([b[name] for b in self._blocks], dtype=dtype, casting="unsafe")
            if (dataset := self._datasets.get(name)) is None:
                self._create(name, values[:count])
            elif count:
                dataset.resize((len(dataset) + count,))
                dataset[-count:] = values[:count]
            rest[name] = values[count:].copy()
        self._blocks, self._waiting = [rest], self._waiting - count

    def _create(self, name: str, values: NDArray[Any]) -> None:
        dataset = self._datasets[name] = self._group.create_dataset(
            name,
            data=values,
            maxshape=(None,),
            chunks=(min(max(len(values), 1), CHUNK),),
            shuffle=True,
            compression="gzip",
            fletcher32=True,
        )
        channel = self._channels[name]
        _describe(dataset, self._datasets["time"], channel.units)
        if channel.labels:
            dataset.attrs["labels"] = [_storable(label) for label in channel.labels]


def _describe(dataset: Any, time: Any, units: str) -> None:
    if dataset == time:
        dataset.attrs["units"] = "s"
        dataset.make_scale("time")
    else:
        dataset.attrs["units"] = _storable(units)
        dataset.dims[0].attach_scale(time)


def _set(owner: Any, attributes: Mapping[str, Any]) -> None:
    for key, value in attributes.items():
        owner.attrs[key] = _storable(value) if isinstance(value, str) else value


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
