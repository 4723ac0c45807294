"""The values under both cursors, and the statistics between them."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from bench.gui.jobs import Job
from bench.gui.look import words
from bench.gui.plots.channels import Group
from bench.gui.session import Session
from bench.viewing.statistics import statistics
from bench.viewing.view import RunView

_COLUMNS = ("", "A", "B", "B \u2212 A", "Mean", "Std. dev.", "Lowest", "Highest")


class Readout(QTableWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(0, len(_COLUMNS))
        self._session = session
        self._job: Job | None = None
        self.setAccessibleName("Cursor readings")
        self.setHorizontalHeaderLabels(_COLUMNS)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignRight)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 2)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)

    def measure(self, view: RunView, groups: Sequence[Group], first: float, second: float) -> None:
        def work(job: Job) -> list[list[str]]:
            rows = [["Time, s", *(f"{time:.4f}" for time in (first, second, second - first))]]
            for group in groups:
                for curve in group.curves:
                    found = statistics(view, *curve[:2], first, second, job.progress)
                    values = [found.first, found.last, found.last - found.first, *found[2:]]
                    title = ", ".join(filter(None, (group.title, curve.name, group.unit)))
                    shown = values[:2] if group.labels else values
                    rows.append([title, *(_text(value, group) for value in shown)])
            return rows

        self.forget()
        self._job = self._session.start_job("Measuring between the cursors", work, self._fill)

    def forget(self) -> None:
        if self._job:
            self._job.cancel()

    def _fill(self, rows: list[list[str]]) -> None:
        self.clearContents()
        self.setRowCount(len(rows))
        for row, texts in enumerate(rows):
            for column, text in enumerate(texts):
                item = QTableWidgetItem(text)
                if column:
                    item.setTextAlignment(
                        Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                    )
                self.setItem(row, column, item)


def _text(value: float, group: Group) -> str:
    if not math.isfinite(value) or (group.labels and value < 0):
        return "\u2013"
    return words(group.labels[int(value)]) if group.labels else f"{value / group.size:.5g}"
