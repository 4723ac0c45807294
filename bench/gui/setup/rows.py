"""One question of the form: its label, its editor, and its error."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLineEdit,
    QWidget,
)

from bench.gui.look import tint
from bench.gui.setup.wording import meaning, title
from bench.gui.widgets import FLUSH, column, plain_label, plain_tip, row
from bench.setup.questions import Question


class Choice(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the form must not change an answer.


class Remark(QWidget):
    """A line of text that takes room only when there is something to say."""

    def __init__(self) -> None:
        super().__init__()
        self._label = plain_label(wrap=True)
        self._label.setMinimumWidth(100)
        self.setLayout(column(self._label, margins=FLUSH))
        self.hide()

    @property
    def text(self) -> str:
        return self._label.text()

    def say(self, text: str, colour: str = "bad") -> None:
        self._label.setText(f"⚠ {text}" if text else "")
        tint(self._label, colour)
        self.setVisible(bool(text))


class Row(QWidget):
    def __init__(self, question: Question, answered: Callable[[Question, str], object]) -> None:
        super().__init__()
        self.question, self.label, self.remark = question, plain_label(), Remark()
        self.editor: QLineEdit | QComboBox | QCheckBox

        def give(text: str) -> None:
            answered(self.question, text)

        if question.kind == "switch":
            self.editor = QCheckBox(meaning(question.key).partition(".")[0][:32])
            self.editor.toggled.connect(lambda on: give("true" if on else ""))
        elif question.kind == "address":
            self.editor = box = Choice()
            box.setEditable(True)
            box.setCompleter(None)  # type: ignore[arg-type]  # COM1 must not become COM10.
            box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            box.editTextChanged.connect(give)
        elif question.choices:
            self.editor = box = Choice()
            empty = "choose…" if question.required else "none"
            named = question.default not in ("", "none")
            box.addItem(f"{question.default} (default)" if named else empty, "")
            for choice in question.choices:
                box.addItem(choice, choice)
            box.currentIndexChanged.connect(lambda: give(box.currentData()))
        else:
            self.editor = QLineEdit()
            self.editor.textEdited.connect(give)
        self.line = row((self.editor, 1))
        self.setLayout(column(self.line, self.remark, margins=FLUSH, spacing=2))

    def describe(self, question: Question) -> None:
        self.question = question
        self.label.setText(title(question.key) + (" *" if question.required else ""))
        self.editor.setAccessibleName(title(question.key))
        unit = f"in {question.unit}" if question.unit else ""
        lines = [
            meaning(question.key),
            f"Write it with its unit, such as {question.unit}." if unit else "",
            "Required." if question.required else "",
            f"Default: {question.default}" if question.default else "",
        ]
        tip = "\n".join(filter(None, lines))
        for widget in (self.label, self.editor):
            widget.setToolTip(plain_tip(tip) if tip else "")
        hint = f"{question.default} (default)" if question.default else unit
        line = self.editor.lineEdit() if isinstance(self.editor, QComboBox) else self.editor
        if isinstance(line, QLineEdit):
            line.setPlaceholderText("port or VISA resource" if question.kind == "address" else hint)

    def show_answer(self, text: str) -> None:
        editor = self.editor
        with QSignalBlocker(editor):
            if isinstance(editor, QCheckBox):
                editor.setChecked(bool(text))
            elif isinstance(editor, QLineEdit):
                editor.setText(text)
                editor.setCursorPosition(0)
            elif editor.isEditable():
                editor.setEditText(text)
            else:
                if editor.findData(text) < 0:
                    editor.addItem(text, text)
                editor.setCurrentIndex(editor.findData(text))

    def offer(self, addresses: Mapping[str, str]) -> None:
        box = self.editor
        assert isinstance(box, QComboBox)
        with QSignalBlocker(box):
            text = box.currentText()
            box.clear()
            for index, (address, description) in enumerate(addresses.items()):
                box.addItem(address)
                box.setItemData(index, plain_tip(description), Qt.ItemDataRole.ToolTipRole)
            box.setCurrentIndex(-1)
            box.setEditText(text)
