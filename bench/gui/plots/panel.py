"""The rows of the stack: the lanes, each panel of a few curves in one unit, and the time axis."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPen

from bench.gui.look import colour, words
from bench.gui.panels import plot_panel
from bench.gui.plots.channels import Curve, Group
from bench.gui.plots.key import Key
from bench.viewing.view import RunView

_SHORTEST = 1e-3  # s
_TICK_HEIGHT = 14  # pixels


class Line(pg.PlotCurveItem):  # type: ignore[misc]
    """A curve that claims its whole panel. Finding its true bounds took a quarter of a frame."""

    def boundingRect(self) -> QRectF:
        box = self.getViewBox()
        rect: QRectF = box.viewRect() if isinstance(box, pg.ViewBox) else QRectF()
        return rect


class Row:
    def __init__(self, key: Key, key_row: int = 2) -> None:
        self.plot = plot = plot_panel()
        plot.setMouseEnabled(y=False)
        plot.disableAutoRange()
        plot.setLimits(minXRange=_SHORTEST)
        plot.hideAxis("bottom")
        for side in ("top", "right", "bottom"):  # Even a hidden axis works at every move.
            plot.getAxis(side).unlinkFromView()
        plot.getAxis("left").setTicks([[]])
        plot.getAxis("left").setPen(colour("base"))
        plot.layout.setContentsMargins(0, 0, 0, 0)
        plot.layout.addItem(key, key_row, 3)
        self.lines: list[Any] = []  # the cursors

    def reset(self, margin: int) -> None:
        self.plot.getAxis("left").setWidth(margin)

    @property
    def area(self) -> QRectF:
        """Where the curves go, in the scene."""
        area: QRectF = self.plot.vb.mapRectToScene(self.plot.vb.rect())
        return area


class LaneRow(Row):
    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__(key := Key("", [(title, None) for title in titles]))
        self.plot.setFixedHeight(key.line_height * len(titles))


class TimeRow(Row):
    """A row of its own, so that every panel is equally high."""

    def __init__(self) -> None:
        super().__init__(key := Key("", [("Time, s", None)]), key_row=3)
        self.plot.showAxis("bottom")
        self.plot.getAxis("bottom").linkToView(self.plot.vb)
        self.plot.getAxis("bottom").setStyle(maxTickLevel=1, maxTextLevel=1)
        self.plot.vb.setFixedHeight(1)
        self.plot.setFixedHeight(key.line_height + 8)


class Panel(Row):
    def __init__(self, group: Group) -> None:
        pens = {curve: _pen(curve) for curve in group.curves}
        super().__init__(Key(group.heading, [(curve.name, pen) for curve, pen in pens.items()]))
        self.group = group
        self.plot.getAxis("left").setPen(colour("muted"))
        self.items = {curve: Line(pen=pen) for curve, pen in pens.items()}
        self.lines = [_cursor(letter) for letter in "AB"]
        for item in (*self.items.values(), *self.lines):
            self.plot.vb.addItem(item, ignoreBounds=True)
        self._range = math.nan, math.nan
        self.plot.vb.sigResized.connect(self._set_ticks)

    def reset(self, margin: int) -> None:
        super().reset(margin)
        self._range = math.nan, math.nan
        if self.group.labels:
            self._set_range(-0.5, len(self.group.labels) - 0.5)

    def show_cursors(self, times: Sequence[float], named: bool) -> None:
        for line in self.lines:
            line.setVisible(bool(times))
            line.label.setVisible(named)
        for line, time in zip(self.lines, times, strict=False):
            line.setValue(time)

    def draw(self, view: RunView, start: float, end: float, columns: int) -> None:
        low, high = math.inf, -math.inf
        for curve, item in self.items.items():
            time, values = view.outline(curve.stream, curve.channel, start, end, columns)
            values = values / self.group.size
            known = np.isfinite(values)
            whole = bool(known.all())
            # A copy of the times, because a live view's own are overwritten.
            item.setData(
                time.copy(), values, connect="all" if whole else "finite", skipFiniteCheck=whole
            )
            if len(values := values if whole else values[known]):
                low, high = min(low, float(values.min())), max(high, float(values.max()))
        if low <= high and not self.group.labels:
            self._fit(low, high)

    def _fit(self, low: float, high: float) -> None:
        """Only when the curves leave the range or shrink in it, so that the axis stays calm."""
        span = max(high - low, 0.02 * max(abs(low), abs(high))) or 1.0
        bottom, top = self._range
        if not (bottom <= low and high <= top and top - bottom < 2.2 * span):
            middle = (low + high) / 2
            self._set_range(middle - 0.62 * span, middle + 0.62 * span)

    def _set_range(self, bottom: float, top: float) -> None:
        self._range = bottom, top
        self.plot.vb.setYRange(bottom, top, padding=0)
        self._set_ticks()

    def _set_ticks(self) -> None:
        """pyqtgraph would leave a low panel with a single number, or none."""
        bottom, top = self._range
        ticks: list[tuple[float, str]] = list(enumerate(map(words, self.group.labels)))
        if not ticks and bottom < top:
            least = (top - bottom) / max(self.plot.vb.height() / 24, 4.2)
            decade = 10 ** math.floor(math.log10(least))
            step = next(n * decade for n in (1, 2, 2.5, 5, 10) if n * decade >= least)
            numbers = range(math.ceil(bottom / step), math.floor(top / step) + 1)
            ticks = [(n * step, f"{n * step:.6g}") for n in numbers]
            if self.plot.vb.height() * step / (top - bottom) < _TICK_HEIGHT:
                del ticks[1:-1]
        self.plot.getAxis("left").setTicks([ticks])


def _pen(curve: Curve) -> QPen:
    """Wider pens cost ten times as much to draw."""
    style = Qt.PenStyle.DashLine if curve.colour == "wanted" else Qt.PenStyle.SolidLine
    pen: QPen = pg.mkPen(colour(curve.colour), width=1, style=style)
    return pen


def _cursor(letter: str) -> Any:
    ink = colour("text")
    line = pg.InfiniteLine(
        pen=pg.mkPen(ink, width=1),
        hoverPen=pg.mkPen(ink, width=3),
        movable=True,
        label=letter,
        labelOpts={"position": 0.85, "color": ink},
    )
    line.setCursor(Qt.CursorShape.SizeHorCursor)
    return line
