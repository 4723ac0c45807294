"""The panels, under the lanes of steps and verdicts, with one time axis and two cursors."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Signal

from bench.gui.look import colour
from bench.gui.plots.bands import Bands, Lanes
from bench.gui.plots.channels import Group
from bench.gui.plots.panel import LaneRow, Panel, Row, TimeRow
from bench.gui.widgets import plain_tip
from bench.viewing.view import RunView


class Stack(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    zoomed = Signal(float, float)  # by the user, to that start and end
    dragged = Signal()  # a cursor
    dropped = Signal()
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Plots")
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.scene().setItemIndexMethod(self.scene().ItemIndexMethod.NoIndex)  # All of it moves.
        self.ci.layout.setContentsMargins(2, 6, 0, 2)
        self.ci.layout.setVerticalSpacing(5)
        self.panels: list[Panel] = []
        self.cursors: list[float] = []
        self._rows: list[Row] = []
        # Rows are used again from run to run: they are slow to make, and leak when dropped.
        self._made: dict[object, Any] = {}
        self._bands = Bands()
        self.scene().addItem(self._bands)
        self.scene().sigMouseMoved.connect(self._point)

    def look_at(self, view: RunView) -> None:
        """One with the channels that the panels were arranged for."""
        self._view, self._lanes = view, Lanes(view)
        self._placing: object = None

    def arrange(self, view: RunView, groups: Sequence[Group]) -> None:
        self.look_at(view)
        self.setBackground(colour("base"))
        self.ci.clear()
        self.panels = [self._row(Panel, group) for group in groups]
        lanes = self._row(LaneRow, tuple(self._lanes.titles))
        self._rows = [lanes, *self.panels, self._row(TimeRow)]
        letters = max((len(label) for group in groups for label in group.labels), default=0)
        for place, row in enumerate(self._rows):
            row.reset((max(letters, 6) + 2) * self.fontMetrics().averageCharWidth())
            self.addItem(row.plot, place, 0)
        self.resizeEvent(None)  # The layout has shrunk to its first row, whose height is fixed.
        self.set_cursors(self.cursors)

    def draw(self, start: float, end: float) -> None:
        columns = max(self.width() - 150, 200)
        for layout in (self.ci.layout, *(row.plot.layout for row in self._rows)):
            layout.activate()
        names = self._rows[0].area
        shades = QRectF(self._rows[1].area.topLeft(), self._rows[-1].area.bottomRight())
        # A long run has hundreds of bands, but they move by a pixel only now and then.
        pixel = 2.0 ** math.floor(math.log2((end - start) / columns))
        placing = [time // pixel for time in (start, end, self._view.end)], pixel, names, shades
        if placing != self._placing:
            self._placing = placing
            self._bands.place(self._lanes.between(start, end, columns), start, end, names, shades)
        for row in self._rows:
            row.plot.vb.setXRange(start, end, padding=0)
        for panel in self.panels:
            panel.draw(self._view, start, end, columns)

    def set_cursors(self, times: Sequence[float]) -> None:
        self.cursors = list(times)
        for panel in self.panels:
            panel.show_cursors(times, named=panel is self.panels[0])

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if event is not None:
            self.resized.emit()

    def _row(self, kind: Callable[..., Row], *arguments: object) -> Any:
        key = kind, arguments, colour("base").name(), colour("text").name()
        if key not in self._made:
            row = self._made[key] = kind(*arguments)
            row.plot.vb.sigRangeChangedManually.connect(partial(self._zoomed, row))
            for index, line in enumerate(row.lines):
                line.sigDragged.connect(partial(self._dragged, index))
                line.sigPositionChangeFinished.connect(lambda _: self.dropped.emit())
        return self._made[key]

    def _dragged(self, index: int, line: Any) -> None:
        self.cursors[index] = float(line.value())
        self.set_cursors(self.cursors)
        self.dragged.emit()

    def _zoomed(self, row: Row, _: object) -> None:
        self.zoomed.emit(*row.plot.vb.viewRange()[0])

    def _point(self, position: QPointF) -> None:
        band = self._bands.band_at(position)
        tip = f"{band.text}\n{band.start:.2f} to {band.end:.2f} s" if band else ""
        self.setToolTip(tip and plain_tip(tip))
