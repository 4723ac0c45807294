"""Verdict against truth over the whole run. A click or a drag chooses the moment."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QBrush

from bench.gui.explain.page import ExplainPage
from bench.gui.look import colour, words
from bench.gui.panels import DASHED, boxes, caption, curve, fixed_panel
from bench.gui.session import Session
from bench.viewing.outline import Outline
from bench.viewing.verdict_rows import LOAD, THRUST_LOSS, Band, band, is_anchored
from bench.viewing.view import RunView

_COLUMNS = 600
_DOUBT_KEY = ("▨ not confirmed", "text")
AXIS_WIDTH, NAMES_WIDTH = 56, 92


class Timeline:
    stream: str

    def __init__(self, session: Session, view: RunView, left: str = "") -> None:
        self._session, self._view = session, view
        self.panel = panel = fixed_panel(left, "Time (s)")
        panel.getAxis("left").setWidth(AXIS_WIDTH)
        panel.setToolTip("Click or drag to see why the verdict was what it was at that time")
        panel.vb.setCursor(Qt.CursorShape.PointingHandCursor)
        panel.vb.mouseClickEvent = panel.vb.mouseDragEvent = self._choose
        self.doubts = boxes(panel, "text", 255)
        self.doubts.setOpts(
            brush=QBrush(colour("text"), Qt.BrushStyle.BDiagPattern), pen=colour("muted")
        )
        self.cursor = pg.InfiniteLine(pen=pg.mkPen(colour("text"), width=2))
        panel.addItem(self.cursor, ignoreBounds=True)
        self.cursor.setZValue(1)

    def draw(self) -> None:
        raise NotImplementedError

    def place_cursor(self) -> None:
        self.cursor.setVisible(self._session.moment is not None)
        self.cursor.setValue(self._session.moment or 0.0)

    def _frame(self, low: float, high: float) -> None:
        """Set the ranges, and mark along the bottom when the verdict was not confirmed."""
        view, strip = self._view, 0.08 * (high - low)
        self.panel.setRange(
            xRange=(view.start, max(view.end, view.start + 1)),
            yRange=(low - strip, high),
            padding=0,
        )
        start, end, least, _ = self._band(self.stream, "confirmed")
        self.doubts.setOpts(x0=start[least == 0], x1=end[least == 0], y0=low - strip, y1=low)
        self.place_cursor()

    def _outline(self, stream: str, channel: str) -> Outline:
        return self._view.outline(stream, channel, self._view.start, self._view.end, _COLUMNS)

    def _band(self, stream: str, low: str, high: str = "") -> Band:
        return band(self._view, stream, low, high or low, _COLUMNS)

    def _choose(self, event: Any, axis: int | None = None) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            time = self.panel.vb.mapSceneToView(event.scenePos()).x()
            self._session.move_to(min(max(time, self._view.start), self._view.end))


class LoadTimeline(Timeline):
    stream = LOAD

    def __init__(self, session: Session, view: RunView) -> None:
        super().__init__(session, view)
        self.panel.getAxis("left").setWidth(NAMES_WIDTH)
        self.truth, self.verdict = boxes(self.panel, "wanted", 80), curve(self.panel, "diagnosed")
        self.names = list(view.streams[self.stream].channels["verdict"].labels)

    def draw(self) -> None:
        known = self._view.has("truth", "fault")
        if known:
            labels = self._view.streams["truth"].channels["fault"].labels
            self.names += [name for name in labels if name not in self.names]
            rows = np.array([self.names.index(name) for name in labels])
            start, end, low, high = self._band("truth", "fault")
            one = (low == high) & (low >= 0)
            row = rows[low[one].astype(int)]
            self.truth.setOpts(x0=start[one], x1=end[one], y0=row - 0.4, y1=row + 0.4)
        time, codes = self._outline(self.stream, "verdict")
        self.verdict.setData(time, np.where(codes >= 0, codes, np.nan))
        self.panel.getAxis("left").setTicks([list(enumerate(map(words, self.names)))])
        truth = "▇ truth" if known else "the truth is not known"
        caption(self.panel, ("— verdict", "diagnosed"), (truth, "wanted"), _DOUBT_KEY)
        self._frame(-0.6, len(self.names) - 0.4)


class ThrustLossTimeline(Timeline):
    stream = THRUST_LOSS

    def __init__(self, session: Session, view: RunView) -> None:
        super().__init__(session, view, "Loss (%)")
        panel = self.panel
        self.interval, self.estimate = boxes(panel, "measured", 55), curve(panel, "measured")
        self.verdict, self.truth = boxes(panel, "diagnosed", 150), curve(panel, "text", DASHED)
        self.verdict.setZValue(-1)

    def draw(self) -> None:
        start, end, low, high = self._band(self.stream, "percent")
        self.verdict.setOpts(x0=start, x1=end, y0=low - 2, y1=high + 2)
        key, heights = [("▇ verdict", "diagnosed")], [np.array([0.0, 40.0]), high]
        if is_anchored(self._view):  # The published method gives only a class.
            self.estimate.setData(*self._outline(self.stream, "estimate"))
            start, end, low, high = self._band(self.stream, "low", "high")
            self.interval.setOpts(x0=start, x1=end, y0=low, y1=high)
            key.append(("∿ estimate, in its 95 % interval", "measured"))
            heights.append(self.estimate.yData)
        if self._view.has("truth", "thrust_loss"):
            time, loss = self._outline("truth", "thrust_loss")
            self.truth.setData(time, 100 * loss)
            key.append(("- - truth", "text"))
            heights.append(self.truth.yData)
        caption(self.panel, *key, _DOUBT_KEY)
        values = np.concatenate(heights)
        values = values[np.isfinite(values)]
        self._frame(values.min() - 10, values.max() + 10)


class VerdictPage(ExplainPage):
    """A page with a timeline, whose cursor follows the pointer without waiting for the rest."""

    timeline: Timeline | None = None

    def rebuild(self) -> None:
        self.timeline = None
        super().rebuild()

    def follow_moment(self) -> None:
        if self.timeline and self.isVisible():
            self.timeline.place_cursor()
        super().follow_moment()

    def say(self, sentence: str, time: float | None = None) -> None:
        self.sentence.setText(sentence)
        self.when.setText("" if time is None else f"At {time:.1f} s")
