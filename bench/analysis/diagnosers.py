"""Gives each diagnoser, ours or a lab's, the channels that it declares, and tracks its verdict."""

import math
from collections.abc import Sequence

from bench.analysis import methods
from bench.analysis.context import Context
from bench.analysis.guests.guest import Guest
from bench.analysis.track import Track
from bench.recording.model import Model
from bench.recording.records import Event, Kind, Record, Samples, Stream
from diagnosis.protocol import Block, Diagnoser


class Diagnosers:
    def __init__(self, context: Context, model: Model | None, guests: Sequence[Guest]) -> None:
        self._context, self._model, self._guests = context, model, guests
        self._own: dict[str, tuple[str, Diagnoser]] = {}  # by the stream that each reads
        self._streams: set[str] = set()
        self._end = math.inf
        self.tracks: dict[str, Track] = {}

    def take(self, record: Record) -> list[Record]:
        """Returns what they have made since the last call."""
        made: list[Record] = []
        if isinstance(record, Stream):
            self._streams.add(record.name)
            made = self._start_own(record) + self._start_guests(record)
        elif isinstance(record, Samples):
            self._feed_guests(record)
            made = self._update_own(record)
        elif isinstance(record, Event) and record.ends_steps:
            self._end = min(self._end, record.time)
        return made + self._hear_guests()

    def finish(self) -> list[Record]:
        for guest in self._guests:
            guest.finish()
            if guest.declared.stream not in self._streams:
                guest.fail(0.0, str(guest.declared.lacks(None)))
        return self._hear_guests()

    def _start_own(self, stream: Stream) -> list[Record]:
        for name, source in methods.STREAMS.items():
            if stream.name == source and methods.can_diagnose(name, self._context, stream.channels):
                own = methods.make_diagnoser(name, self._context, stream.channels, self._model)
                self._own[source] = name, own
                calibrated = methods.fitted(name, self._context, self._model) is not None
                self.tracks[name] = Track(own.outputs, calibrated)
                return [Stream(f"diagnosis/{name}", own.outputs)]
        return []

    def _update_own(self, samples: Samples) -> list[Record]:
        if samples.stream not in self._own:
            return []
        name, diagnoser = self._own[samples.stream]
        try:
            rows = diagnoser.update(self._only(diagnoser.inputs, samples.block))
        except Exception as error:  # The measurements must reach the recording all the same.
            del self._own[samples.stream]
            when = self.tracks.pop(name).last.get("time", 0.0)
            return [Event(when, Kind.FAILURE, f"{name}: raised {type(error).__name__}: {error}")]
        if not len(rows["time"]):
            return []
        self.tracks[name].add(rows)
        return [Samples(f"diagnosis/{name}", rows)]

    def _start_guests(self, stream: Stream) -> list[Record]:
        made: list[Record] = []
        for guest in (guest for guest in self._guests if guest.declared.stream == stream.name):
            name, outputs = guest.declared.name, guest.declared.outputs
            if lack := guest.declared.lacks(stream.channels):
                guest.fail(0.0, lack)
                continue
            self.tracks[name] = Track(outputs)
            made.append(Stream(f"diagnosis/{name}", outputs, {"diagnoser": guest.declared.origin}))
        return made

    def _feed_guests(self, samples: Samples) -> None:
        for guest in self._guests:
            if guest.declared.stream == samples.stream and guest.declared.name in self.tracks:
                guest.feed(self._only(guest.declared.inputs, samples.block))

    def _hear_guests(self) -> list[Record]:
        made = [record for guest in self._guests for record in guest.made()]
        for record in made:
            if isinstance(record, Samples):
                self.tracks[record.stream.removeprefix("diagnosis/")].add(record.block)
        return made

    def _only(self, inputs: Sequence[str], block: Block) -> Block:
        """Those channels, up to the end of the last step."""
        kept = slice(None) if self._end == math.inf else block["time"] <= self._end
        return {name: block[name][kept] for name in ("time", *inputs)}
