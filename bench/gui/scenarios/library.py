"""The dock from which scenarios are chosen, given their parameters, and queued."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QFrame,
    QLineEdit,
    QScrollArea,
    QWidget,
)

from bench.gui.look import words
from bench.gui.scenarios.check_line import show_check
from bench.gui.scenarios.document import Document
from bench.gui.scenarios.queue import Entry, QueuePanel
from bench.gui.scenarios.shelf import Shelf
from bench.gui.session import Session
from bench.gui.widgets import (
    column,
    elided,
    heading,
    plain_label,
    plain_tip,
    push_button,
    row,
    yielding,
)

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
        self.title, self.summary = (
            yielding(heading(), "Scenario"),
            yielding(plain_label(wrap=True), "Check"),
        )
        self.browse = push_button("Open…", "Open a scenario file", document.browse)
        self.edit = push_button("Edit", "Show the scenario's text and timeline")
        self.add = push_button(
            "Add to queue",
            "Queue the scenario as it stands now, with these parameter values",
            lambda: self.queue.add(Entry(document.name, document.draft)),
        )
        chosen = self.title, self.form, self.summary, row(self.browse, self.edit, self.add)
        self.setLayout(
            column((self.shelf, 3), *chosen, (self.queue, 2), margins=(4, 4, 4, 4), spacing=5)
        )
        for signal in (document.edited, document.checked, session.restyled):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        self.title.setText(self._document.name + " (not saved)" * self._document.unsaved)
        show_check(self.summary, self._document.preview)
