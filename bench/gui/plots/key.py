"""A panel's title and legend, in a column of its own where it hides no data."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QGraphicsWidget

from bench.gui.look import colour


class Key(QGraphicsWidget):
    def __init__(self, title: str, entries: Sequence[tuple[str, QPen | None]]) -> None:
        super().__init__()
        self._title, self._entries = title, entries
        metrics = QFontMetrics(self.font())
        self.line_height = metrics.height()
        self.setMinimumWidth(width := 17 * metrics.averageCharWidth())
        self.setMaximumWidth(width)
        self.setMinimumHeight(0)
        self.setCacheMode(QGraphicsWidget.CacheMode.DeviceCoordinateCache)

    def paint(self, painter: QPainter, *_: Any, **__: Any) -> None:
        font, lines = self.font(), [(self._title, None)] if self._title else []
        for row, (text, pen) in enumerate([*lines, *self._entries]):
            top, left = row * self.line_height, 28 if pen else 8
            if pen:
                middle = top + self.line_height // 2 + 1
                painter.setPen(pen)
                painter.drawLine(8, middle, 23, middle)
            font.setBold(row < len(lines))
            painter.setFont(font)
            painter.setPen(colour("text"))
            metrics, room = painter.fontMetrics(), int(self.size().width()) - left
            shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room)
            painter.drawText(QPointF(left, top + metrics.ascent()), shown)
