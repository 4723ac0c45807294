"""Whether each expectation was met, and the averages of each `measure` step."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bench.analysis.context import Expectation, Measurement
from bench.analysis.track import Track
from bench.analysis.verdict_times import delay_to_lasting
from bench.recording.reader import between, measured_streams, rows_between
from bench.recording.records import Event, Kind
from scenarios.units import show

_NOT_AVERAGED = ("time", "late_ticks")
_WORDS = {True: "passed", False: "failed", None: "open"}


@dataclass(frozen=True)
class Judgement:
    expectation: str
    passed: bool | None  # None where it could not be judged
    detail: str
    delay: float | None = None

    def to_text(self) -> str:
        """As a recording's events hold it."""
        return f"{_WORDS[self.passed]}: {self.expectation}: {self.detail}"

    @classmethod
    def from_text(cls, text: str, expectation: str) -> "Judgement":
        word, _, rest = text.partition(": ")
        passed = next((passed for passed, own in _WORDS.items() if own == word), None)
        return cls(expectation, passed, rest.removeprefix(f"{expectation}: "))


class Judge:
    def __init__(self, events: Sequence[Event], tracks: Mapping[str, Track], file: Any) -> None:
        """`file` is the HDF5 file that holds the run's samples."""
        self._tracks, self._file = tracks, file
        self._starts = {event.step: event.time for event in events if event.step >= 0}
        self._end = next((event.time for event in events if event.kind == Kind.END), None)
        self._undelivered = [event.time for event in events if event.kind == Kind.UNDELIVERED]

    def judge(self, expected: Expectation) -> Judgement:
        start = self._starts.get(expected.step)
        end = self._end if expected.until is None else self._starts.get(expected.until)
        if start is None or end is None:
            return Judgement(expected.text, None, "not judged: the run ended first")
        if expected.verdict is None:
            return self._judge_range(expected, start, end)
        if self._undelivered and not between(self._file["truth"], "delivered", start, end)[1].all():
            return Judgement(expected.text, None, "not scored: the load was not delivered")
        return self._judge_verdict(expected, start, end)

    def operating_point(self, wanted: Measurement) -> tuple[dict[str, Any], dict[str, str]] | None:
        """The mean of every measured channel, with the unit of each."""
        start = self._starts.get(wanted.step)
        if start is None or (self._end is None and wanted.step + 1 not in self._starts):
            return None
        row: dict[str, Any] = {"time": start + wanted.settle, "name": wanted.name}
        units = {}
        for stream, group in self._measured.items():
            rows = rows_between(group["time"], row["time"], start + wanted.duration)
            for channel in (name for name in group if name not in _NOT_AVERAGED):
                values = group[channel][rows]
                key = f"{stream.partition('/')[0]}_{channel}"
                row[key] = float(values.mean(dtype=float)) if len(values) else math.nan
                units[key] = group[channel].attrs["units"]
        if {"load_torque", "supply_current"} <= set(row):
            drawn = row["supply_voltage"] * row["supply_current"]
            delivered = row["load_torque"] * row["load_speed"]
            row["efficiency"] = delivered / drawn if drawn > 0 else math.nan
        return row, units

    @cached_property
    def _measured(self) -> dict[str, dict[str, Any]]:
        """The datasets, kept open so that each keeps its latest chunks unpacked."""
        names = (name for name in measured_streams(self._file) if name != "truth")
        return {name: dict(self._file[name].items()) for name in names}

    def _judge_verdict(self, expected: Expectation, start: float, end: float) -> Judgement:
        track = self._tracks.get(expected.subject)
        if track is None or not track.calibrated:
            return Judgement(expected.text, None, "not judged: there is no model for it")
        time, verdicts, confirmed = track.arrays()
        delay = delay_to_lasting(time, verdicts == expected.verdict, start, end, confirmed)
        if math.isfinite(delay):
            return _timed(expected, delay, "confirmed for good")
        last = track.at(end)
        if last is None or last == expected.verdict:
            return Judgement(expected.text, False, "it was never confirmed")
        shown = last if isinstance(last, str) else f"{last:g} %"
        return Judgement(expected.text, False, f"at {end:.2f} s the verdict was {shown}")

    def _judge_range(self, expected: Expectation, start: float, end: float) -> Judgement:
        stream, channel = expected.subject.rsplit("/", 1)
        time, values = between(self._file[stream], channel, start, end)
        if not len(time):
            return Judgement(expected.text, False, "the channel had no samples")
        # In the stored precision, so that a value on a bound is inside it.
        low = np.float32(-math.inf if expected.low is None else expected.low)
        high = np.float32(math.inf if expected.high is None else expected.high)
        outside = np.flatnonzero(~((values >= low) & (values <= high)))
        if not len(outside):
            return _timed(expected, 0.0, "in range for good")
        last = outside[-1]
        if last + 1 < len(time) and time[last + 1] - start <= expected.within + 1e-9:
            return _timed(expected, float(time[last + 1]) - start, "in range for good")
        value = show(float(values[last]), expected.unit)
        return Judgement(expected.text, False, f"it was {value} at {time[last]:.2f} s")


def _timed(expected: Expectation, delay: float, what: str) -> Judgement:
    delay = round(delay, 6)
    return Judgement(expected.text, delay <= expected.within, f"{what} after {delay:.2f} s", delay)
