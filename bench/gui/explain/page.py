"""What the explaining pages share: a sentence, a canvas, and redrawing only when it is of use."""

from collections.abc import Callable, Iterator

import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bench.gui.jobs import Job
from bench.gui.look import colour
from bench.gui.session import Session
from bench.gui.widgets import FLUSH, column, holder, plain_label, push_button, row
from bench.viewing.verdict_rows import NothingToShow
from bench.viewing.view import RunView
from scenarios.errors import InputError

_REST_MS, _REST_IN_RUN_MS = 100, 500


class ExplainPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.sentence, self.when = plain_label(wrap=True, selectable=True), plain_label()
        # Two lines, so that the plots do not jump as the sentence changes.
        self.sentence.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.latest = push_button(
            "Latest", "Leave the chosen moment and follow the latest", lambda: session.move_to(None)
        )
        self.reason = plain_label(wrap=True)
        self.reason.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.reason.setMargin(40)
        self.canvas = pg.GraphicsLayoutWidget()
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.canvas.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.canvas.ci.setContentsMargins(4, 4, 10, 2)

        self.bar = row((self.sentence, 1), self.when, self.latest)
        self.middle = row((self.canvas, 1))
        self._body = holder(column(self.bar, (self.middle, 1), margins=FLUSH))
        self.setLayout(column(self._body, self.reason, margins=(6, 4, 6, 4)))

        self._stale, self._is_loaded = True, False
        self._loading: Job | None = None
        self._building: Iterator[None] | None = None
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._refresh)
        session.shown.connect(self.start_over)
        session.restyled.connect(self.rebuild)
        session.advanced.connect(self.redraw)
        session.moved.connect(self.follow_moment)

    def build(self, view: RunView) -> Iterator[None]:
        """Fill the empty canvas. Panels are slow to make, so each yield lets the window breathe.

        Like `draw`, it may raise NothingToShow.
        """
        raise NotImplementedError

    def draw(self, view: RunView) -> None:
        raise NotImplementedError

    def start_over(self) -> None:
        self.rebuild()

    def follow_moment(self) -> None:
        self.redraw()

    def rebuild(self) -> None:
        self._building = None
        self._rest.stop()
        self.redraw()

    def redraw(self) -> None:
        """Now or, if that has just been done, after a rest."""
        self._stale = True
        if not self._rest.isActive():
            self._refresh()

    def load_first(self, load: Callable[[], object]) -> None:
        """Raises NothingToShow until a thread has loaded the diagnosers' slow libraries."""

        def loaded(_: object) -> None:
            self._is_loaded = True
            self.rebuild()

        if self._is_loaded:
            return
        title = "Preparing the explanation"
        if self._loading is None or self._loading.cancelled:
            self._loading = self.session.start_job(title, lambda _: load(), loaded)
        raise NothingToShow(f"{title}…")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._stale |= self._building is None
        self._refresh()

    def _refresh(self) -> None:
        if not self._stale or not self.isVisible():
            return
        self._stale = False
        self._rest.start(_REST_IN_RUN_MS if self.session.busy else _REST_MS)
        self.latest.setEnabled(self.session.moment is not None)
        try:
            self._draw(self.session.view)
            self.reason.clear()
        except (NothingToShow, InputError) as why:
            self._building = None
            self.reason.setText(str(why))
        self._body.setVisible(not self.reason.text())
        self.reason.setVisible(bool(self.reason.text()))

    def _draw(self, view: RunView | None) -> None:
        if view is None:
            raise NothingToShow("No run is on show. Run a scenario, or open one on the Runs page.")
        if self._building is None:
            self.canvas.setUpdatesEnabled(False)
            self.canvas.clear()
            self.canvas.setBackground(colour("base"))
            self._building = self.build(view)
        for _ in self._building:
            self._stale = True
            self._rest.start(0)
            return
        self.canvas.setUpdatesEnabled(True)
        self.draw(view)
