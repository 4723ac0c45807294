"""The time-frequency map, the two curves that bound its box, and the SVDD's distances."""

from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from bench.gui.explain.timeline import AXIS_WIDTH
from bench.gui.look import colour
from bench.gui.panels import DASHED, boxes, caption, curve, fixed_panel, label_in_scale

if TYPE_CHECKING:
    from diagnosis.thrust_loss.explanation import EnergyMap, Spheres


class EnergyPanels:
    """The entropy shares the map's time axis, and the energy difference its frequency axis."""

    def __init__(self, is_anchored: bool) -> None:
        self._is_anchored = is_anchored
        self.map = fixed_panel("Frequency (Hz)")
        self.below = fixed_panel("nats", "Time (s)")
        self.beside = fixed_panel()
        for panel in (self.map, self.below):
            panel.getAxis("left").setWidth(AXIS_WIDTH)
        for panel in (self.map, self.beside):
            panel.getAxis("bottom").setHeight(38)
        self.map.setLabel("bottom", "Time (s)", color=colour("text").name())
        self.beside.getAxis("left").setStyle(showValues=False)
        self.map.setToolTip(
            "The smoothed pseudo Wigner-Ville distribution: the stronger the shade, the more "
            "energy.\nThe TFE is the sum within the box."
        )
        use = "The default method's box is fixed on the onset, so this is only for reference."
        self.below.setToolTip(
            "The entropy of the spectrum at each instant, in nats.\n"
            + (use if is_anchored else "The box spans the dip around its lowest point.")
        )
        self.beside.setToolTip(
            "The energy within the box's time less that outside, summed up to each frequency.\n"
            + (use if is_anchored else "The box ends at its highest peak.")
        )
        self.image = pg.ImageItem(axisOrder="col-major")
        self.image.setColorMap(pg.ColorMap([0, 1], [colour("base"), colour("measured")]))
        self.map.addItem(self.image)
        self.box = curve(self.map, "text")
        self.box.setPen(colour("text"), width=2)
        self.entropy = curve(self.below, "measured")
        self.difference = curve(self.beside, "measured")
        self._times = curve(self.below, "text", DASHED)
        self._bins = curve(self.beside, "text", DASHED)

    def draw(self, found: "EnergyMap | None", is_used: bool, unit: str) -> None:
        unused = [("(not used)", "muted")] * (self._is_anchored or not is_used)
        caption(self.below, "Entropy", *unused)
        caption(self.beside, "Energy difference", *unused)
        self.image.setVisible(found is not None)
        for item in (self.box, self._times, self._bins, self.entropy, self.difference):
            item.setData([], [])
        if found is None:
            caption(self.map, "Time-frequency map", ("(too few samples)", "muted"))
            return
        time, frequency, half = found.time, found.frequency, found.frequency[1] / 2
        area = QRectF(time[0], -half, time[-1] - time[0], frequency[-1] + 2 * half)
        self.image.setImage(found.power, levels=(0, found.power.max() or 1.0), rect=area)
        self.map.setRange(area, padding=0)
        self.entropy.setData(time, found.entropy)
        self.below.setXRange(time[0], time[-1], padding=0)
        self.below.setYRange(found.entropy.min(), found.entropy.max(), padding=0.1)
        self.difference.setData(found.difference, frequency)
        self.beside.setXRange(found.difference.min(), found.difference.max(), padding=0.1)
        self.beside.setYRange(area.top(), area.bottom(), padding=0)
        label_in_scale(self.beside, "bottom", "Sum", unit, abs(found.difference).max())
        if not is_used:
            caption(self.map, "Time-frequency map", ("(not used at this moment)", "muted"))
            return
        t0, t1 = time[list(found.times)]
        f0, f1 = frequency[list(found.bins)] + np.array([-half, half])
        self.box.setData([t0, t1, t1, t0, t0], [f0, f0, f1, f1, f0])
        low, high = self.below.viewRange()[1]
        self._times.setData([t0, t0, np.nan, t1, t1], [low, high, np.nan, low, high])
        low, high = self.beside.viewRange()[0]
        self._bins.setData([low, high, np.nan, low, high], [f0, f0, np.nan, f1, f1])
        where = "on the onset" if self._is_anchored else "as found"
        caption(self.map, "Time-frequency map", f"□ TFE {where}: {found.energy:.3g} {unit}")


class SpherePanel:
    def __init__(self, is_anchored: bool) -> None:
        self.panel = panel = fixed_panel("Distance", "Class (% loss)")
        rule = "distance" if is_anchored else "distance for its radius"
        panel.setToolTip(
            "The distance to the centre of each class's sphere, in the kernel's space, without a "
            f"unit.\nA bar that ends under its line is inside the sphere. The least {rule} wins."
        )
        self.bars, self._chosen = boxes(panel, "wanted", 110), boxes(panel, "diagnosed", 255)
        self.radii = curve(panel, "text")
        self.radii.setPen(colour("text"), width=2)
        self.note = pg.TextItem(color=colour("text"), anchor=(0.5, 0.5))
        panel.addItem(self.note)

    def draw(self, spheres: "Spheres | None", why_not: str) -> None:
        panel = self.panel
        for item in (self.bars, self._chosen, self.radii):
            item.setVisible(spheres is not None)
        for side in ("left", "bottom"):
            panel.showAxis(side, spheres is not None)
        self.note.setVisible(spheres is None)
        if spheres is None:
            caption(panel, "SVDD", ("(not used at this moment)", "muted"))
            panel.setRange(xRange=(-1, 1), yRange=(-1, 1))
            self.note.setHtml(f"<center>{escape(why_not)}</center>")
            self.note.setTextWidth(190)
            return
        x, won = np.arange(len(spheres.classes)), spheres.classes == spheres.chosen
        self.bars.setOpts(x0=x - 0.3, x1=x + 0.3, y0=0, y1=spheres.distances)
        self._chosen.setOpts(x0=x[won] - 0.3, x1=x[won] + 0.3, y0=0, y1=spheres.distances[won])
        ends = x[:, None] + np.array([-0.42, 0.42, np.nan])
        self.radii.setData(ends.ravel(), np.repeat(spheres.radii, 3))
        ticks = [f"{'✓' * bool(w)}{c:g}" for c, w in zip(spheres.classes, won, strict=True)]
        panel.getAxis("bottom").setTicks([list(enumerate(ticks))])
        top = 1.08 * max(spheres.distances.max(), spheres.radii.max())
        panel.setRange(xRange=(-0.6, len(x) - 0.4), yRange=(0, top), padding=0)
        caption(panel, "SVDD", ("▇ distance", "wanted"), "━ radius", ("✓ chosen", "diagnosed"))
