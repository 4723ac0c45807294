"""The view of a recording. It keeps an overview of each channel shown, and reads detail at need."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bench.analysis.context import Context
from bench.recording.hdf5 import opened, reading
from bench.recording.model import Model, load_model
from bench.recording.notes import read_notes
from bench.recording.reader import all_streams, open_streams, read_events, read_header
from bench.recording.writer import CHUNK
from bench.viewing.outline import Array, Outline, around, outline
from bench.viewing.view import RunView
from diagnosis.protocol import Block
from scenarios.errors import Where

_GROUP = 64  # samples to a row of the overview
_BLOCK = 16 * CHUNK


class StoredView(RunView):
    """Truth has the corrections in `notes`. Damage, or no recording, raises InputError."""

    path: Path

    def __init__(self, path: Path) -> None:
        self.path, self._where = path, Where(str(path))
        with ExitStack() as stack, reading(self._where):
            self.file = file = stack.enter_context(opened(path, "recording"))
            self.header = read_header(file)
            super().__init__(self.header.attributes, Context.from_json(self.texts["analysis"]))
            self.events = read_events(file)
            self.notes = read_notes(path)
            streams = open_streams(file, all_streams(file), self.notes.labels)
            for stream, _ in streams:
                self._add_stream(stream)
            # Kept open, so that each keeps its latest chunks unpacked.
            self._datasets = {stream.name: datasets for stream, datasets in streams}
            self._times: dict[str, Array] = {}
            self._overviews: dict[tuple[str, str], tuple[Array, Array]] = {}
            self._read_streams()
            self.close = stack.pop_all().close

    def __enter__(self) -> "StoredView":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def texts(self) -> dict[str, str]:
        """What is under `/setup`: "scenario", "bench" and so on."""
        return dict(self.header.texts)

    @cached_property
    def model(self) -> Model | None:
        return load_model(self.header.model) if self.header.model else None

    def outline(self, stream: str, channel: str, start: float, end: float, columns: int) -> Outline:
        with reading(self._where):
            time, width = self._coarse_time(stream), (end - start) / columns
            groups = around(time, start, end)
            if groups.stop - groups.start > columns / 2:
                low, high = self._overview(stream, channel)
                return outline(time[groups], low[groups], high[groups], width)
            rows = slice(groups.start * _GROUP, groups.stop * _GROUP)
            time, values = (self._datasets[stream][name][rows] for name in ("time", channel))
        values = values[rows := around(time, start, end)]
        return outline(time[rows], values, values, width)

    def samples(
        self,
        stream: str,
        start: float = -math.inf,
        end: float = math.inf,
        channels: Sequence[str] | None = None,
    ) -> Block:
        with reading(self._where):
            rows, datasets = self._rows(stream, start, end), self._datasets[stream]
            return {name: datasets[name][rows] for name in {"time", *(channels or datasets)}}

    def blocks(
        self, stream: str, channels: Sequence[str], start: float = -math.inf, end: float = math.inf
    ) -> Iterator[Block]:
        """The same in pieces, for a stretch of any length. Name `time` if it is wanted."""
        with reading(self._where):
            rows, datasets = self._rows(stream, start, end), self._datasets[stream]
            for first in range(rows.start, rows.stop, _BLOCK):
                piece = slice(first, min(first + _BLOCK, rows.stop))
                yield {name: datasets[name][piece] for name in channels}

    def at(self, stream: str, time: float = math.inf) -> dict[str, float]:
        with reading(self._where):
            row = self._position(stream, time, "right") - 1
            return {name: float(d[row]) for name, d in self._datasets[stream].items() if row >= 0}

    def _read_streams(self) -> None:
        lasting = (self._datasets[name]["time"] for name in self.streams.keys() - self.captures)
        spans = [(float(time[0]), float(time[-1])) for time in lasting if len(time)] or [(0, 0)]
        self.start, self.end = min(span[0] for span in spans), max(span[1] for span in spans)
        for name, track in self.tracks.items():
            stream = f"diagnosis/{name}"
            for block in self.blocks(stream, ("time", track.column, "confirmed")):
                track.add(block)
            track.last = self.at(stream)
        if "truth" in self.streams:
            known = [name for name in ("fault", "thrust_loss") if self.has("truth", name)]
            for block in self.blocks("truth", ("time", *known)):
                self._add_truth(block)

    def _rows(self, stream: str, start: float, end: float) -> slice:
        return slice(self._position(stream, start, "left"), self._position(stream, end, "right"))

    def _position(self, stream: str, time: float, side: Any) -> int:
        times = self._datasets[stream]["time"]
        if math.isinf(time):
            return len(times) if time > 0 else 0
        first = max(int(self._coarse_time(stream).searchsorted(time, side)) - 1, 0) * _GROUP
        return first + int(times[first : first + _GROUP].searchsorted(time, side))

    def _coarse_time(self, stream: str) -> Array:
        if stream not in self._times:
            pieces = [block["time"][::_GROUP].copy() for block in self.blocks(stream, ["time"])]
            self._times[stream] = np.maximum.accumulate(np.concatenate([np.empty(0), *pieces]))
        return self._times[stream]

    def _overview(self, stream: str, channel: str) -> tuple[Array, Array]:
        if (stream, channel) not in self._overviews:
            lows, highs = [], []
            for block in self.blocks(stream, [channel]):
                starts = np.arange(0, len(block[channel]), _GROUP)
                lows.append(np.fmin.reduceat(block[channel], starts))
                highs.append(np.fmax.reduceat(block[channel], starts))
            self._overviews[stream, channel] = np.concatenate(lows), np.concatenate(highs)
        return self._overviews[stream, channel]
