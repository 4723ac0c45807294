"""What the live and the stored view of a run have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.analysis.context import Context
from bench.analysis.track import Track
from bench.recording.model import Model
from bench.recording.records import Event, Stream
from bench.viewing.outline import Outline
from diagnosis.protocol import Block
from scenarios.steps import NORMAL

THRUST_LOSS = "thrust loss"
_LEAST_LOSS = 0.005


@dataclass
class Stretch:
    """A time with one fault: a load fault's label or, without one, `THRUST_LOSS`."""

    label: str
    start: float
    end: float = math.inf


class RunView(ABC):
    """Streams are named as in a recording: "drive", "diagnosis/load", "scope/1". Values are SI."""

    path: Path | None = None  # of the recording

    def __init__(self, attributes: Mapping[str, Any], context: Context) -> None:
        self.attributes, self.context = attributes, context
        self.streams: dict[str, Stream] = {}
        self.events: list[Event] = []
        self.tracks: dict[str, Track] = {}  # by diagnosis
        self.faults: list[Stretch] = []
        self.start = self.end = 0.0

    @property
    @abstractmethod
    def model(self) -> Model | None: ...

    @abstractmethod
    def outline(self, stream: str, channel: str, start: float, end: float, columns: int) -> Outline:
        """About two points for each of so many columns of pixels."""

    @abstractmethod
    def samples(
        self,
        stream: str,
        start: float = -math.inf,
        end: float = math.inf,
        channels: Sequence[str] | None = None,
    ) -> Block:
        """`time` and channels at full resolution. A live view has only the recent ones."""

    def blocks(
        self, stream: str, channels: Sequence[str], start: float = -math.inf, end: float = math.inf
    ) -> Iterator[Block]:
        """The same in pieces, for a stretch of any length."""
        yield self.samples(stream, start, end, channels)

    @abstractmethod
    def at(self, stream: str, time: float = math.inf) -> dict[str, float]:
        """The latest row up to that time. Empty if there is none."""

    def holds(self, stream: str, since: float) -> bool:
        """Whether every sample from that time on can be had."""
        return True

    def has(self, stream: str, channel: str) -> bool:
        return stream in self.streams and channel in self.streams[stream].channels

    @property
    def captures(self) -> list[str]:
        names = (name for name in self.streams if name.startswith("scope/"))
        return sorted(names, key=lambda name: (len(name), name))

    def _add_stream(self, stream: Stream) -> None:
        self.streams[stream.name] = stream
        if stream.name.startswith("diagnosis/"):
            self.tracks[stream.name.removeprefix("diagnosis/")] = Track(stream.channels)

    def _add_truth(self, block: Block) -> None:
        time, channels = block["time"], self.streams["truth"].channels
        names = [*(channels["fault"].labels if "fault" in channels else ()), THRUST_LOSS, NORMAL]
        codes = np.where(block.get("thrust_loss", 0 * time) > _LEAST_LOSS, -2, -1)
        if "fault" in block:
            codes = np.where(block["fault"] > 0, block["fault"].astype(int), codes)
        for row in np.flatnonzero(np.diff(codes, prepend=-3)):
            label, going = names[codes[row]], self.faults and self.faults[-1].end == math.inf
            if going and self.faults[-1].label == label:
                continue
            if going:
                self.faults[-1].end = float(time[row])
            if label != NORMAL:
                self.faults.append(Stretch(label, float(time[row])))
