"""The recorded and the new verdicts over time, against the truth."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPen

from bench.gui.look import colour, words
from bench.gui.panels import plot_panel
from bench.gui.plots.key import Key
from bench.viewing.comparison import Comparison, Steps
from scenarios.steps import NORMAL

_LINES = (
    ("truth", "wanted", (6, 3)),
    ("recorded", "measured", (2, 2)),
    ("again", "diagnosed", None),
)
_TITLES = {"load": "Load", "thrust_loss": "Thrust loss"}
_APART = 0.03  # of a panel's height, so that lines that agree can all be seen


def draw_comparison(canvas: Any, comparison: Comparison | None) -> None:
    canvas.clear()
    canvas.setBackground(colour("base"))
    if comparison is None:
        return
    panels = []
    for row, (name, pair) in enumerate(comparison.verdicts.items()):
        is_last = row == len(comparison.verdicts) - 1
        named = comparison.kinds[name] == "load"
        panel = plot_panel("" if named else "%", "time [s]" if is_last else "")
        panel.getAxis("bottom").setStyle(showValues=is_last)
        panel.getAxis("left").setWidth(15 * canvas.fontMetrics().averageCharWidth())
        panel.setMouseEnabled(y=False)
        entries = _draw_lines(panel, [comparison.truths[name], *pair], named)
        canvas.addItem(panel, row, 0)
        canvas.addItem(Key(_TITLES.get(name, name), entries), row, 1)
        panels.append(panel)
    times = [
        time
        for name, pair in comparison.verdicts.items()
        for steps in (comparison.truths[name], *pair)
        for time in steps.times
    ]
    for panel in panels[1:]:
        panel.setXLink(panels[0])
    for panel in panels if times else ():
        panel.setLimits(xMin=min(times), xMax=max(times))
        panel.setXRange(min(times), max(times), padding=0)


def _draw_lines(panel: Any, lines: list[Steps], named: bool) -> list[tuple[str, QPen | None]]:
    values = [value for steps in lines for value in steps.values]
    if named:
        names = list(dict.fromkeys([NORMAL, *values]))
        panel.getAxis("left").setTicks([[(i, words(str(name))) for i, name in enumerate(names)]])
        heights = [np.array([names.index(value) for value in steps.values]) for steps in lines]
        top = max(len(names) - 1.0, 1.0)
    else:
        heights = [np.array(steps.values, float) for steps in lines]
        top = float(np.nanmax([10.0, *values]))
    panel.setYRange(0, top, padding=0.15)
    entries: list[tuple[str, QPen | None]] = []
    for lift, steps, height, (title, name, dashes) in zip(
        (0, 1, -1), lines, heights, _LINES, strict=True
    ):
        pen = pg.mkPen(colour(name), width=1, dash=dashes)
        entries.append((title if len(height) else f"{title}: none", pen))
        if len(height):
            time, lifted = np.repeat(steps.times, 2)[1:-1], height + lift * _APART * top
            panel.plot(time, np.repeat(lifted, 2), pen=pen, connect="finite", name=title)
    return entries
