"""The tabs in the middle. Each page is loaded when it is first wanted, for a quick start."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from bench.gui.session import Session
from bench.gui.widgets import FLUSH, column, holder


def lazily(session: Session, module: str, name: str) -> Callable[[], QWidget]:
    return lambda: getattr(import_module(f"bench.gui.{module}"), name)(session)


class Pages(QTabWidget):
    added = Signal(str)  # the page of this title has been made

    def __init__(self, makers: Mapping[str, Callable[[], QWidget]]) -> None:
        super().__init__()
        self.setDocumentMode(True)
        self._makers = dict(makers)
        self.titles = list(makers)
        self.made: dict[str, Any] = {}
        self._layouts = {title: column(margins=FLUSH) for title in makers}
        for number, (title, layout) in enumerate(self._layouts.items(), 1):
            self.setTabToolTip(self.addTab(holder(layout), title), f"Ctrl+{number}")
        self.currentChanged.connect(lambda index: self.turn_to(self.titles[index]))
        self.turn_to(self.titles[0])

    @property
    def title(self) -> str:
        return self.titles[self.currentIndex()]

    def turn_to(self, title: str) -> Any:
        self._make(title)
        self.setCurrentIndex(self.titles.index(title))
        return self.made[title]

    def make_all(self) -> None:
        """Before manual control, which stops if the window hangs for a second."""
        for title in self.titles:
            self._make(title)

    def _make(self, title: str) -> None:
        if title not in self.made:
            self.made[title] = self._makers[title]()
            self._layouts[title].addWidget(self.made[title])
            self.added.emit(title)
