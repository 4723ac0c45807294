"""The queue: scenarios as they stood when they were added, and what came of each."""

from dataclasses import dataclass

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from bench.gui.look import colour, heading, plain_tip
from bench.gui.scenarios.parts import SIGNS, tool
from bench.gui.session import Session
from bench.planning.draft import Draft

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
        self.list.setRootIsDecorated(False)
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Queue")
        self.list.setMinimumHeight(50)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.up = tool("", "Run this entry earlier", lambda: self._move(-1))
        self.down = tool("", "Run this entry later", lambda: self._move(1))
        self.up.setArrowType(Qt.ArrowType.UpArrow)
        self.down.setArrowType(Qt.ArrowType.DownArrow)
        self.again = tool("Again", "Make the finished entries wait again", self._again)
        self.remove = tool("Remove", "Take this entry out of the queue", self._remove)
        row = QHBoxLayout()
        row.setSpacing(2)
        row.addWidget(heading("Queue"), 1)
        for button in (self.up, self.down, self.again, self.remove):
            row.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addLayout(row)
        layout.addWidget(self.list)
        self.list.currentItemChanged.connect(self._enable)
        session.busy_changed.connect(self._enable)
        session.restyled.connect(self._fill)
        self._fill()

    @property
    def waiting(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.state in (WAITING, REFUSED)]

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.list.addTopLevelItem(item := _item(entry))
        self.list.setCurrentItem(item)
        self._announce()

    def mark(self, entry: Entry, state: str, detail: str = "") -> None:
        if (entry.state, entry.detail) != (state, detail):
            entry.state, entry.detail = state, detail
            self._fill()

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

    def _fill(self, row: int | None = None) -> None:
        row = min(self._row if row is None else row, len(self.entries) - 1)
        self.list.clear()
        items = [_item(entry) for entry in self.entries]
        self.list.addTopLevelItems(items)  # At once: each change in the list measures every row.
        if row >= 0:
            self.list.setCurrentItem(items[row])
        self._announce()

    def _announce(self) -> None:
        self.setHidden(not self.entries)
        self._enable()
        self.changed.emit()

    def _enable(self) -> None:
        row, idle = self._row, not self._session.busy
        chosen = 0 <= row < len(self.entries)
        self.up.setEnabled(idle and row > 0)
        self.down.setEnabled(idle and chosen and row < len(self.entries) - 1)
        self.again.setEnabled(idle and len(self.waiting) < len(self.entries))
        self.remove.setEnabled(chosen and self.entries[row].state != RUNNING)


def _item(entry: Entry) -> QTreeWidgetItem:
    sign, ink = SIGNS[entry.state]
    item = QTreeWidgetItem([entry.title, f"{sign} {entry.state}"])
    item.setForeground(1, colour(ink))
    for column in (0, 1):
        item.setToolTip(column, plain_tip(f"{entry.title}\n{entry.detail}".strip()))
    return item
