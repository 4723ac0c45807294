"""The runs of a folder as a table that can be sorted and searched."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTableView

from bench.gui.look import SIGNS, colour, words
from bench.gui.widgets import plain_tip
from bench.recording.catalogue import Entry

_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_ROLE = Qt.ItemDataRole


class _Column(NamedTuple):
    title: str
    text: Callable[[Entry], str]
    number: Callable[[Entry], float | None] | None = None  # what it is sorted by, if not its text
    widest: int = 24  # characters


def _sign(entry: Entry) -> tuple[str, str]:
    return SIGNS.get(entry.outcome, SIGNS["trouble"])


def _outcome(entry: Entry) -> str:
    return f"{_sign(entry)[0]} {entry.outcome or 'unreadable'}"


def _duration(entry: Entry) -> str:
    if entry.duration is None:
        return ""
    minutes, seconds = divmod(entry.duration + 0.5, 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds // 1:02.0f}"


def _remark(entry: Entry) -> str:
    error = entry.error.removeprefix(f"{entry.file}: ")
    return " ".join((error or entry.notes or entry.reason)[:300].split())


def run_name(entry: Entry) -> str:
    return entry.name + " (analysed)" * bool(entry.analysed_from)


_COLUMNS = (
    _Column("Started", lambda e: f"{e.started:%Y-%m-%d %H:%M:%S}"),
    _Column("Run", run_name, widest=30),
    _Column("Outcome", _outcome),
    _Column("Duration", _duration, lambda e: e.duration),
    _Column("Bench", lambda e: "simulated: " * e.simulated + e.bench),
    _Column("Load", lambda e: words(e.verdict or "")),
    _Column(
        "Thrust loss",
        lambda e: "" if e.thrust_loss is None else f"{e.thrust_loss:g} %",
        lambda e: e.thrust_loss,
    ),
    _Column("Notes", _remark),
)


class _Runs(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Entry] = []

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(_COLUMNS)

    def headerData(self, section: int, _: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        if role == _ROLE.DisplayRole and section < len(_COLUMNS):
            return _COLUMNS[section].title
        return None

    def data(self, index: _Index, role: int = _ROLE.DisplayRole) -> Any:
        entry, column = self.rows[index.row()], _COLUMNS[index.column()]
        if role == _ROLE.DisplayRole:
            return column.text(entry)
        if role == _ROLE.ToolTipRole:
            file = f"{entry.file.name}, {entry.size / 1e6:.1f} MB"
            lines = (file, entry.reason, entry.error, entry.notes[:1000])
            return plain_tip("\n".join(filter(None, lines)))
        if role == _ROLE.ForegroundRole and column.title == "Outcome":
            return colour(_sign(entry)[1])
        if role == _ROLE.ForegroundRole and column.title == "Notes" and not entry.notes:
            return colour("muted")
        return None


class RunTable(QTableView):
    chosen = Signal()  # `selected` may be other runs
    enter_pressed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self._search, self._runs, self._arranging = "", _Runs(), False
        self.setModel(self._runs)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(50)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(self._arrange)
        self.selectionModel().selectionChanged.connect(self._announce)

    @property
    def rows(self) -> list[Entry]:
        return self._runs.rows

    @property
    def selected(self) -> list[Entry]:
        parts = self.selectionModel().selection()
        spans = (range(parts.at(i).top(), parts.at(i).bottom() + 1) for i in range(parts.count()))
        return [self.rows[row] for row in sorted({row for span in spans for row in span})]

    def set_entries(self, entries: list[Entry]) -> None:
        if entries == self.entries:
            return
        self.entries = entries
        self._arrange()
        letter = self.fontMetrics().averageCharWidth()
        for number, column in enumerate(_COLUMNS[:-1]):
            wanted = self.sizeHintForColumn(number) + 2 * letter
            least = self.horizontalHeader().sectionSizeHint(number)
            self.setColumnWidth(number, max(min(wanted, column.widest * letter), least))

    def set_notes(self, file: Path, text: str) -> None:
        """The row stays where it is, even if it no longer fits the search or the order."""
        for entries in (self.entries, self.rows):
            entries[:] = [replace(e, notes=text) if e.file == file else e for e in entries]
        self.viewport().update()

    def search(self, text: str) -> None:
        self._search = text
        self._arrange()

    def select(self, files: Sequence[Path]) -> None:
        selection, wanted, flag = QItemSelection(), set(files), QItemSelectionModel.SelectionFlag
        rows = [row for row, entry in enumerate(self.rows) if entry.file in wanted]
        for row in rows:
            selection.select(self._runs.index(row, 0), self._runs.index(row, len(_COLUMNS) - 1))
        if rows:
            self.selectionModel().setCurrentIndex(self._runs.index(rows[0], 0), flag.NoUpdate)
        self.selectionModel().select(selection, flag.ClearAndSelect)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Qt's `activated` would also come from a single click on some desktops.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.enter_pressed.emit()
        else:
            super().keyPressEvent(event)

    def _arrange(self) -> None:
        header, files = self.horizontalHeader(), [entry.file for entry in self.selected]
        column = _COLUMNS[header.sortIndicatorSection()]

        def key(entry: Entry) -> tuple[bool, Any]:
            value = column.number(entry) if column.number else column.text(entry).casefold()
            return value is not None, value if value is not None else 0

        found = (entry for entry in self.entries if entry.matches(self._search))
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        self._arranging = True
        self._runs.beginResetModel()
        self._runs.rows = sorted(found, key=key, reverse=descending)
        self._runs.endResetModel()
        self.select(files)
        self._arranging = False
        self.chosen.emit()

    def _announce(self) -> None:
        if not self._arranging:
            self.chosen.emit()
