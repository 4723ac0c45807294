"""Records in; diagnoses, judgements and a recording out.

A live run, a recovered journal, a recording and a log all pass through here.
"""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.analysis import methods
from bench.analysis.context import Context
from bench.analysis.diagnosers import Diagnosers
from bench.analysis.guests.guest import Guest
from bench.analysis.judge import Judge
from bench.analysis.outcome import outcome_of
from bench.analysis.result import Result
from bench.analysis.scores import failures, score_tracks
from bench.analysis.sections import guest_section, load_section, thrust_loss_section
from bench.analysis.shaft_texts import stored_fit
from bench.analysis.truth import Truth
from bench.recording.model import load_model
from bench.recording.reader import between
from bench.recording.records import (
    WARNINGS,
    Channels,
    Event,
    Header,
    Kind,
    Record,
    Samples,
    Stream,
)
from bench.recording.writer import RecordingWriter
from diagnosis.protocol import Block

_MAX_WARNINGS = 20  # in a result; the recording has them all
_DIAGNOSES = {stream: name for name, stream in methods.STREAMS.items()}


class Pipeline:
    def __init__(self, header: Header, draft: Path | None, guests: Sequence[Guest] = ()) -> None:
        """With a `draft`, everything is also written there."""
        self._header, self._guests = header, guests
        self.context = Context.from_json(header.texts["analysis"])
        model = load_model(header.model) if header.model else None
        self._diagnosers = Diagnosers(self.context, model, guests)
        self.events: list[Event] = []
        self.tracks = self._diagnosers.tracks
        self._truth = Truth(self.context, model)
        self._truth_channels: Channels = {}
        self._inputs: dict[str, Block] = {}  # the latest of each stream that is diagnosed
        self._writer = RecordingWriter(draft) if draft else None
        if self._writer:
            self._writer.add(header)

    def take(self, record: Record) -> list[Record]:
        """Returns the record, and what the diagnosers made of it."""
        return self._keep([record, *self._diagnosers.take(record)])

    def finish(self, source: str, samples: Any = None) -> Result:
        """Judge the run and complete the draft. Without one, `samples` is the run's HDF5 file."""
        self._keep(self._diagnosers.finish())
        failed, names = failures(self.events), [guest.declared.name for guest in self._guests]
        if self._writer:
            self._writer.end_streams()
            samples = self._writer.file
        judge = Judge(self.events, self.tracks, samples)
        judgements = [judge.judge(expected) for expected in self.context.expectations]
        points = [p for wanted in self.context.measurements if (p := judge.operating_point(wanted))]
        outcome, reason = outcome_of(self.events, judgements)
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

    def _keep(self, records: list[Record]) -> list[Record]:
        for record in records:
            match record:
                case Event():
                    self.events.append(record)
                case Stream("truth", channels):
                    self._truth_channels = channels
                case Samples("truth", block):
                    self._truth.add(block, self._truth_channels)
                case Samples(stream, block) if stream in _DIAGNOSES:
                    self._truth.add_inputs(_DIAGNOSES[stream], block["time"])
                    self._inputs[stream] = block
            if self._writer:
                self._writer.add(record)
        return records

    def _read(self, file: Any, stream: str, channel: str, start: float, end: float) -> Any:
        # A log has no file, but comes as one block.
        return between((self._inputs if file is None else file)[stream], channel, start, end)[1]

    def _texts(self, kind: Kind) -> list[str]:
        return [event.text for event in self.events if event.kind == kind]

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
