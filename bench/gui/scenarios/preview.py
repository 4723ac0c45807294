"""What a scenario would do: its timeline, and its demands against the bench's limits."""

import math
from html import escape

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QWidget

from bench.gui.look import colour, tint, words
from bench.gui.panels import plot_panel
from bench.gui.widgets import column, plain_label, yielding
from bench.planning.preview import Peak, Preview, span
from bench.planning.timeline import Lane
from scenarios.units import show, shown_unit

_INKS = {"fault": "diagnosed", "thrust loss": "other", "surge": "teal", "supply": "good"}
_AXIS_WIDTH = 92
_PEAKS = 4


class PreviewPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot = pg.GraphicsLayoutWidget()
        self.plot.setAccessibleName("Timeline")
        self.plot.setMinimumSize(240, 140)
        self.plot.ci.setContentsMargins(2, 2, 10, 2)
        self.plot.ci.setSpacing(0)
        self.facts = yielding(plain_label(wrap=True), "Duration")
        self.notes = QPlainTextEdit(readOnly=True)
        self.notes.setAccessibleName("Notes")
        self.notes.setFixedHeight(3 * self.fontMetrics().height() + 12)
        self.peaks = [yielding(plain_label(wrap=True), "Peak demand") for _ in range(_PEAKS)]
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        for number, label in enumerate(self.peaks):
            label.setToolTip("The scenario's highest demand, without overshoot, and the limit")
            grid.addWidget(label, *divmod(number, 2))
        self.setLayout(column((self.plot, 1), self.facts, grid, self.notes, margins=(4, 0, 0, 0)))

    def display(self, preview: Preview) -> None:
        self._draw(preview)
        facts = [f"Takes {span(preview.duration)}"] if preview.lanes or preview.summary else []
        if preview.summary:
            facts.append(f"on {preview.bench}, and records about {preview.file_size / 1e6:.1f} MB")
        self.facts.setText(" ".join(facts))
        for number, label in enumerate(self.peaks):
            label.setText(_against(preview.peaks[number]) if preview.peaks else "")
            tint(label, "text")
        self.notes.setPlainText("\n".join(preview.notes))
        self.notes.setVisible(bool(preview.notes))

    def _draw(self, preview: Preview) -> None:
        self.plot.clear()
        self.plot.setBackground(colour("base"))
        if not preview.lanes:
            text = "The timeline shows once the text can be read." if preview.problem else ""
            self.plot.addLabel(text, color=colour("muted").name())
        for row, lane in enumerate(preview.lanes):
            last = lane is preview.lanes[-1]
            panel = _panel(lane, "time (s)" if last else "")
            panel.setXRange(0, preview.duration or 1, padding=0.01)
            panel.getAxis("bottom").setStyle(showValues=last)
            self.plot.addItem(panel, row, 0)


def _panel(lane: Lane, bottom: str) -> pg.PlotItem:
    unit, size = shown_unit(lane.unit)
    wanted = " set point" * (lane.name in ("speed", "surge"))
    title = lane.name if lane.labels else f"{lane.name}{wanted} ({unit})"
    values = lane.values if lane.labels else lane.values / size
    panel = plot_panel(bottom=bottom)
    panel.setMouseEnabled(False, False)
    panel.showGrid(x=True, y=True, alpha=0.12)
    panel.getAxis("left").setWidth(_AXIS_WIDTH)
    ink = _INKS.get(lane.name, "measured")
    panel.plot(lane.time, values, pen=pg.mkPen(colour(ink), width=2), connect="finite")
    low, high = min(np.nanmin(values), 0), max(np.nanmax(values), 0)
    high = high if high > low else 1
    panel.setYRange(low, high + 0.45 * (high - low), padding=0.1)  # with room for the title
    ticks: list[tuple[float, str]]
    if lane.labels:
        ticks = [(code, words(label)[:13]) for code, label in enumerate(lane.labels)]
    else:
        ticks = [(value, f"{value:.4g}") for value in (low, high)]
    panel.getAxis("left").setTicks([ticks])
    name = pg.LabelItem(escape(title), color=colour("text").name(), parent=panel.getViewBox())
    name.anchor((0, 0), (0, 0), (4, -3))
    return panel


def _against(peak: Peak) -> str:
    limit = f" of {show(peak.limit, peak.unit)}" if math.isfinite(peak.limit) else ""
    return f"Peak {peak.name} {show(peak.value, peak.unit)}{limit}"
