"""Esc and the Stop button reach the bench, whatever has the keyboard and the mouse."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QShortcut
from PySide6.QtWidgets import QApplication, QWidget

from bench.gui.session import Session


class Stopping(QObject):
    def __init__(self, session: Session, button: QWidget, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._button = session, button
        context = Qt.ShortcutContext.ApplicationShortcut  # from a floating dock or a dialog too
        escape = QShortcut(QKeySequence(Qt.Key.Key_Escape), window, context=context)
        escape.activated.connect(self._escape)
        escape.activatedAmbiguously.connect(self._escape)
        session.ticked.connect(self._watch_popup)

    def eventFilter(self, popup: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            self._session.stop()
        elif isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress:
            assert isinstance(popup, QWidget)
            if _is_over(self._button, event) and not _is_over(popup, event):
                self._session.stop()
        return False

    def _watch_popup(self) -> None:
        """An open menu or list takes the first key or click for itself."""
        if popup := QApplication.activePopupWidget():
            popup.installEventFilter(self)
            (popup.focusWidget() or popup).installEventFilter(self)

    def _escape(self) -> None:
        self._session.stop()
        if dialog := self._session.notices.file_dialog:
            dialog.reject()


def _is_over(widget: QWidget, event: QMouseEvent) -> bool:
    return widget.rect().contains(widget.mapFromGlobal(event.globalPosition().toPoint()))
