"""The queue: scenarios as they stood when they were added, and what came of each."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QHeaderView,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from bench.gui.look import SIGNS, colour
from bench.gui.session import Session
from bench.gui.widgets import FLUSH, column, heading, plain_tip, row
from bench.planning.scenario_draft import Draft

WAITING, RUNNING, REFUSED = "waiting", "running", "refused"


@dataclass(eq=False)
class Entry:
    name: str
    draft: Draft
    state: str = WAITING  # one of the above, or an outcome
    detail: str = ""

    @property
    def title(self) -> str:
        return ", ".join([self.name, *(f"{k} {v}" for k, v in self.draft.values.items())])


class QueuePanel(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.entries: list[Entry] = []
        self.list = QTreeWidget(columnCount=2)
        self.list.setUniformRowHeights(True)
        self.list.setRootIsDecorated(False)
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Queue")
        self.list.setMinimumHeight(50)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance("⚠ interrupted") + 12)
        self.up = _tool("", "Run this entry earlier", lambda: self._move(-1))
        self.down = _tool("", "Run this entry later", lambda: self._move(1))
        self.up.setArrowType(Qt.ArrowType.UpArrow)
        self.down.setArrowType(Qt.ArrowType.DownArrow)
        self.again = _tool("Again", "Make the finished entries wait again", self._again)
        self.remove = _tool("Remove", "Take this entry out of the queue", self._remove)
        top = row((heading("Queue"), 1), self.up, self.down, self.again, self.remove, spacing=2)
        self.setLayout(column(top, self.list, margins=FLUSH, spacing=3))
        self.list.currentItemChanged.connect(self._enable)
        session.busy_changed.connect(self._enable)
        session.restyled.connect(self._fill)
        self._fill()

    @property
    def waiting(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.state in (WAITING, REFUSED)]

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        _describe(item := QTreeWidgetItem(self.list), entry)
        self.list.setCurrentItem(item)
        self._announce()

    def mark(self, entry: Entry, state: str, detail: str = "") -> None:
        entry.state, entry.detail = state, detail
        if entry in self.entries and (item := self.list.topLevelItem(self.entries.index(entry))):
            _describe(item, entry)
            self._announce()

    @property
    def _row(self) -> int:
        return self.list.currentIndex().row()

    def _move(self, by: int) -> None:
        self.entries.insert(self._row + by, self.entries.pop(self._row))
        self._fill(self._row + by)

    def _remove(self) -> None:
        del self.entries[self._row]
        self._fill()

    def _again(self) -> None:
        for entry in self.entries:
            entry.state, entry.detail = WAITING, ""
        self._fill()

    def _fill(self, at: int | None = None) -> None:
        at = min(self._row if at is None else at, len(self.entries) - 1)
        self.list.clear()
        for number, entry in enumerate(self.entries):
            _describe(item := QTreeWidgetItem(self.list), entry)
            if number == at:
                self.list.setCurrentItem(item)
        self._announce()

    def _announce(self) -> None:
        self.setHidden(not self.entries)
        self._enable()
        self.changed.emit()

    def _enable(self) -> None:
        at, idle = self._row, not self._session.busy
        chosen = 0 <= at < len(self.entries)
        self.up.setEnabled(idle and at > 0)
        self.down.setEnabled(idle and chosen and at < len(self.entries) - 1)
        self.again.setEnabled(idle and len(self.waiting) < len(self.entries))
        self.remove.setEnabled(chosen and self.entries[at].state != RUNNING)


def _tool(text: str, tip: str, act: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    button.setAccessibleName(text or tip)
    button.clicked.connect(lambda: act())
    return button


def _describe(item: QTreeWidgetItem, entry: Entry) -> None:
    sign, ink = SIGNS[entry.state]
    item.setForeground(1, colour(ink))
    for place, text in enumerate((entry.title, f"{sign} {entry.state}")):
        item.setText(place, text)
        item.setToolTip(place, plain_tip(f"{entry.title}\n{entry.detail}".strip()))
