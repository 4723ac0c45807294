"""The page on which a scenario is written, with its preview beside it."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter, QWidget

from bench.gui.look import tint
from bench.gui.scenarios.check_line import show_check
from bench.gui.scenarios.document import Document
from bench.gui.scenarios.editor import Editor
from bench.gui.scenarios.examples import EXAMPLES
from bench.gui.scenarios.preview import PreviewPanel
from bench.gui.session import Session
from bench.gui.widgets import (
    FLUSH,
    column,
    holder,
    plain_label,
    plain_tip,
    push_button,
    row,
    yielding,
)


class EditorPage(QWidget):
    def __init__(self, session: Session, document: Document) -> None:
        super().__init__()
        self._document = document
        self.editor, self.preview = Editor(), PreviewPanel()
        self.file, self.check = (
            yielding(plain_label(), "File"),
            yielding(plain_label(wrap=True), "Check"),
        )
        self.locate = push_button(
            "Go to the line", "Put the cursor where the problem is", self._find
        )
        self.new = push_button("New", act=document.new)
        self.open = push_button("Open…", act=document.browse)
        self.save = push_button("Save", act=document.save)
        self.save_as = push_button("Save as…", act=document.save_as)
        self.insert = push_button(
            "Insert step", "Add an example after the step that the cursor is in"
        )
        self.insert.setMenu(menu := QMenu(self))
        for group in EXAMPLES:
            menu.addSeparator()
            for title, step in group.items():
                menu.addAction(title, partial(self.editor.insert_step, step))
        self._arrange()
        self._load()
        self.editor.document().contentsChange.connect(self._typed)
        document.replaced.connect(self._load)
        document.edited.connect(self._name)
        document.checked.connect(self._show)
        session.restyled.connect(self._restyle)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _arrange(self) -> None:
        bar = row(self.new, self.open, self.save, self.save_as, self.insert, 8, (self.file, 1))
        left = holder(column((self.editor, 1), row((self.check, 1), self.locate), margins=FLUSH))
        halves = QSplitter(childrenCollapsible=False)
        halves.addWidget(left)
        halves.addWidget(self.preview)
        halves.setSizes([1050, 950])
        self.setLayout(column(bar, (halves, 1), margins=(6, 6, 6, 6)))

    def _load(self) -> None:
        self._loading = True
        self.editor.load(self._document.draft.text)
        self._loading = False
        self._name()
        self._show()

    def _typed(self) -> None:
        if not self._loading:
            self._document.set_text(self.editor.toPlainText())

    def _name(self) -> None:
        draft = self._document.draft
        name = draft.path.name if draft.path else draft.file
        remarks = ["not saved"] * self._document.unsaved
        remarks += ["from the library: Save makes a copy"] * draft.in_library
        self.file.setText(" · ".join([name, *remarks]))
        self.file.setToolTip(plain_tip(draft.file))
        tint(self.file, "text" if self._document.unsaved else "muted")

    def _show(self) -> None:
        if self.isVisible():
            preview = self._document.preview
            show_check(self.check, preview)
            self.editor.mark(preview.line)
            self.locate.setVisible(preview.line is not None)
            self.preview.display(preview)

    def _find(self) -> None:
        self.editor.go_to(self.editor.wrong_line or 1)

    def _restyle(self) -> None:
        self.editor.highlighter.rehighlight()
        self._name()
        self._show()
