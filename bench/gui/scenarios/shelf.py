"""The list of recent files and library scenarios, each with its description."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)
from shiboken6 import isValid

from bench.gui.jobs import Job
from bench.gui.look import colour
from bench.gui.scenarios.document import Document
from bench.gui.session import Session
from bench.gui.widgets import plain_tip
from bench.planning.scenario_draft import Draft, Heading, read_draft
from scenarios.errors import InputError
from scenarios.scenario import LIBRARY, library_names

_PATH, _DESCRIPTION = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.AccessibleDescriptionRole
_LONGEST = 20_000  # characters of a file that is parsed only for its description
Index = QModelIndex | QPersistentModelIndex


class Shelf(QListWidget):
    def __init__(self, session: Session, document: Document) -> None:
        super().__init__()
        self._session, self._document = session, document
        self._headings: dict[str, Heading] = {}
        self._items: dict[str, QListWidgetItem] = {}
        self.setAccessibleName("Library and recent scenarios")
        self.setItemDelegate(_TwoLines(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setMinimumHeight(80)
        self.itemSelectionChanged.connect(self._chosen)
        # Later, because the list cannot be rebuilt inside its own click.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._fill)
        document.filed.connect(self._refile)
        self._refile()
        self._fill()

    def item_of(self, name: str) -> QListWidgetItem:
        """By the file's name without its suffix."""
        return next(item for path, item in self._items.items() if Path(path).stem == name)

    def _refile(self) -> None:
        self._headings.pop(str(self._document.draft.path), None)
        self._soon.start()

    def _chosen(self) -> None:
        for item in self.selectedItems():
            if item.data(_PATH) != str(self._document.draft.path):
                self._document.open(item.data(_PATH))
        self._soon.start()  # If it was not opened, the mark goes back.

    def _fill(self) -> None:
        names = sorted(library_names(), key=lambda name: name != "demo")
        library = [str(LIBRARY.resolve() / f"{name}.yaml") for name in names]
        recent = self._document.recent
        self.blockSignals(True)
        # Files keep their places while the user goes through them.
        if {*recent, *library} != set(self._items):
            self.clear()
            self._items = {}
            for title, paths in (("Recent files", recent), ("Library", library)):
                if paths and recent:
                    QListWidgetItem(title, self).setFlags(Qt.ItemFlag.NoItemFlags)
                for path in paths:
                    self._items[path] = item = QListWidgetItem(
                        Draft("", Path(path)).plain_name, self
                    )
                    item.setData(_PATH, path)
        if current := self._items.get(str(self._document.draft.path)):
            self.setCurrentItem(current)
            current.setSelected(True)
        else:
            self.clearSelection()
        self.blockSignals(False)
        self._describe({})
        if unread := [path for path in self._items if path not in self._headings]:
            Job("Reading").start(lambda: _read(unread), self._session.post, self._describe)

    def _describe(self, headings: dict[str, Heading] | None, _: object = None) -> None:
        if not isValid(self):
            return  # The window went while the files were read.
        self._headings |= headings or {}
        for path, item in self._items.items():
            if heading := self._headings.get(path):
                file, is_own = (draft := Draft("", Path(path))).file, not draft.in_library
                # A copy may have the same name as its original.
                item.setText(Path(path).name if is_own else heading.name)
                item.setData(_DESCRIPTION, heading.description or file)
                item.setToolTip(plain_tip(f"{heading.description}\n{file}".strip()))


def _read(paths: list[str]) -> dict[str, Heading]:
    found = {path: Heading(Path(path).stem, "The file cannot be read.", {}) for path in paths}
    for path in paths:
        with suppress(InputError):
            draft = read_draft(path)
            heading = draft.heading if len(draft.text) < _LONGEST else None
            found[path] = heading or Heading(draft.plain_name, "", {})
    return found


class _TwoLines(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, option.fontMetrics.height() * (2 if index.data(_PATH) else 1) + 6)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        inks = [colour("text" if index.data(_PATH) else "muted"), colour("muted")]
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, option.palette.highlight())
            inks = [option.palette.color(QPalette.ColorRole.HighlightedText)] * 2
        elif not index.data(_PATH):
            painter.fillRect(option.rect, colour("muted", 30))
        box, font = option.rect.adjusted(6, 3, -4, 0), painter.font()
        for line, text in enumerate((index.data(), index.data(_DESCRIPTION) or "")):
            font.setBold(line == 0)
            painter.setFont(font)
            painter.setPen(inks[line])
            metrics, text = painter.fontMetrics(), " ".join(text.split())
            painter.drawText(
                box, metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            )
            box.setTop(box.top() + metrics.height())
        painter.restore()
