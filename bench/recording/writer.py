"""Writes records into an HDF5 recording as they come, in bounded memory."""

import io
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from bench.recording.hdf5 import FORMAT_VERSION, LIBVER, DraftFile
from bench.recording.records import Channels, Event, Header, Record, Samples, Stream
from bench.recording.storage import seal
from diagnosis.protocol import Block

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
                group.attrs.update(attributes)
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
            if values.dtype.kind == "O":
                group.create_dataset(key, data=[_storable(v) for v in values], dtype=_TEXT)
            else:
                group.create_dataset(key, data=values)
            _describe(group, key, units.get(key, ""))

    def add_text(self, name: str, text: str) -> None:
        # A dataset, because an attribute holds only 64 kB.
        self.file.create_dataset(f"setup/{name}", data=_storable(text), dtype=_TEXT)

    def finish(self, attributes: Mapping[str, Any]) -> None:
        self.end_streams()
        events = self._events
        columns = {
            "time": np.array([event.time for event in events], np.float64),
            "kind": np.array([event.kind for event in events], object),
            "text": np.array([event.text for event in events], object),
            "step": np.array([event.step for event in events], np.int32),
        }
        self.add_table("events", columns, {})
        self._set(attributes)
        seal(self.file)
        self.file.close()
        self._draft.sync()
        self._draft.close()

    def discard(self) -> None:
        with suppress(Exception):  # After a failed write, HDF5 may find its own file corrupt.
            self.file.close()
        self._draft.close()

    def _set(self, attributes: Mapping[str, Any]) -> None:
        for key, value in attributes.items():
            self.file.attrs[key] = _storable(value) if isinstance(value, str) else value

    def _write_header(self, header: Header) -> None:
        self._set({**header.attributes, "thrusterbench": "recording"})
        self._set({"format_version": FORMAT_VERSION})
        for name, text in header.texts.items():
            self.add_text(name, text)
        if header.model:
            with h5py.File(io.BytesIO(header.model)) as model:
                self.file.copy(model["/"], "setup/model")


class _StreamWriter:
    def __init__(self, group: Any, channels: Channels) -> None:
        self._group, self._channels = group, channels
        self._blocks: list[Block] = []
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
        if not self._datasets:
            self._create(min(max(count, 1), CHUNK))
        if not count:
            return
        rest = {}
        for name, dataset in self._datasets.items():
            values = np.concatenate(
                [block[name] for block in self._blocks], dtype=dataset.dtype, casting="unsafe"
            )
            start = dataset.shape[0]
            dataset.resize((start + count,))
            dataset[start:] = values[:count]
            rest[name] = values[count:].copy()
        self._blocks, self._waiting = [rest], self._waiting - count

    def _create(self, chunk: int) -> None:
        types = {name: "i2" if c.labels else "f4" for name, c in self._channels.items()}
        for name, dtype in {"time": "f8", **types}.items():
            self._datasets[name] = self._group.create_dataset(
                name,
                shape=(0,),
                maxshape=(None,),
                dtype=dtype,
                chunks=(chunk,),
                shuffle=True,
                compression="gzip",
                fletcher32=True,
            )
            channel = self._channels.get(name)
            _describe(self._group, name, channel.units if channel else "")
            if channel and channel.labels:
                self._datasets[name].attrs["labels"] = list(channel.labels)


def _describe(group: Any, name: str, units: str) -> None:
    dataset = group[name]
    dataset.attrs["units"] = "s" if name == "time" else units
    if name == "time":
        dataset.make_scale("time")
    else:
        dataset.dims[0].attach_scale(group["time"])


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
