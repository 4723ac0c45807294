"""The dock that follows a run: its steps, the time left, and its expectations."""

import math
import re
import time
from bisect import bisect_right
from collections.abc import Callable
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QProgressBar, QTableView, QWidget

from bench.analysis.result import Result
from bench.analysis.standing import Course
from bench.gui.look import SIGNS, colour, tint
from bench.gui.session import Session
from bench.gui.widgets import column, heading, plain_label, plain_tip, yielding
from bench.planning.preview import span
from bench.recording.records import STOPS, Kind
from bench.viewing.live import LiveView

_PERIOD = 0.25  # s between updates
_AFTER_NUMBER = re.compile(r"(?<=\d) ")  # A line must not break before a unit.
Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole


class Row(NamedTuple):
    lead: str
    text: str
    ink: str = "text"
    detail: str = ""
    current: bool = False


class _Rows(QAbstractTableModel):
    """Makes only the rows in sight, since a scenario may have 100,000."""

    def __init__(self, make: Callable[[int], Row]) -> None:
        super().__init__()
        self.make, self.count = make, 0
        self.made: dict[int, Row] = {}

    def rowCount(self, parent: Index | None = None) -> int:
        return self.count

    def columnCount(self, parent: Index | None = None) -> int:
        return 2

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in _ROLES:
            return None
        if (number := index.row()) not in self.made:
            self.made[number] = self.make(number)
        return _ROLES[role](self.made[number], index.column())


_ROLES: dict[int, Callable[[Row, int], Any]] = {
    Role.DisplayRole: lambda row, place: row[place],
    Role.ForegroundRole: lambda row, place: colour("text" if place else row.ink),
    Role.BackgroundRole: lambda row, _: colour("measured", 50) if row.current else None,
    Role.ToolTipRole: lambda row, _: plain_tip(f"{row.text}\n{row.detail}".strip()),
}


class Table(QTableView):
    def __init__(self, name: str, widest: str, lines: int, make: Callable[[int], Row]) -> None:
        super().__init__(showGrid=False, wordWrap=lines > 1)
        self.rows = _Rows(make)
        self.setModel(self.rows)
        self.setAccessibleName(name)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.setMinimumHeight(50)
        across, down = self.horizontalHeader(), self.verticalHeader()
        across.hide()
        down.hide()
        down.setMinimumSectionSize(1)
        down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        down.setDefaultSectionSize(lines * self.fontMetrics().height() + 6)
        across.setStretchLastSection(True)
        self.setColumnWidth(0, self.fontMetrics().horizontalAdvance(widest) + 12)

    def restart(self) -> None:
        self.rows.beginResetModel()
        self.rows.count, self.rows.made = 0, {}
        self.rows.endResetModel()

    def refresh(self, count: int) -> None:
        """Repaints only the rows that have changed."""
        rows = self.rows
        if count > rows.count:
            rows.beginInsertRows(QModelIndex(), rows.count, count - 1)
            rows.count = count
            rows.endInsertRows()
        first, last = max(self.rowAt(0), 0), self.rowAt(self.viewport().height())
        before = rows.made
        rows.made = {n: rows.make(n) for n in range(first, count if last < 0 else last + 1)}
        for number, row in rows.made.items():
            if row != before.get(number):
                rows.dataChanged.emit(rows.index(number, 0), rows.index(number, 1))

    def bring(self, row: int) -> None:
        self.scrollTo(self.rows.index(row, 0), QTableView.ScrollHint.PositionAtCenter)


class ProgressPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._course: Course | None = None
        self._result: Result | None = None  # of the live view, until it is shown
        self._current, self._updated, self._stale = -1, 0.0, False
        self.title, self.status = (
            yielding(heading(), "Run"),
            yielding(plain_label(wrap=True), "Time left"),
        )
        self.status.setToolTip("In the run's own time, with every wait at its longest")
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setAccessibleName("Share of the run that is done")
        self.bar.setFixedHeight(8)
        self.steps = Table("Steps", "▶ 0:00:00", 1, self._step)
        self.expectations = Table("Expectations", "◔ due in 000 s", 2, self._expectation)
        self._heading = heading("Expectations")
        tables = (self.steps, 3), self._heading, (self.expectations, 2)
        self.setLayout(
            column(self.title, self.status, self.bar, *tables, margins=(4, 4, 4, 4), spacing=4)
        )
        session.shown.connect(self._restart)
        session.ended.connect(self._end)
        session.advanced.connect(self._outdate)
        session.moved.connect(self._outdate)
        session.restyled.connect(self._update)
        session.ticked.connect(self._tick)

    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def _restart(self) -> None:
        self._course, self._result, self._current = None, None, -1
        self.steps.restart()
        self.expectations.restart()
        self._update()

    def _end(self, result: Result) -> None:
        self._result = result
        self._update()

    def _outdate(self) -> None:
        self._stale = True

    def _tick(self) -> None:
        if self._stale and time.monotonic() - self._updated > _PERIOD:
            self._update()

    def _update(self) -> None:
        view, self._stale = self._session.view, False
        if not self.isVisible():
            return
        self._updated = time.monotonic()
        self._course = course = self._course or (Course(view) if view else None)
        self.bar.setVisible(bool(course and course.is_scripted))
        for widget in (self._heading, self.expectations):
            widget.setVisible(bool(course and course.expectations))
        self.title.setText(str(view.attributes.get("name", "")) if view else "No run")
        if course is None:
            self.status.setText("Run a scenario, or open a recording.")
            return
        course.advance()
        if self._result:
            course.conclude(self._result.expectations)
        before, self._current = self._current, self._current_step(course)
        self.steps.refresh(course.count)
        self.expectations.refresh(len(course.expectations))
        if self._current not in (before, -1):
            self.steps.bring(self._current)
            begun = bisect_right(course.expectations, self._current, key=lambda each: each.step)
            self.expectations.bring(max(begun - 1, 0))
        text, ink = self._status(course)
        self.status.setText(text)
        tint(self.status, ink)

    def _current_step(self, course: Course) -> int:
        if (moment := self._session.moment) is not None and not self._is_live:
            return bisect_right(course.begun, moment, key=lambda event: event.time) - 1
        return -1 if course.ending and course.ending.kind == Kind.END else len(course.begun) - 1

    @property
    def _is_live(self) -> bool:
        return isinstance(self._session.view, LiveView)

    def _status(self, course: Course) -> tuple[str, str]:
        view, ending = self._session.view, course.ending
        assert view
        if course.is_scripted:
            left = course.time_left()[1] if course.begun else course.planned[-1]
            done = ending and ending.kind == Kind.END
            self.bar.setValue(
                1000 if done else round(1000 * (1 - left / (course.planned[-1] or 1)))
            )
        if outcome := self._result.outcome if self._result else view.attributes.get("outcome"):
            sign, ink = SIGNS.get(outcome, ("", "text"))
            cause = f": {ending.text[:160]}" if ending and ending.kind in STOPS else ""
            return f"{sign} {outcome.capitalize()}{cause}", ink
        if ending or not course.begun:
            return "Stopping the bench…" if ending else "Starting the bench…", "text"
        if not course.is_scripted:
            return f"{span(math.floor(view.end))} so far", "text"
        in_step, in_run = (span(math.ceil(left)) for left in course.time_left())
        where = f"Step {len(course.begun)} of {course.count}"
        return f"{where}: {in_step} left\nRun: {in_run} left", "text"

    def _step(self, number: int) -> Row:
        course, current = self._course, number == self._current
        assert course
        begun = number < len(course.begun)
        start = span(max(course.begun[number].time if begun else course.planned[number], 0))
        sign, ink = SIGNS["running"] if current else ("·", "text") if begun else SIGNS["waiting"]
        stopped = course.ending and course.ending.kind in STOPS
        if stopped and number == len(course.begun) - 1:
            sign, ink = SIGNS["aborted"]
        return Row(f"{sign} {start}", course.text(number), ink, current=current)

    def _expectation(self, number: int) -> Row:
        assert self._course
        state, detail, due_in = self._course.standing(number)
        sign, ink = SIGNS[state]
        lead = f"due in {span(math.ceil(due_in))}" if state == "due" else state
        text = self._course.expectations[number].text.removeprefix("expect ")
        return Row(f"{sign} {lead}", _AFTER_NUMBER.sub("\N{NO-BREAK SPACE}", text), ink, detail)
