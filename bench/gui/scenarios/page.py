"""The page on which a scenario is written, with its preview beside it."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QSplitter, QVBoxLayout, QWidget

from bench.gui.look import plain_tip, tint
from bench.gui.scenarios.document import Document
from bench.gui.scenarios.editor import Editor
from bench.gui.scenarios.examples import EXAMPLES
from bench.gui.scenarios.parts import show_check, tool, yielding_label
from bench.gui.scenarios.preview import PreviewPanel
from bench.gui.session import Session


class EditorPage(QWidget):
    def __init__(self, session: Session, document: Document) -> None:
        super().__init__()
        self._document = document
        self.editor, self.preview = Editor(), PreviewPanel()
        self.file, self.check = yielding_label("File", False), yielding_label("Check")
        self.locate = tool("Go to the line", "Put the cursor where the problem is", self._find)
        self.new, self.open = QPushButton("New"), QPushButton("Open…")
        self.save, self.save_as = QPushButton("Save"), QPushButton("Save as…")
        self.insert = QPushButton("Insert step")
        self.insert.setToolTip("Add an example after the step that the cursor is in")
        self.insert.setMenu(menu := QMenu(self))
        for group in EXAMPLES:
            menu.addSeparator()
            for title, step in group.items():
                menu.addAction(title, partial(self.editor.insert_step, step))
        self._arrange()
        self.new.clicked.connect(document.new)
        self.open.clicked.connect(document.browse)
        self.save.clicked.connect(document.save)
        self.save_as.clicked.connect(document.save_as)
        self._load()
        self.editor.document().contentsChange.connect(self._typed)
        document.replaced.connect(self._load)
        document.edited.connect(self._name)
        document.checked.connect(self._show)
        session.restyled.connect(self._restyle)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _arrange(self) -> None:
        bar, foot = QHBoxLayout(), QHBoxLayout()
        for button in (self.new, self.open, self.save, self.save_as, self.insert):
            bar.addWidget(button)
        bar.addSpacing(8)
        bar.addWidget(self.file, 1)
        foot.addWidget(self.check, 1)
        foot.addWidget(self.locate)
        column = QVBoxLayout(left := QWidget())
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.editor, 1)
        column.addLayout(foot)
        halves = QSplitter(childrenCollapsible=False)
        halves.addWidget(left)
        halves.addWidget(self.preview)
        halves.setSizes([1050, 950])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.addLayout(bar)
        layout.addWidget(halves, 1)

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
