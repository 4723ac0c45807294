"""Manual control. Each control gives the step that a scenario would have."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from bench.gui.look import words
from bench.gui.session import Session
from bench.gui.widgets import column, plain_label, push_button, row
from bench.planning.manual import Orders, manual_plan
from bench.planning.plan import Plan
from bench.recording.orders import as_scenario
from bench.recording.records import Event
from bench.viewing.live import LiveView
from bench.whole_file import whole_file
from scenarios.errors import InputError
from scenarios.steps import NAMED_FAULTS, NORMAL
from scenarios.units import number, refuse_thousands_point, show

_HINT = "Start, and then set a speed. Everything is recorded."
_UNITS = {
    "speed": "rpm",
    "surge": "m/s",
    "supply": "V",
    "thrust_loss": "%",
    "severity": "%",
    "capture": "ms",
}


class ManualPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._orders: Orders | None = None  # while it takes them
        self._events: list[Event] = []  # of the last manual run
        self.fields: dict[str, QLineEdit] = {}
        self.buttons: dict[str, QPushButton] = {}
        self._needs: list[tuple[str, QWidget]] = []  # the part of the bench that each works on
        self._build()
        session.shown.connect(self._follow)
        session.advanced.connect(self._enable)
        session.busy_changed.connect(self._follow)
        self._follow()

    def _build(self) -> None:
        self.start = push_button(
            "Start", "Start the bench with the shaft at rest. Hardware is armed first", self._start
        )
        self.finish = push_button(
            "Finish", "Slow down, stop the bench and complete the recording", self._finish
        )
        self.save = push_button("Save…", "Save the last manual run as a scenario", self._ask_where)
        self._controls, self.status = QWidget(), plain_label(_HINT, wrap=True)
        self._grid = QGridLayout(self._controls)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._add_number("speed", "drive", "The shaft's speed")
        self._add_number("surge", "vehicle", "The modelled vehicle's speed")
        self._add_number("supply", "supply", "The supply's voltage")
        self._add_number("thrust_loss", "drive", "The share of thrust that is cut")
        self._add_faults()
        self._add_number("capture", "scope", "The length of the scope's trace")
        self.fields["capture"].setText("50")
        self._add_marks()
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        top = row(self.start, self.finish, self.save)
        self.setLayout(column(top, self._controls, (self.status, 1), margins=(6, 6, 6, 6)))

    def _add_row(self, name: str, part: str, field: QWidget, line: Callable[[], str]) -> None:
        at = self._grid.rowCount()
        verb = {"capture": "Take", "mark": "Add", "by_hand": "Label"}.get(name, "Set")
        button = self.buttons[name] = QPushButton(verb)
        button.setFixedWidth(self.fontMetrics().horizontalAdvance("Label") + 20)
        button.clicked.connect(lambda: self._order(line))
        field.setAccessibleName(words(name))
        for place, widget in enumerate((_label(name), field, button)):
            self._grid.addWidget(widget, at, place)
            self._needs.append((part, widget))

    def _add_number(self, step: str, part: str, tip: str) -> None:
        field = self._field(step, tip)
        self._add_row(step, part, field, lambda: f"{step}: {self._quantity(step)}")
        field.returnPressed.connect(self.buttons[step].click)

    def _field(self, name: str, tip: str) -> QLineEdit:
        """No spin box, which drops the keys that it dislikes and so reads 0,1 as 1."""
        field = self.fields[name] = QLineEdit(alignment=Qt.AlignmentFlag.AlignRight, maxLength=20)
        field.setToolTip(f"{tip}, in {_UNITS[name]}")
        return field

    def _quantity(self, name: str) -> str:
        text, unit = self.fields[name].text().strip(), _UNITS[name]
        try:
            if unit == "rpm":
                refuse_thousands_point(text)
            return f"{number(text):g} {unit}"
        except ValueError as error:
            raise InputError(str(error)) from None

    def _add_faults(self) -> None:
        severity = self._field("severity", "A share of the fault's size")
        severity.setText("100")
        faults, at = QGridLayout(), self._grid.rowCount()
        faults.setSpacing(4)
        for place, name in enumerate((*NAMED_FAULTS, "none")):
            button = self.buttons[name] = QPushButton(words(name).capitalize())
            button.clicked.connect(partial(self._order, partial(self._fault_line, name)))
            self._needs.append(("load", button))
            if name != "none":
                button.setToolTip("Inject this fault with the load machine")
                faults.addWidget(button, place // 2, place % 2)
        clear = self.buttons["none"]
        clear.setText("Clear")
        clear.setToolTip("Return to the healthy load")
        clear.setFixedWidth(self.buttons["speed"].minimumWidth())
        self._grid.addLayout(faults, at, 0, 1, 3)
        for place, widget in enumerate((_label("severity"), severity, clear)):
            self._grid.addWidget(widget, at + 1, place)
            self._needs.append(("load", widget))

    def _add_marks(self) -> None:
        self.mark = QLineEdit(placeholderText="What you saw", maxLength=500)
        self._add_row("mark", "drive", self.mark, self._mark_line)
        self.mark.returnPressed.connect(self.buttons["mark"].click)
        self.by_hand = QComboBox()
        self.by_hand.setToolTip("Label the time from now on with a fault that was made by hand")
        for name in (NORMAL, *NAMED_FAULTS):
            self.by_hand.addItem(words(name), name)
        self._add_row(
            "by_hand",
            "drive",
            self.by_hand,
            lambda: f"mark: {{fault: {self.by_hand.currentData()}}}",
        )

    def _mark_line(self) -> str:
        text = self.mark.text().strip().replace("$", "$$") or "mark"
        self.mark.clear()
        return f"mark: {json.dumps(text, ensure_ascii=False)}"

    def _fault_line(self, name: str) -> str:
        if name == "none" or (severity := self._quantity("severity")) == "100 %":
            return f"fault: {name}"
        return f"fault: {{to: {name}, severity: {severity}}}"

    def _start(self) -> None:
        try:
            plan = manual_plan(self._session.loaded_bench())
        except InputError as error:
            self._session.notices.tell(str(error))
            return
        assert plan.bench.limits
        summary = f"Manual control, up to {show(plan.bench.limits.speed, 'rad/s')}."
        self._session.conduct(plan.bench, summary, lambda conductor: conductor.run(plan, pace=1.0))

    def _order(self, write: Callable[[], str]) -> None:
        conductor = self._session.conductor
        if not (self._orders and conductor and (run := conductor.active)):
            return
        try:
            notes = self._orders.accept(line := write())
        except InputError as error:
            self.status.setText(f"⚠ Not sent: {error}")
        else:
            run.order(line)
            self.status.setText("\n".join([f"Sent {line}", *(f"Note: {n}" for n in notes)]))

    def _finish(self) -> None:
        if (conductor := self._session.conductor) and (run := conductor.active):
            run.order(None)
        self._orders = None
        self._enable()

    def _follow(self) -> None:
        view = self._session.view
        if not self._session.busy:
            self._orders = None
            self.status.setText(_HINT)
        elif isinstance(view, LiveView) and view.plan.scenario.is_manual and not view.events:
            self._orders, self._events = Orders(view.plan), view.events
            self._fit(view.plan)
        self._enable()

    def _fit(self, plan: Plan) -> None:
        bench = plan.bench
        for name in ("speed", "surge", "thrust_loss"):
            self.fields[name].setText("0")
        self.fields["supply"].setText(f"{bench.supply.voltage:g}" if bench.supply else "")
        for part, widget in self._needs:
            widget.setEnabled(getattr(bench, part) is not None)
        self.status.setText("Starting the bench…")

    def _enable(self) -> None:
        ready = bool(self._orders) and any(event.step == 0 for event in self._events)
        if ready and not self._controls.isEnabled():
            self.status.setText("Ready. Enter or Set sends a value.")
        self._controls.setEnabled(ready)
        self.finish.setEnabled(ready)
        self.start.setEnabled(not self._session.busy)
        self.save.setEnabled(bool(self._events) and not self._session.busy)

    def _ask_where(self) -> None:
        notices = self._session.notices
        notices.choose_file("Save as a scenario", "Scenarios (*.yaml)", self._save, "manual.yaml")

    def _save(self, path: Path) -> None:
        try:
            with whole_file(path) as file:
                file.write(as_scenario(self._events).encode())
        except InputError as error:
            self._session.notices.tell(str(error))
        else:
            self._session.notices.note(f"Saved {path}. Open it to run the same again.")


def _label(name: str) -> QWidget:
    return plain_label(words(name).capitalize() + (f", {_UNITS[name]}" if name in _UNITS else ""))
