"""Plot panels and their small parts, in the theme's colours."""

from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt

from bench.gui.look import colour

DASHED = Qt.PenStyle.DashLine


def plot_panel(left: str = "", bottom: str = "", title: str = "") -> Any:
    """A pyqtgraph `PlotItem` in the theme's colours."""
    panel, ink = pg.PlotItem(), colour("text")
    panel.setMenuEnabled(False)
    panel.hideButtons()
    for side, text in (("left", left), ("bottom", bottom)):
        axis = panel.getAxis(side)
        axis.setTextPen(ink)
        axis.setPen(colour("muted"))
        axis.enableAutoSIPrefix(False)
        if text:
            panel.setLabel(side, escape(text), color=ink.name())
    if title:
        panel.setTitle(escape(title), color=ink.name(), size="10pt")
    return panel


def fixed_panel(left: str = "", bottom: str = "") -> Any:
    """One whose ranges the page sets."""
    panel = plot_panel(left, bottom)
    panel.setMouseEnabled(False, False)
    panel.disableAutoRange()
    return panel


def caption(panel: Any, *parts: str | tuple[str, str]) -> None:
    """A title that is also the key. A part is a text, or a text and its colour."""
    pairs = ((part, "text") if isinstance(part, str) else part for part in parts)
    spans = (f"<span style='color: {colour(c).name()}'>{escape(text)}</span>" for text, c in pairs)
    panel.setTitle("&nbsp;&nbsp; ".join(spans), size="9pt", justify="left")
    # Left alone, a long title would push the other panels out of the page.
    panel.titleLabel.updateMin = lambda: None
    panel.titleLabel._sizeHint = {}
    panel.titleLabel.setMinimumWidth(0)
    panel.titleLabel.setMaximumHeight(20)
    panel.layout.setRowFixedHeight(0, 20)


def label_in_scale(panel: Any, side: str, name: str, unit: str, largest: float) -> None:
    """Ticks as plain numbers, with the power of ten in the label."""
    power = 3 * (int(f"{largest:e}".split("e")[1]) // 3)
    factor = f"10<sup>{power}</sup> " if power else ""
    panel.getAxis(side).setScale(10.0**-power)
    panel.setLabel(side, f"{escape(name)} ({factor}{escape(unit)})", color=colour("text").name())


def curve(panel: Any, name: str, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> Any:
    panel.addItem(item := pg.PlotCurveItem(pen=pg.mkPen(colour(name), style=style)))
    item.opts["connect"] = "finite"
    return item


def boxes(panel: Any, name: str, alpha: int) -> Any:
    item = pg.BarGraphItem(
        x0=[], x1=[], y0=[], y1=[], pen=pg.mkPen(None), brush=colour(name, alpha)
    )
    panel.addItem(item, ignoreBounds=True)
    return item
