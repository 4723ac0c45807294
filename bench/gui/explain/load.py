"""The load diagnosis explained: the k-B plane over the verdict's timeline."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from bench.gui.explain.timeline import NAMES_WIDTH, LoadTimeline, VerdictPage
from bench.gui.look import CLASSES, colour, words
from bench.gui.panels import caption, curve, fixed_panel, label_in_scale
from bench.viewing.verdict_rows import LOAD, NothingToShow, require_load
from bench.viewing.view import RunView

if TYPE_CHECKING:  # The diagnosers bring numba, which is slow to import.
    from bench.viewing.load_case import LoadCase

_ROWS, _COLUMNS = 100, 280


class Plane:
    """B runs across, because the classes spread furthest along it."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self._labels = labels
        self._mapped: object = None  # what the regions were last drawn for
        self.panel = panel = fixed_panel()
        panel.getAxis("left").setWidth(NAMES_WIDTH)
        panel.setToolTip(
            "The load law is T = k·ω|ω| + B·ω, with T in N·m and ω in rad/s.\n"
            "Each region holds the laws for which the model, as calibrated, prefers that class."
        )
        self.image = pg.ImageItem(axisOrder="row-major")
        panel.addItem(self.image)
        self.names: dict[str, Any] = {}
        self.track, self.line = curve(panel, "measured"), curve(panel, "text")
        self.line.setPen(colour("text"), width=2)
        self.bars = curve(panel, "text")
        self.point = pg.ScatterPlotItem(size=11, brush=colour("text"), pen=colour("base"))
        panel.addItem(self.point)

    def draw(self, case: "LoadCase | None") -> None:
        for item in (self.track, self.line, self.bars, self.point):
            item.setData([], [])
        if case is None:
            caption(self.panel, "")
            return
        if self._mapped != (case.extent, case.reverse):
            self._draw_regions(case)
        key: list[str | tuple[str, str]] = []
        if case.point is not None:
            k, b = case.point
            self.point.setData([b], [k])
            key.append(f"● k = {k:.3g} N·m·s², B = {b:.3g} N·m·s")
            if case.errors is not None:
                dk, db = 2 * case.errors
                self.bars.setData([b - db, b + db, np.nan, b, b], [k, k, np.nan, k - dk, k + dk])
                key.append("┼ two standard deviations")
        if case.line is not None:
            self.line.setData(case.line[:, 1], case.line[:, 0])
            key.append("╲ every k and B that fit the torque at this speed")
        if np.isfinite(case.track).any():
            self.track.setData(case.track[:, 1], case.track[:, 0])
            key.append((f"∿ the last {case.track_seconds:g} s", "measured"))
        caption(self.panel, *key)

    def _draw_regions(self, case: "LoadCase") -> None:
        from diagnosis.load.regions import class_map, innermost

        self._mapped = case.extent, case.reverse
        (k_low, k_high), (b_low, b_high) = case.extent
        self.panel.setRange(xRange=case.extent.b, yRange=case.extent.k, padding=0)
        label_in_scale(self.panel, "left", "k", "N·m·s²", k_high / 2)
        label_in_scale(self.panel, "bottom", "B", "N·m·s", b_high / 2)
        while self.names:
            self.panel.removeItem(self.names.popitem()[1])
        if case.regions is None:
            return
        codes = class_map(case.regions, case.extent, _ROWS, _COLUMNS)
        inks = [CLASSES.get(label, "doubtful") for label in self._labels]
        shades = [colour(ink, 18 if ink == CLASSES["unknown"] else 60).getRgb() for ink in inks]
        picture = np.array(shades, np.uint8)[codes]
        # Borders, so that the regions can be told apart without their colours.
        picture[:-1][codes[:-1] != codes[1:], 3] = 150
        picture[:, :-1][codes[:, :-1] != codes[:, 1:], 3] = 150
        area = QRectF(b_low, k_low, b_high - b_low, k_high - k_low)
        self.image.setImage(picture, levels=(0, 255), rect=area)
        for code in np.unique(codes):
            row, column = innermost(codes == code)
            name = pg.TextItem(words(self._labels[code]), colour("text"), anchor=(0.5, 0.5))
            # Off the middle, where the point usually is.
            above = (codes[int(row) :, int(column)] == code).cumprod().sum()
            name.setPos(
                b_low + area.width() * column / _COLUMNS,
                k_low + area.height() * (row + 0.55 * above * (above > 8)) / _ROWS,
            )
            self.panel.addItem(name)
            self.names[self._labels[code]] = name


class LoadPage(VerdictPage):
    def build(self, view: RunView) -> Iterator[None]:
        require_load(view)
        self.load_first(lambda: import_module("bench.viewing.load_case"))
        self.plane = Plane(view.streams[LOAD].channels["verdict"].labels)
        yield
        self.timeline = LoadTimeline(self.session, view)
        self.canvas.addItem(self.plane.panel, 0, 0)
        self.canvas.addItem(self.timeline.panel, 1, 0)
        self.timeline.panel.setFixedHeight(175)
        yield

    def draw(self, view: RunView) -> None:
        from bench.viewing.load_case import load_case

        assert self.timeline
        self.timeline.draw()
        try:
            case = load_case(view, self.session.moment)
        except NothingToShow as why:  # The timeline stays, to choose another moment on.
            self.say(str(why))
            self.plane.draw(None)
        else:
            self.say(case.sentence, case.time)
            self.plane.draw(case)
