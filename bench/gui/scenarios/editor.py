"""A scenario's text, with line numbers, highlighting, and a mark on the line that is wrong."""

import re

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import (
    QFontDatabase,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from bench.gui.look import colour

_MOST_COLOURED = 2000  # lines. Colouring is done on the event loop, which a run needs.
_RULES = {  # A later one paints over an earlier one.
    "teal": re.compile(r"(?<![\w$.^])-?\d[\d.]*(?:e[-+]?\d+)?(?: ?[A-Za-z%°][\w/*^]*)?"),
    "other": re.compile(r"\b\w+(?=:(?:\s|$))"),
    "measured": re.compile(r"(?<=- )\w+(?=:(?:\s|$))"),
    "diagnosed": re.compile(r"\$(?:\w+|\{\w+\})"),
    "muted": re.compile(r"(?:^|\s)#.*"),
}


class _Highlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        if self.document().blockCount() > _MOST_COLOURED:
            return  # It has grown since it was loaded.
        for name, rule in _RULES.items():
            for match in rule.finditer(text[:500]):
                self.setFormat(match.start(), len(match[0]), colour(name))


class _Margin(QWidget):
    def __init__(self, editor: "Editor") -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor = self._editor
        with QPainter(self) as painter:
            painter.setFont(editor.font())
            block = editor.firstVisibleBlock()
            while block.isValid():
                box = editor.blockBoundingGeometry(block).translated(editor.contentOffset())
                if box.top() > self.height():
                    break
                wrong = (number := block.blockNumber() + 1) == editor.wrong_line
                painter.setPen(colour("bad" if wrong else "muted"))
                cell = QRect(0, round(box.top()), self.width() - 6, round(box.height()))
                painter.drawText(cell, Qt.AlignmentFlag.AlignRight, f"{'⚠ ' * wrong}{number}")
                block = block.next()


class Editor(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self.wrong_line: int | None = None
        self.setAccessibleName("Scenario text")
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setStyleHint(font.StyleHint.Monospace)
        self.setFont(font)
        self.highlighter, self._margin = _Highlighter(self), _Margin(self)
        self.updateRequest.connect(lambda *_: self._margin.update())
        self.blockCountChanged.connect(self._fit_margin)
        self._fit_margin()

    def load(self, text: str) -> None:
        is_short = text.count("\n") < _MOST_COLOURED
        self.highlighter.setDocument(self.document() if is_short else None)
        self.setPlainText(text)

    def mark(self, line: int | None) -> None:
        self.wrong_line = line = line and min(line, self.blockCount())
        selections = []
        if line:
            look, selection = QTextCharFormat(), QTextEdit.ExtraSelection()
            look.setBackground(colour("bad", 45))
            look.setProperty(QTextFormat.Property.FullWidthSelection, True)
            selection.format = look
            selection.cursor = QTextCursor(self.document().findBlockByNumber(line - 1))
            selections.append(selection)
        self.setExtraSelections(selections)
        self._margin.update()

    def go_to(self, line: int) -> None:
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(line - 1)))
        self.setFocus()

    def insert_step(self, step: str) -> None:
        """After the step that the cursor is in, or else after the last one."""
        lines, at = self.toPlainText().split("\n"), self.textCursor().blockNumber()
        first = next((i for i, line in enumerate(lines) if line.lower().startswith("steps:")), 0)
        starts = [i for i in range(first, len(lines)) if lines[i].lstrip().startswith("- ")]
        indent, last = 2, len(lines) - 1
        if starts:
            outer = [i for i in starts if _indent(lines[i]) == _indent(lines[starts[0]])]
            last = max((i for i in starts if i <= at), default=outer[-1])
            indent = _indent(lines[last])
            while last + 1 < len(lines) and _indent(lines[last + 1]) > indent:
                last += 1
        cursor = QTextCursor(self.document().findBlockByNumber(last))
        cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock)
        cursor.insertText(f"\n- {step}".replace("\n", "\n" + " " * indent))
        self.setTextCursor(cursor)
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor = self.textCursor()
        if event.key() == Qt.Key.Key_Tab and not event.modifiers():
            cursor.setPosition(cursor.selectionStart())
            cursor.insertText("  ")  # YAML has no tabs.
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            before = cursor.block().text()[: cursor.positionInBlock()]
            self.insertPlainText("\n" + " " * _indent(before))
            self.ensureCursorVisible()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_margin()

    def _fit_margin(self) -> None:
        width = self.fontMetrics().horizontalAdvance(f"⚠ {max(self.blockCount(), 10)}") + 10
        self.setViewportMargins(width, 0, 0, 0)
        inside = self.contentsRect()
        self._margin.setGeometry(inside.left(), inside.top(), width, inside.height())


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))
