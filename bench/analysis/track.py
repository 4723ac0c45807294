"""The history of one diagnosis's verdict, kept as its changes."""

import math
from collections.abc import Mapping
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from bench.analysis.methods import VERDICTS
from bench.analysis.verdict_times import Array
from diagnosis.protocol import NO_VERDICT, Block, Output

Verdict = str | float


class State(NamedTuple):
    time: float
    verdict: Verdict
    confirmed: bool


class Track:
    def __init__(self, outputs: Mapping[str, Output], calibrated: bool = True) -> None:
        self.kind = "load" if VERDICTS["load"] in outputs else "thrust_loss"
        self.column, self._outputs, self.calibrated = VERDICTS[self.kind], outputs, calibrated
        self._labels = outputs[self.column].labels
        self._previous = NO_VERDICT, False
        self.states: list[State] = []
        self.last: dict[str, float] = {}  # the latest row

    def add(self, rows: Block) -> None:
        codes = np.nan_to_num(rows[self.column], nan=NO_VERDICT)
        confirmed = rows["confirmed"] > 0
        changed = np.diff(codes, prepend=self._previous[0]) != 0
        changed |= np.diff(confirmed, prepend=self._previous[1])
        for i in np.flatnonzero(changed & (codes != NO_VERDICT)):
            code = round(float(codes[i]))
            verdict = self._labels[code] if self._labels else code
            self.states.append(State(float(rows["time"][i]), verdict, bool(confirmed[i])))
        self._previous = codes[-1], confirmed[-1]
        self.last = {name: float(values[-1]) for name, values in rows.items()}

    def arrays(self) -> tuple[Array, Array, Array]:
        """The time, verdict and confirmation of each state."""
        time, verdict, confirmed = zip(*self.states, strict=True) if self.states else ((), (), ())
        return np.array(time, float), np.array(verdict, object), np.array(confirmed, bool)

    def changes(self) -> list[dict[str, Any]]:
        firsts = (next(run) for _, run in groupby(self.states, lambda state: state.verdict))
        return [{"time": round(s.time, 6), self.column: s.verdict} for s in firsts]

    def undetermined(self) -> float | None:
        """The share of the time with a verdict in which it was held but not confirmed."""
        if not self.states or self.last["time"] <= self.states[0].time:
            return None
        spans = np.diff([state.time for state in self.states], append=self.last["time"])
        held = [not state.confirmed for state in self.states]
        return round(float(spans[held].sum() / spans.sum()), 6)

    def at(self, time: float) -> Verdict | None:
        return next((s.verdict for s in reversed(self.states) if s.time <= time), None)

    def label(self, name: str) -> str | None:
        code = self.last.get(name, NO_VERDICT)
        return self._outputs[name].labels[int(code)] if code >= 0 else None

    def time_ago(self, age: str) -> float | None:
        """The time that a column of ages points back to."""
        time = self.last.get("time", math.nan) - self.last.get(age, math.nan)
        return round(time, 2) if math.isfinite(time) else None

    def latest(self, name: str) -> float | None:
        value = self.last.get(name, math.nan)
        return float(f"{value:.6g}") if math.isfinite(value) else None
