"""Records in; diagnoses, judgements and a recording out.

A live run, a recovered journal, a recording and a log all pass through here.
"""

import json
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.analysis import methods
from bench.analysis.context import Context
from bench.analysis.guests.guest import Guest
from bench.analysis.judge import Judge, Judgement
from bench.analysis.result import Result
from bench.analysis.scores import failures, score_tracks
from bench.analysis.sections import guest_section, load_section, thrust_loss_section
from bench.analysis.shaft_texts import stored_fit
from bench.analysis.track import Track
from bench.analysis.truth import Truth
from bench.recording.model import load_model
from bench.recording.reader import between
from bench.recording.records import (
    STOPS,
    WARNINGS,
    Channels,
    Event,
    Header,
    Kind,
    Outcome,
    Record,
    Samples,
    Stream,
)
from bench.recording.writer import RecordingWriter
from diagnosis.protocol import Block, Diagnoser

_MAX_WARNINGS = 20  # in a result; the recording has them all


class Pipeline:
    def __init__(self, header: Header, draft: Path | None, guests: Sequence[Guest] = ()) -> None:
        """With a `draft`, everything is also written there."""
        self._header, self._guests = header, guests
        self.context = Context.from_json(header.texts["analysis"])
        self._model = load_model(header.model) if header.model else None
        self._diagnosers: dict[str, tuple[str, Diagnoser]] = {}  # by the stream that each reads
        self._started: set[str] = set()  # the guests whose streams have come
        self._end = math.inf
        self.events: list[Event] = []
        self.tracks: dict[str, Track] = {}
        self._truth = Truth(self.context, self._model)
        self._truth_channels: Channels = {}
        self._inputs: dict[str, Block] = {}  # the latest of each stream that is diagnosed
        self._writer = RecordingWriter(draft) if draft else None
        if self._writer:
            self._writer.add(header)

    def take(self, record: Record) -> list[Record]:
        """Returns the record, and what the diagnosers made of it."""
        made = [record]
        if isinstance(record, Samples) and record.stream == "truth":
            self._truth.add(record.block, self._truth_channels)
        elif isinstance(record, Samples):
            made += self._diagnose(record)
        elif isinstance(record, Stream) and record.name == "truth":
            self._truth_channels = record.channels
        elif isinstance(record, Stream):
            made += self._start_diagnosers(record) + self._start_guests(record)
        elif isinstance(record, Event):
            self.events.append(record)
            if record.kind == Kind.END or record.kind in STOPS:
                self._end = min(self._end, record.time)
        return self._write(made + self._hear_guests())

    def finish(self, source: str, samples: Any = None) -> Result:
        """Judge the run and complete the draft. Without one, `samples` is the run's HDF5 file."""
        for guest in self._guests:
            guest.finish()
            if guest.declared.name not in self._started:
                guest.fail(0.0, str(guest.declared.lacks(None)))
        self._write(self._hear_guests())
        failed, names = failures(self.events), [guest.declared.name for guest in self._guests]
        if self._writer:
            self._writer.end_streams()
            samples = self._writer.file
        judge = Judge(self.events, self.tracks, samples)
        judgements = [judge.judge(expected) for expected in self.context.expectations]
        points = [p for wanted in self.context.measurements if (p := judge.operating_point(wanted))]
        outcome, reason = self._outcome(judgements)
        result = Result(
            source,
            outcome,
            bool(self._header.attributes["simulated"]),
            reason=reason,
            load=load_section(self.tracks),
            thrust_loss=thrust_loss_section(self.tracks),
            shaft_fit=stored_fit(self._header.texts, source),
            diagnosers={n: guest_section(self.tracks.get(n), failed.get(n)) for n in names},
            expectations=judgements,
            operating_points=[row for row, _ in points],
            unconfirmed=self._texts(Kind.UNSAFE),
            warnings=[text for kind in WARNINGS for text in self._texts(kind)][:_MAX_WARNINGS],
            scores=score_tracks(
                self.tracks, self._truth, self.events, partial(self._read, samples)
            ),
        )
        if self._writer:
            self._complete(self._writer, result, points[0][1] if points else {})
        return result

    def discard(self) -> None:
        if self._writer:
            self._writer.discard()

    def _start_diagnosers(self, stream: Stream) -> list[Record]:
        for name, source in methods.STREAMS.items():
            if stream.name != source or not methods.has_inputs(name, stream.channels):
                continue
            if name == "load" and methods.lacking_constants(self.context, stream.channels):
                continue
            diagnoser = methods.make_diagnoser(name, self.context, stream.channels, self._model)
            self._diagnosers[source] = name, diagnoser
            calibrated = methods.fitted(name, self.context, self._model) is not None
            self.tracks[name] = Track(diagnoser.outputs, calibrated)
            return [Stream(f"diagnosis/{name}", diagnoser.outputs)]
        return []

    def _start_guests(self, stream: Stream) -> list[Record]:
        made: list[Record] = []
        for guest in (guest for guest in self._guests if guest.declared.stream == stream.name):
            name, outputs = guest.declared.name, guest.declared.outputs
            self._started.add(name)
            if lack := guest.declared.lacks(stream.channels):
                guest.fail(0.0, lack)
                continue
            self.tracks[name] = Track(outputs)
            made.append(Stream(f"diagnosis/{name}", outputs, {"diagnoser": guest.declared.origin}))
        return made

    def _hear_guests(self) -> list[Record]:
        made = [record for guest in self._guests for record in guest.made()]
        for record in made:
            if isinstance(record, Samples):
                self.tracks[record.stream.removeprefix("diagnosis/")].add(record.block)
            elif isinstance(record, Event):
                self.events.append(record)
        return made

    def _write(self, records: list[Record]) -> list[Record]:
        if self._writer:
            for record in records:
                self._writer.add(record)
        return records

    def _diagnose(self, samples: Samples) -> list[Record]:
        def only(inputs: Sequence[str]) -> Block:
            kept = slice(None) if self._end == math.inf else samples.block["time"] <= self._end
            return {name: samples.block[name][kept] for name in ("time", *inputs)}

        for kind, stream in methods.STREAMS.items():
            if stream == samples.stream:
                self._truth.add_inputs(kind, samples.block["time"])
                self._inputs[stream] = samples.block
        for guest in self._guests:
            if guest.declared.stream == samples.stream and guest.declared.name in self.tracks:
                guest.feed(only(guest.declared.inputs))
        if samples.stream not in self._diagnosers:
            return []
        name, diagnoser = self._diagnosers[samples.stream]
        rows = diagnoser.update(only(diagnoser.inputs))
        if not len(rows["time"]):
            return []
        self.tracks[name].add(rows)
        return [Samples(f"diagnosis/{name}", rows)]

    def _read(self, file: Any, stream: str, channel: str, start: float, end: float) -> Any:
        # A log has no file, but comes as one block.
        return between((self._inputs if file is None else file)[stream], channel, start, end)[1]

    def _texts(self, *kinds: Kind) -> list[str]:
        return [event.text for event in self.events if event.kind in kinds]

    def _outcome(self, judgements: list[Judgement]) -> tuple[Outcome, str | None]:
        stop = next((event for event in self.events if event.kind in STOPS), None)
        if stop and self._texts(Kind.INTERRUPT):
            return Outcome.INTERRUPTED, stop.text
        unconfirmed = self._texts(Kind.UNSAFE)
        if unconfirmed and (not stop or stop.kind == Kind.ABORT):
            return Outcome.ERROR, unconfirmed[0]
        if stop:
            return STOPS[Kind(stop.kind)], stop.text
        if any(judgement.passed is False for judgement in judgements):
            return Outcome.FAILED, None
        if unjudged := next((j for j in judgements if j.passed is None), None):
            return Outcome.ERROR, f"{unjudged.expectation}: {unjudged.detail}"
        return Outcome.PASSED, None

    def _complete(self, writer: RecordingWriter, result: Result, units: dict[str, str]) -> None:
        last = max((event.time for event in self.events), default=0.0)
        for judged in result.expectations:
            writer.add(Event(last, Kind.JUDGEMENT, judged.to_text()))
        if rows := result.operating_points:
            columns = {
                key: np.array([row[key] for row in rows], object if key == "name" else float)
                for key in rows[0]
            }
            writer.add_table("operating_points", columns, units)
        identities = dict(text.split(": ", 1) for text in self._texts(Kind.IDENTITY))
        writer.add_text("identities", json.dumps(identities, indent=1))
        tares = (text.split(": ") for text in self._texts(Kind.TARE))
        writer.add_text("tares", json.dumps({name: float(value) for name, value in tares}))
        zero = {"time_zero": self._texts(Kind.ZERO)[0]} if self._texts(Kind.ZERO) else {}
        writer.finish({"outcome": str(result.outcome), "reason": result.reason or ""} | zero)
