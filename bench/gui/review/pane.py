"""What the tabs under the list of runs have in common."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap, QShowEvent
from PySide6.QtWidgets import QLayout, QTableWidget, QTableWidgetItem, QWidget

from bench.gui.jobs import Job
from bench.gui.session import Session
from bench.gui.widgets import FLUSH, holder, plain_tip, row
from bench.recording.catalogue import Entry

T = TypeVar("T")
SWATCH = QSize(28, 10)


class Pane(QWidget):
    """It reads the selected runs only while it can be seen."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.entries: list[Entry] = []
        self._job: Job | None = None

    @property
    def file(self) -> Path | None:
        """The selected run, if there is just one."""
        return self.entries[0].file if len(self.entries) == 1 else None

    def choose(self, entries: list[Entry]) -> None:
        before, self.entries = self.entries, entries
        if self.isVisible() and {e.file for e in before} != {e.file for e in entries}:
            self.reload()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.reload()

    def reload(self) -> None:
        if self._job:
            self._job.cancel()
        self._load()

    def _load(self) -> None:
        raise NotImplementedError

    def _read(self, title: str, work: Callable[[Job], T], done: Callable[[T], object]) -> None:
        """A job whose result is dropped if the selection changes, or another starts, first."""
        if self._job:
            self._job.cancel()
        self._job = self.session.start_job(title, work, done)


class TextTable(QTableWidget):
    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__(0, len(titles))
        self.setHorizontalHeaderLabels(titles)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(height := self.fontMetrics().height() + 4)
        self.verticalHeader().setDefaultSectionSize(height)
        header = self.horizontalHeader()
        header.setSectionResizeMode(header.ResizeMode.Stretch)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)

    def fill(self, rows: Sequence[Sequence[str]], headings: Sequence[int] = ()) -> None:
        (bold := self.font()).setBold(True)
        self.setRowCount(0)
        self.setRowCount(len(rows))
        for line, texts in enumerate(rows):
            for place, text in enumerate(texts):
                self.setItem(line, place, item := QTableWidgetItem(text))
                item.setToolTip(plain_tip(text))
                if line in headings:
                    item.setFont(bold)


def canvas() -> Any:
    """A place for plot panels, which may become small."""
    widget = pg.GraphicsLayoutWidget()
    widget.ci.setContentsMargins(2, 4, 8, 0)
    widget.ci.setSpacing(2)
    widget.setMinimumSize(200, 100)
    return widget


def beside(controls: QLayout, main: QWidget) -> QLayout:
    """Controls keep their width, and what they control takes the rest."""
    controls.setContentsMargins(*FLUSH)
    side = holder(controls)
    side.setFixedWidth(40 * side.fontMetrics().averageCharWidth())
    return row(side, (main, 1))


def swatch(pen: QPen) -> QIcon:
    picture = QPixmap(SWATCH)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setPen(pen)
        for height in (4, 5):
            painter.drawLine(0, height, SWATCH.width(), height)
    return QIcon(picture)
