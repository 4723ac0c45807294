"""One channel of several runs, aligned on the onset of a fault."""

from typing import Any, NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QListWidget, QListWidgetItem

from bench.gui.jobs import Job
from bench.gui.look import SERIES, colour, words
from bench.gui.panels import plot_panel
from bench.gui.plots.channels import Group, groups_of
from bench.gui.review.pane import SWATCH, Pane, beside, canvas, swatch
from bench.gui.review.table import run_name
from bench.gui.session import Session
from bench.gui.widgets import plain_label, plain_tip
from bench.recording.catalogue import Entry
from bench.viewing.alignment import ONSETS, onset
from bench.viewing.stored import StoredView
from scenarios.errors import InputError

_DASHES = (None, (6, 3), (2, 2), (8, 2, 2, 2), (12, 4), (2, 5), (8, 2, 2, 2, 2, 2), (4, 6))
_START = "start"
_COLUMNS = 1000


class _Line(NamedTuple):
    view: StoredView
    zero: float
    item: Any


class OverlayPane(Pane):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._runs: list[tuple[Entry, StoredView]] = []
        self._channels: dict[str, tuple[str, str, Group]] = {}
        self._wanted = "drive: speed"
        self.lines: list[_Line] = []
        self.channel, self.align = QComboBox(maxVisibleItems=20), QComboBox()
        self.channel.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.align.addItems([*ONSETS, _START])
        self.key, self.hint, self._canvas = QListWidget(), plain_label(wrap=True), canvas()
        self.key.setIconSize(SWATCH)
        self.key.setMinimumHeight(30)
        self.key.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.key.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.key.setSizePolicy(self._canvas.sizePolicy())
        form = QFormLayout()
        form.addRow("Channel", self.channel)
        form.addRow("Align on", self.align)
        form.addRow(self.hint)
        form.addRow(self.key)
        self.setLayout(beside(form, self._canvas))
        self.channel.currentTextChanged.connect(self._choose_channel)
        self.align.currentTextChanged.connect(self._draw)
        session.restyled.connect(self._draw)

    def _load(self) -> None:
        entries = [entry for entry in self.entries if not entry.error][: len(SERIES)]
        hint = "Select several runs, with Ctrl or Shift." if len(entries) < 2 else ""
        if len(self.entries) > len(entries):
            hint = f"Drawn: {len(entries)} of the {len(self.entries)} selected runs."
        self.hint.setText(hint)
        self.hint.setVisible(bool(hint))

        def read(job: Job) -> list[tuple[Entry, StoredView]]:
            runs: list[tuple[Entry, StoredView]] = []
            for entry in entries:
                job.progress(share=len(runs) / len(entries))
                runs.append((entry, StoredView(entry.file)))
            return runs

        self._take([])
        if entries:
            self._read("Reading the runs", read, self._take)

    def _take(self, runs: list[tuple[Entry, StoredView]]) -> None:
        self.lines = []
        for _, view in self._runs:
            view.close()
        self._runs = runs
        self._channels = {
            words(f"{curve.stream}: {curve.channel}"): (curve.stream, curve.channel, group)
            for _, view in runs
            for group in groups_of(view).values()
            for curve in group.curves
        }
        self.channel.blockSignals(True)
        self.channel.clear()
        self.channel.addItems(sorted(self._channels, key=str.casefold))
        self.channel.setCurrentText(self._wanted)
        self.channel.blockSignals(False)
        self._prepare()

    def _choose_channel(self, title: str) -> None:
        self._wanted = title
        self._prepare()

    def _prepare(self) -> None:
        """The first outline of a channel reads all of it, which must not hold up the window."""
        if not self._channels:
            self._draw()
            return
        stream, channel, _ = self._channels[self.channel.currentText()]
        views = [view for _, view in self._runs if view.has(stream, channel)]

        def read(job: Job) -> None:
            for done, view in enumerate(views):
                job.progress(share=done / len(views))
                view.outline(stream, channel, view.start, view.end + 1, 1)

        self._read("Reading the runs", read, lambda _: self._draw())

    def _draw(self) -> None:
        self.lines = []
        self.key.clear()
        self._canvas.clear()
        self._canvas.setBackground(colour("base"))
        if not self._channels:
            return
        stream, channel, group = self._drawn = self._channels[self.channel.currentText()]
        kind, unit = self.align.currentText(), f" [{group.unit}]" if group.unit else ""
        self.panel = panel = plot_panel(words(channel) + unit, f"time from the {kind} [s]")
        self._canvas.addItem(panel)
        panel.showGrid(y=True, alpha=0.15)
        panel.addItem(pg.InfiniteLine(0, pen=pg.mkPen(colour("muted"))), ignoreBounds=True)
        self._codes: list[str] = []  # Each run has its own codes for its labels.
        for (entry, view), name, dashes in zip(self._runs, SERIES, _DASHES, strict=False):
            pen = pg.mkPen(colour(name), width=1, dash=dashes)
            zero = view.start if kind == _START else onset(view, kind)
            remarks = [f"{'simulated, ' * entry.simulated}{entry.started:%m-%d %H:%M:%S}"]
            if not view.has(stream, channel):
                remarks.append("lacks this channel")
            elif zero is None:
                remarks.append("no such fault; from start")
            if view.has(stream, channel):
                item = panel.plot(pen=pen, connect="finite")
                self.lines.append(_Line(view, view.start if zero is None else zero, item))
                self._codes += view.streams[stream].channels[channel].labels
            text = "\n".join([run_name(entry), *remarks])
            self.key.addItem(row := QListWidgetItem(swatch(pen), text))
            row.setToolTip(plain_tip(f"{entry.file.name}\n{text}"))
        self._codes = list(dict.fromkeys(self._codes))
        if self._codes:
            panel.getAxis("left").setTicks([list(enumerate(map(words, self._codes)))])
        first = min(line.view.start - line.zero for line in self.lines)
        last = max(line.view.end - line.zero for line in self.lines)
        panel.setMouseEnabled(y=False)
        panel.setLimits(xMin=first, xMax=max(last, first + 1e-3), minXRange=1e-3)
        panel.setXRange(first, last, padding=0)
        self._fill()
        panel.sigXRangeChanged.connect(self._fill)

    def _fill(self) -> None:
        if not self.lines:
            return
        stream, channel, group = self._drawn
        start, end = self.panel.viewRange()[0]
        for view, zero, item in self.lines:
            try:
                time, values = view.outline(stream, channel, start + zero, end + zero, _COLUMNS)
            except InputError as error:
                self.session.notices.tell(str(error))
                continue
            if labels := view.streams[stream].channels[channel].labels:
                places = dict(enumerate(map(self._codes.index, labels)))
                item.setData(time - zero, [places.get(code, float("nan")) for code in values])
            else:
                item.setData(time - zero, values / group.size)
