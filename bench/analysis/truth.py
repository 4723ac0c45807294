"""What each kind of diagnosis should have said, kept as its changes."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bench.analysis import methods
from bench.analysis.context import Context
from bench.analysis.track import Verdict
from bench.analysis.verdict_times import Array
from bench.control.tasks.load import UNDELIVERED_AFTER
from bench.recording.model import Model
from bench.recording.records import Channels
from diagnosis.protocol import Arrays, Block
from scenarios.steps import NORMAL, UNKNOWN

HEALTHY: dict[str, Verdict] = {"load": NORMAL, "thrust_loss": 0}  # by kind of diagnosis
GAP = 5.0  # s without inputs, after which a diagnosis is no longer scored
_CLASS_STEP = 10  # %
_USUAL_CLASSES = (0, 10, 20, 30, 40)


class Span(NamedTuple):
    start: float
    end: float
    truth: Verdict | None  # None where it is not known
    delivered: bool


class Truth:
    def __init__(self, context: Context, model: Model | None) -> None:
        fitted = methods.fitted("thrust_loss", context, model)
        self._classes = _classes(fitted) if fitted else _USUAL_CLASSES
        self._changes: dict[str, list[tuple[float, Verdict | None]]] = {k: [] for k in HEALTHY}
        self._undelivered: list[list[float]] = []
        self._inputs: dict[str, list[list[float]]] = {kind: [] for kind in HEALTHY}

    def add(self, block: Block, channels: Channels) -> None:
        """Take the next samples of the `truth` stream."""
        time = block["time"]
        if "fault" in block:
            labels = [None if name == UNKNOWN else name for name in channels["fault"].labels]
            for at, code in _changes(time, block["fault"]):
                self._change("load", at, labels[code] if code >= 0 else None)
        if "thrust_loss" in block:
            for at, code in _changes(time, self._loss_classes(block["thrust_loss"])):
                self._change("thrust_loss", at, code if code >= 0 else None)
        for at, delivered in _changes(time, block["delivered"]) if "delivered" in block else ():
            lapsed = bool(self._undelivered) and self._undelivered[-1][1] == math.inf
            if delivered and lapsed:
                self._undelivered[-1][1] = at
            elif not delivered and not lapsed:  # The bench marks it only once it has lasted.
                self._undelivered.append([at - UNDELIVERED_AFTER, math.inf])

    def add_inputs(self, kind: str, time: Array) -> None:
        """Take the times at which that kind had samples, so a silent diagnoser is still scored."""
        spans = self._inputs[kind]
        if not len(time):
            return
        for piece in np.split(time, np.flatnonzero(np.diff(time) > GAP) + 1):
            if not spans or piece[0] - spans[-1][1] > GAP:
                spans.append([float(piece[0])] * 2)
            spans[-1][1] = max(spans[-1][1], float(piece[-1]))

    def spans(self, kind: str, end: float) -> Iterator[Span]:
        """The time in which that kind had inputs, cut wherever the truth or delivery changes."""
        changes = self._changes[kind]
        times = np.maximum.accumulate([time for time, _ in changes] or [math.inf])
        lapses = np.array(self._undelivered).reshape(-1, 2)
        cuts = np.union1d(times, lapses)
        for first, last in self._inputs[kind]:
            last = min(last, end)
            edges = [first, *cuts[(cuts > first) & (cuts < last)].tolist(), last]
            for start, stop in pairwise(edges) if last > first else ():
                row = int(times.searchsorted(start, "right")) - 1
                lapsed = ((lapses[:, 0] <= start) & (start < lapses[:, 1])).any()
                yield Span(start, stop, changes[row][1] if row >= 0 else None, not lapsed)

    def _change(self, kind: str, time: float, truth: Verdict | None) -> None:
        changes = self._changes[kind]
        if not changes or changes[-1][1] != truth:
            changes.append((time, truth))

    def _loss_classes(self, loss: Array) -> Array:
        """The nearest class. A loss beyond them all gets one of its own, which no verdict meets."""
        beyond = range(max(self._classes) + _CLASS_STEP, 100 + _CLASS_STEP, _CLASS_STEP)
        classes: Sequence[int] = sorted({0, *self._classes, *beyond})
        borders = np.convolve(classes, [0.5, 0.5], "valid")
        # Rounded, so that float32 does not decide a loss that lies on a border. It goes up.
        nearest = borders.searchsorted(np.round(100 * loss.astype(float), 3), "right")
        return np.where(np.isfinite(loss), np.array(classes)[nearest], -1)


def _changes(time: Array, codes: Array) -> Iterator[tuple[float, int]]:
    rows = np.flatnonzero(np.diff(codes, prepend=math.inf))
    return zip(time[rows].tolist(), codes[rows].astype(int).tolist(), strict=True)


def _classes(fitted: Arrays) -> tuple[int, ...]:
    return tuple(round(float(label.removesuffix(" %"))) for label in methods.labels(fitted))
