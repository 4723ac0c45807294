"""Steps, faults and verdicts as stretches of time: shaded behind curves, and named above them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from bench.analysis.track import State
from bench.gui.look import CLASSES, colour, words
from bench.recording.records import STOPS, Event, Kind
from bench.viewing.view import THRUST_LOSS, RunView, Stretch

T = TypeVar("T")
_NARROWEST = 6  # pixels
_NAMED_FROM = 24


class Band(NamedTuple):
    start: float
    end: float
    text: str
    colour: str
    sure: bool = True


class Lanes:
    """Gives at most two bands for every few pixels, however many a run has."""

    def __init__(self, view: RunView) -> None:
        self._view, self._seen = view, 0
        self._steps: list[Event] = []

    @property
    def titles(self) -> list[str]:
        known = {"load": "Load verdict", "thrust_loss": "Thrust verdict"}
        return ["Step", "Truth", *(known.get(name, words(name)) for name in self._view.tracks)]

    def between(self, start: float, end: float, columns: int) -> list[list[Band]]:
        """In the order of the titles."""
        view, width = self._view, _NARROWEST * (end - start) / columns
        for event in view.events[self._seen :]:
            if event.step >= 0 or event.ends_steps:
                self._steps.append(event)
        self._seen = len(view.events)

        def visit(
            items: Sequence[T], time: Callable[[T], float], name: Callable[[T], object]
        ) -> Iterator[tuple[T, float]]:
            at = max(bisect_right(items, start, key=time) - 1, 0)
            while at < len(items) and time(items[at]) <= end:
                last = bisect_right(items, max(time(items[at]), start) + width, at, key=time) - 1
                # Of those too short to draw, one that differs stays, so that no fault is hidden.
                others = (n for n in range(at, last) if name(items[n]) != name(items[last]))
                for n in (next(others, at), last) if last > at else (at,):
                    yield items[n], time(items[n + 1]) if n + 1 < len(items) else view.end
                at = last + 1

        steps = visit(self._steps, attrgetter("time"), attrgetter("kind"))
        faults = visit(view.faults, attrgetter("start"), attrgetter("label"))
        lanes = [[_step(*found) for found in steps], [_fault(f, view.end) for f, _ in faults]]
        for track in view.tracks.values():
            states = visit(track.states, attrgetter("time"), attrgetter("verdict"))
            lanes.append([_verdict(list(run)) for _, run in groupby(states, lambda s: s[0][1:])])
        return lanes


def _step(event: Event, end: float) -> Band:
    if event.kind in STOPS:
        return Band(event.time, end, event.text, "bad")
    return Band(event.time, end, "stop" if event.kind == Kind.END else event.text, "wanted")


def _fault(fault: Stretch, now: float) -> Band:
    name = "measured" if fault.label == THRUST_LOSS else CLASSES.get(fault.label, "doubtful")
    return Band(fault.start, min(fault.end, now), words(fault.label), name)


def _verdict(run: list[tuple[State, float]]) -> Band:
    (start, verdict, sure), end = run[0][0], run[-1][1]
    if isinstance(verdict, str):
        text, name = words(verdict), CLASSES.get(verdict, "doubtful")
    else:
        text, name = f"{verdict:g} % loss", "measured" if verdict else "good"
    return Band(start, end, text if sure else f"{text}?", name, sure)


class Bands(pg.GraphicsObject):  # type: ignore[misc]
    """Lies behind the whole stack, so that a band is drawn once and not in every panel."""

    def __init__(self) -> None:
        super().__init__()
        self.setZValue(-1000)
        self._names = self._shades = QRectF()
        self._placed: list[tuple[Band, QRectF]] = []
        self._fills: dict[tuple[str, int], list[QRectF]] = {}

    def boundingRect(self) -> QRectF:
        return self._names.united(self._shades)

    def place(
        self, lanes: list[list[Band]], start: float, end: float, names: QRectF, shades: QRectF
    ) -> None:
        """Each lane is a row of `names`. Steps and faults also reach through `shades`."""
        if (names, shades) != (self._names, self._shades):
            self.prepareGeometryChange()
            self._names, self._shades = names, shades
        origin, scale = round(names.left()), names.width() / (end - start)
        height, below, depth = names.height() // len(lanes), shades.top(), shades.height()
        self._placed, self._fills = [], defaultdict(list)
        for row, lane in enumerate(lanes):
            top = round(names.top()) + row * height
            for band in lane:
                if band.end < start:
                    continue
                left = origin + round((max(band.start, start) - start) * scale)
                width = max(origin + round((min(band.end, end) - start) * scale) - left, 1)
                rect = QRectF(left, top + 1, max(width - 1, 1), height - 2)
                self._placed.append((band, rect))
                self._fills[band.colour, 75 if band.sure else 28].append(rect)
                if row == 0 and width > _NAMED_FROM:
                    self._fills["wanted", 60].append(QRectF(left, below, 1, depth))
                elif row == 1:
                    self._fills[band.colour, 26].append(QRectF(left, below, width, depth))
        self.update()

    def band_at(self, point: QPointF) -> Band | None:
        return next((band for band, rect in self._placed if rect.contains(point)), None)

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        base = colour("base").getRgbF()
        for (name, alpha), rects in sorted(self._fills.items(), key=lambda fill: fill[0][1]):
            # Mixed here, since opaque fills are quicker.
            mixed = zip(colour(name).getRgbF(), base, strict=True)  # type: ignore[call-overload]
            painter.setBrush(QColor.fromRgbF(*(b + (c - b) * alpha / 255 for c, b in mixed)))
            painter.drawRects(rects)
        painter.setPen(colour("text"))
        metrics, flags = painter.fontMetrics(), Qt.AlignmentFlag.AlignVCenter
        for band, rect in self._placed:
            if (room := int(rect.width()) - 6) > _NAMED_FROM:
                text = metrics.elidedText(band.text, Qt.TextElideMode.ElideRight, room)
                painter.drawText(
                    rect.adjusted(4, -1, 0, 1), flags | Qt.TextFlag.TextSingleLine, text
                )
