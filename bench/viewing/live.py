"""The view of a run that is going on, in bounded memory."""

import math
from collections.abc import Iterable, Sequence
from copy import deepcopy

import numpy as np

from bench.planning.plan import Plan
from bench.recording.model import Model
from bench.recording.records import Event, Record, Samples, Stream
from bench.viewing.outline import Outline, around, outline
from bench.viewing.pyramid import Pyramid
from bench.viewing.view import RunView
from diagnosis.protocol import Block

_CAPTURES_KEPT = 8


class LiveView(RunView):
    def __init__(self, plan: Plan) -> None:
        bench = plan.bench
        attributes = {"name": plan.scenario.name, "bench": bench.name, "simulated": bench.simulated}
        super().__init__(attributes, plan.context)
        self.plan = plan
        self._pyramids: dict[str, Pyramid] = {}
        self._captures: dict[str, list[Block]] = {}

    @property
    def model(self) -> Model | None:
        return self.plan.model

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            if isinstance(record, Samples) and len(record.block["time"]):
                self._add_samples(record.stream, record.block)
            elif isinstance(record, Event):
                self.events.append(record)
            elif isinstance(record, Stream):
                self._add_stream(record)

    def frozen(self) -> "LiveView":
        """A copy that stays as it is while the run goes on."""
        unchanging = (self.plan, self.context, *self.events, *self.streams.values())
        return deepcopy(self, {id(each): each for each in unchanging})

    def outline(self, stream: str, channel: str, start: float, end: float, columns: int) -> Outline:
        if stream in self._pyramids:
            return self._pyramids[stream].outline(channel, start, end, columns)
        block = self._kept(stream)
        values = block[channel][rows := around(block["time"], start, end)]
        return outline(block["time"][rows], values, values, (end - start) / columns)

    def samples(
        self,
        stream: str,
        start: float = -math.inf,
        end: float = math.inf,
        channels: Sequence[str] | None = None,
    ) -> Block:
        block = self._kept(stream)
        rows = slice(block["time"].searchsorted(start), block["time"].searchsorted(end, "right"))
        return {name: block[name][rows].copy() for name in ("time", *(channels or block))}

    def at(self, stream: str, time: float = math.inf) -> dict[str, float]:
        block = self._kept(stream)
        row = int(block["time"].searchsorted(time, "right")) - 1
        return {name: float(values[row]) for name, values in block.items() if row >= 0}

    def holds(self, stream: str, since: float) -> bool:
        return stream not in self._pyramids or self._pyramids[stream].holds(since)

    def _kept(self, stream: str) -> Block:
        if stream in self._pyramids:
            return self._pyramids[stream].recent()
        pieces = self._captures[stream]
        if len(pieces) > 1:
            pieces[:] = [{name: np.concatenate([p[name] for p in pieces]) for name in pieces[0]}]
        return pieces[0]

    def _add_stream(self, stream: Stream) -> None:
        super()._add_stream(stream)
        if not stream.name.startswith("scope/"):
            self._pyramids[stream.name] = Pyramid(list(stream.channels))
            return
        empty = dict.fromkeys(stream.channels, np.empty(0, np.float32))
        self._captures[stream.name] = [{"time": np.empty(0), **empty}]
        for name in self.captures[:-_CAPTURES_KEPT]:
            del self._captures[name], self.streams[name]

    def _add_samples(self, stream: str, block: Block) -> None:
        if stream in self._captures:
            self._captures[stream].append(block)
            return
        self._pyramids[stream].add(block)
        self.end = max(self.end, float(block["time"][-1]))
        if stream == "truth":
            self._add_truth(block)
        elif stream.startswith("diagnosis/"):
            self.tracks[stream.removeprefix("diagnosis/")].add(block)
