"""The state of each instrument and of the recording, always in view."""

import time

from PySide6.QtWidgets import QFrame, QGridLayout, QLabel

from bench.gui.look import SIGNS, tint
from bench.gui.session import Session
from bench.gui.widgets import plain_label, plain_tip
from bench.setup.benchfile import Bench
from bench.viewing.instrument_states import InstrumentStates, State
from bench.viewing.live import LiveView

_ROWS = 3
_EVERY = 0.25  # s: numbers that change faster cannot be read


class Lamps(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self._session, self._due, self._going = session, 0.0, False
        self._states: InstrumentStates | None = None
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(8, 3, 8, 3)
        self._grid.setVerticalSpacing(0)
        self.labels: dict[str, QLabel] = {}
        session.shown.connect(self._follow)
        session.ticked.connect(self._tick)
        session.ended.connect(self._end)
        session.busy_changed.connect(self._end)

    def show_bench(self, bench: Bench | None) -> None:
        for label in self.labels.values():
            self._grid.removeWidget(label)
            label.deleteLater()
        names = [*(bench.instruments if bench else ()), "recording"]
        self.labels, self._states = {name: plain_label() for name in names}, None
        for place, (name, label) in enumerate(self.labels.items()):
            label.setFixedWidth(21 * self.fontMetrics().averageCharWidth())
            self._grid.addWidget(label, place % _ROWS, place // _ROWS)
            self._set(name, State("off" if name == "recording" else "idle", "idle"))

    def _follow(self) -> None:
        if isinstance(view := self._session.view, LiveView):
            self.show_bench(view.plan.bench)
            self._states, self._due, self._going = InstrumentStates(view), 0.0, True

    def _end(self, *_: object) -> None:
        if not self._states or not self._going or (self._session.busy and not self._session.result):
            return
        self._going, result = False, self._session.result
        self._states.end()
        self._show(self._states)
        saved = State("saved", "safe") if result and result.file else State("NOT SAVED", "trouble")
        self._set("recording", saved if result else State("off", "idle"))
        self.labels["recording"].setToolTip(plain_tip(str(result.file)) if result else "")

    def _tick(self) -> None:
        view = self._session.view
        if self._states and self._going and view and time.perf_counter() >= self._due:
            self._due = time.perf_counter() + _EVERY
            self._show(self._states)
            minutes, seconds = divmod(int(view.end), 60)
            self._set("recording", State(f"{minutes}:{seconds:02}", "on"))

    def _show(self, states: InstrumentStates) -> None:
        for name, state in states.update().items():
            self._set(name, state)
            self.labels[name].setToolTip(plain_tip(states.identities.get(name, "not connected")))

    def _set(self, name: str, state: State) -> None:
        (sign, colour), label = SIGNS[state.mood], self.labels[name]
        label.setText(f"{sign} {name.removeprefix('sensors/').capitalize()}: {state.text}")
        tint(label, "bad" if name == "recording" and state.mood == "on" else colour)
