"""The scope's captures: each channel's trace beside its spectrum."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QComboBox, QFormLayout, QListWidget, QPushButton

from bench.gui.explain.page import ExplainPage
from bench.gui.jobs import Job
from bench.gui.look import SERIES, words
from bench.gui.panels import caption, curve, fixed_panel
from bench.gui.session import Session
from bench.gui.widgets import column
from bench.viewing.capture import Capture, capture_at, capture_reader, describe
from bench.viewing.outline import Array, around, outline
from bench.viewing.spectrum import WINDOWS
from bench.viewing.verdict_rows import NothingToShow
from bench.viewing.view import RunView

_COLUMNS = 700


class Lane:
    """A curve of any length. Only its outline is drawn, again at each zoom."""

    def __init__(self, left: str, bottom: str, ink: str, x: Array, y: Array) -> None:
        self._x, self._y = x, y
        self.panel = panel = fixed_panel(left, bottom)
        panel.getAxis("left").setWidth(56)
        panel.setToolTip("The wheel zooms, and a drag moves along the axis")
        panel.setMouseEnabled(True, False)
        panel.setLimits(xMin=x[0], xMax=x[-1], minXRange=2 * (x[-1] - x[-2]))
        self.curve = curve(panel, ink)
        self._drawn: object = None
        self.fit()
        panel.sigXRangeChanged.connect(self._draw)
        self._draw()
        if len(shown := self.curve.yData[np.isfinite(self.curve.yData)]):
            panel.setYRange(float(shown.min()), float(shown.max()), padding=0.06)

    def fit(self) -> None:
        self.panel.setXRange(self._x[0], self._x[-1], padding=0)

    def _draw(self, *_: Any) -> None:
        start, end = self.panel.viewRange()[0]
        if self._drawn != (rows := around(self._x, start, end)):
            self._drawn, y = rows, self._y[rows]
            self.curve.setData(*outline(self._x[rows], y, y, (end - start) / _COLUMNS))


class ScopePage(ExplainPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.list, self.taper, self.scale = QListWidget(), QComboBox(), QComboBox()
        self.list.setFixedWidth(180)
        self.list.setAccessibleName("Captures")
        self.taper.addItems(list(WINDOWS))
        self.taper.setToolTip("Hann suits most traces. Flat top reads amplitudes best")
        self.scale.addItems(["dB", "Linear"])
        self.scale.setToolTip("0 dB is an amplitude of 1 in the channel's unit")
        self.whole = QPushButton("Zoom out")
        self.bar.insertWidget(1, self.whole)
        form = QFormLayout()
        form.addRow("Window", self.taper)
        form.addRow("Scale", self.scale)
        self.middle.insertLayout(0, column((self.list, 1), form))

        self.capture: Capture | None = None
        self.traces: dict[str, Lane] = {}
        self.spectra: dict[str, Lane] = {}
        self._names: list[str] = []
        self._picked: str | None = None
        self._asked: object = None  # what `capture` is, or is being worked out
        self._job: Job | None = None
        self.list.currentRowChanged.connect(self._pick)
        self.taper.currentIndexChanged.connect(self.redraw)
        self.scale.currentIndexChanged.connect(self.rebuild)
        self.whole.clicked.connect(self._zoom_out)

    def start_over(self) -> None:
        if self._job:
            self._job.cancel()  # Its recording is about to be closed.
        self.capture = self._picked = self._asked = None
        self._names = []
        super().start_over()

    def follow_moment(self) -> None:
        self._picked = None
        super().follow_moment()

    def build(self, view: RunView) -> Iterator[None]:
        self.traces, self.spectra = {}, {}
        self.sentence.setText(self.capture.summary if self.capture else "Reading the capture…")
        if self.capture:
            for row, name in enumerate(self.capture.spectra):
                self._add_channel(self.capture, row, name)
                yield

    def draw(self, view: RunView) -> None:
        if not view.captures:
            raise NothingToShow(
                "This run has no scope capture. With a scope on the bench, add a capture step to "
                "the scenario, or take one in manual control."
            )
        if self._picked not in view.captures:
            self._picked = None
        name = self._picked or capture_at(view, self.session.moment)
        self.latest.setEnabled(name != view.captures[-1] or self.session.moment is not None)
        self.list.blockSignals(True)
        if self._names != view.captures:
            self._names = view.captures
            self.list.clear()
            self.list.addItems([describe(view, each) for each in self._names])
        self.list.setCurrentRow(self._names.index(name))
        self.list.blockSignals(False)
        # A live capture arrives in pieces, so its last time tells whether it has grown.
        wanted = name, view.at(name).get("time"), self.taper.currentText()
        if wanted != self._asked or (self._job and self._job.cancelled):
            if self._job:
                self._job.cancel()
            self._asked = wanted
            read = capture_reader(view, name, self.taper.currentText())
            self._job = self.session.start_job(
                "Working out the spectrum", lambda job: read(job.progress), self._take
            )

    def _take(self, capture: Capture) -> None:
        self.capture = capture
        self.rebuild()

    def _pick(self, row: int) -> None:
        is_newest = row == len(self._names) - 1 and self.session.moment is None
        self._picked = None if is_newest else self._names[row]
        self.redraw()

    def _zoom_out(self) -> None:
        for lane in (*self.traces.values(), *self.spectra.values()):
            lane.fit()

    def _add_channel(self, capture: Capture, row: int, name: str) -> None:
        found, unit, ink = capture.spectra[name], capture.units[name], SERIES[row % len(SERIES)]
        last, in_db = row == len(capture.spectra) - 1, self.scale.currentText() == "dB"
        trace = Lane(
            unit, "Time from the trigger (ms)" * last, ink, capture.time_ms, capture.traces[name]
        )
        spectrum = Lane(
            f"dB re 1 {unit}" if in_db else f"{unit} peak",
            "Frequency (Hz)" * last,
            ink,
            capture.log_frequency,
            found.decibels if in_db else found.amplitude,
        )
        spectrum.panel.getAxis("bottom").setLogMode(True)
        caption(
            trace.panel,
            (words(name), ink),
            f"rms {found.rms:.4g} {unit}",
            f"mean {found.mean:.3g} {unit}",
        )
        peak = f"peak at {found.peak_frequency:.5g} Hz: {found.amplitude.max():.3g} {unit}"
        caption(spectrum.panel, "no peak" if math.isnan(found.peak_frequency) else peak)
        for side, (lane, lanes) in enumerate(((trace, self.traces), (spectrum, self.spectra))):
            self.canvas.addItem(lane.panel, row, side)
            lanes[name] = lane
            lane.panel.sigXRangeChanged.connect(partial(_align, lanes))


def _align(lanes: dict[str, Lane], _: object, span: list[float]) -> None:
    for lane in lanes.values():
        if not np.allclose(lane.panel.viewRange()[0], span, rtol=1e-12, atol=0):
            lane.panel.setXRange(*span, padding=0)
