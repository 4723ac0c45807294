"""The thrust-loss diagnosis explained: the TFE and the SVDD over the estimate's timeline."""

from collections.abc import Iterator
from importlib import import_module

import numpy as np
from PySide6.QtWidgets import QComboBox

from bench.gui.explain.energy_panels import EnergyPanels, SpherePanel
from bench.gui.explain.timeline import ThrustLossTimeline, VerdictPage
from bench.gui.panels import caption, curve, fixed_panel
from bench.gui.session import Session
from bench.viewing.verdict_rows import THRUST_LOSS, NothingToShow, is_anchored, require_thrust_loss
from bench.viewing.view import RunView

_SIGNALS = {"Surge speed": "m²/s²", "Control voltage": "V²/s²"}  # with the unit of its energy


class ThrustLossPage(VerdictPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.signal = QComboBox()
        self.signal.addItems(list(_SIGNALS))
        self.signal.setAccessibleName("Signal on the map")
        self.signal.setToolTip("On the map: surge speed (m/s), or the control voltage's rate (V/s)")
        self.signal.currentIndexChanged.connect(self.redraw)
        self.bar.insertWidget(1, self.signal)

    def build(self, view: RunView) -> Iterator[None]:
        require_thrust_loss(view)
        self.load_first(lambda: import_module("diagnosis.thrust_loss.explanation").warm_up())
        anchored = is_anchored(view)
        self.energies = EnergyPanels(anchored)
        yield
        self.spheres = SpherePanel(anchored)
        self.timeline = ThrustLossTimeline(self.session, view)
        yield
        self._residual = fixed_panel("σ", "Time (s)")  # noqa: RUF001
        self._residual.setToolTip(
            "The best case for a change in the speed residual, in standard deviations.\n"
            "It raises the alarm, and falls again once the change is taken into the estimate."
        )
        caption(self._residual, "Evidence of a change in the speed residual")
        self.score = curve(self._residual, "diagnosed")
        grid = self.canvas.addLayout(0, 0)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addItem(self.energies.map, 0, 0)
        grid.addItem(self.energies.beside, 0, 1)
        grid.addItem(self.energies.below, 1, 0)
        grid.addItem(self.spheres.panel, 0, 2, rowspan=1 if anchored else 2)
        if anchored:
            grid.addItem(self._residual, 1, 1, colspan=2)
        self.canvas.addItem(self.timeline.panel, 1, 0)
        for column, share in enumerate((9, 5, 6)):
            grid.layout.setColumnPreferredWidth(column, 0)
            grid.layout.setColumnStretchFactor(column, share)
        for layout, shares in ((grid.layout, (7, 4)), (self.canvas.ci.layout, (9, 4))):
            for row, share in enumerate(shares):
                layout.setRowPreferredHeight(row, 0)
                layout.setRowStretchFactor(row, share)
        yield

    def draw(self, view: RunView) -> None:
        from bench.viewing.thrust_loss_case import ThrustLossCase, thrust_loss_case
        from diagnosis.thrust_loss import explanation

        assert self.timeline
        self.timeline.draw()
        try:
            case = thrust_loss_case(view, self.session.moment)
            self.say(case.sentence, case.time)
        except NothingToShow as why:  # The timeline stays, to choose another moment on.
            case = ThrustLossCase(view.start, str(why), None)
            self.say(case.sentence)
        anchored, found = is_anchored(view), None
        if case.window:
            signal = self.signal.currentIndex()
            found = explanation.energy_map(case.window, signal, anchored and case.is_used)
        self.energies.draw(found, case.is_used, _SIGNALS[self.signal.currentText()])
        self.spheres.draw(case.spheres, case.no_spheres)
        self.score.setData([], [])
        if anchored and case.window:
            start, end = case.window.time[[0, -1]]
            rows = view.samples(THRUST_LOSS, start, end, ["score"])
            self.score.setData(rows["time"], rows["score"])
            top = 1.1 * float(np.fmax.reduce(rows["score"], initial=5.0))
            self._residual.setRange(xRange=(start, end), yRange=(0, top), padding=0)
