"""The dock from which scenarios are chosen, given their parameters, and queued."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from bench.gui.look import elided, plain_label, plain_tip, words
from bench.gui.scenarios.document import Document
from bench.gui.scenarios.parts import show_check, title_label, yielding_label
from bench.gui.scenarios.queue import Entry, QueuePanel
from bench.gui.scenarios.shelf import Shelf
from bench.gui.session import Session

_ROWS_IN_SIGHT = 4
_MOST_FIELDS = 100


class ParameterForm(QScrollArea):
    def __init__(self, document: Document) -> None:
        super().__init__(widgetResizable=True)
        self._document = document
        self._declared: dict[str, str] = {}
        self.fields: dict[str, QLineEdit] = {}
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()
        document.replaced.connect(self._build)
        document.checked.connect(self._follow)

    def _follow(self) -> None:
        if self._declared != self._document.declared:
            self._build()

    def _build(self) -> None:
        self._declared, self.fields = self._document.declared, {}
        form = QFormLayout(sheet := QWidget())
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(3)
        for name, value in list(self._declared.items())[:_MOST_FIELDS]:
            field = QLineEdit(self._document.draft.values.get(name, value), placeholderText=value)
            field.setCursorPosition(0)
            field.setAccessibleName(name)
            field.setToolTip(plain_tip(f"{name}, with its unit. The scenario has {value}."))
            field.textEdited.connect(partial(self._document.set_value, name))
            label = plain_label()
            label.setText(elided(label, words(name), 110))
            form.addRow(label, field)
            self.fields[name] = field
        self.setWidget(sheet)
        share = min(1, _ROWS_IN_SIGHT / max(len(self.fields), 1))
        self.setFixedHeight(round(sheet.sizeHint().height() * share))
        self.setVisible(bool(self.fields))


class LibraryPanel(QWidget):
    def __init__(self, session: Session, document: Document) -> None:
        super().__init__()
        self._document = document
        self.shelf, self.form = Shelf(session, document), ParameterForm(document)
        self.queue = QueuePanel(session)
        self.title, self.summary = title_label("Scenario"), yielding_label("Check")
        self.browse, self.edit = QPushButton("Open…"), QPushButton("Edit")
        self.add = QPushButton("Add to queue")
        self.browse.setToolTip("Open a scenario file")
        self.edit.setToolTip("Show the scenario's text and timeline")
        self.add.setToolTip("Queue the scenario as it stands now, with these parameter values")
        row = QHBoxLayout()
        for button in (self.browse, self.edit, self.add):
            row.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.setSpacing(5)
        layout.addWidget(self.shelf, 3)
        for widget in (self.title, self.form, self.summary):
            layout.addWidget(widget)
        layout.addLayout(row)
        layout.addWidget(self.queue, 2)
        self.browse.clicked.connect(document.browse)
        self.add.clicked.connect(lambda: self.queue.add(Entry(document.name, document.draft)))
        for signal in (document.edited, document.checked, session.restyled):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        self.title.setText(self._document.name + " (not saved)" * self._document.unsaved)
        show_check(self.summary, self._document.preview)
