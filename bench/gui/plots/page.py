"""The plots, with what steers them: pause, span, cursors, channels and a picture."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QMenu,
    QPushButton,
    QSplitter,
    QWidget,
)

from bench.analysis.shaft_texts import shaft_lines, stored_fit
from bench.gui.look import words
from bench.gui.plots.channels import Group, groups_of
from bench.gui.plots.readout import Readout
from bench.gui.plots.stack import Stack
from bench.gui.session import Session
from bench.gui.widgets import (
    column,
    heading,
    holder,
    plain_label,
    plain_title,
    push_button,
    row,
    yielding,
)
from bench.viewing.live import LiveView
from bench.viewing.stored import StoredView
from bench.viewing.view import RunView
from scenarios.errors import InputError

_SPANS = {"Whole run": 0.0, "Last 10 min": 600.0, "Last minute": 60.0, "Last 10 s": 10.0}
_WELCOME = (
    "Press Run to watch the demo: on the simulated bench, a vehicle loses thrust, and then a rope "
    "fouls its propeller.\n\nTo use your own instruments, open the Bench tab.\n"
    "To look at a recording or a log, drop it here."
)


class PlotsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._view: RunView | None = None  # the session's, or a copy of it while paused
        self._groups: dict[str, Group] = {}
        self._layout_of: object = None  # what the panels were arranged for
        self._zoom: tuple[float, float] | None = None
        self._build()
        session.shown.connect(self._take)
        session.advanced.connect(self._advance)
        session.restyled.connect(partial(self.redraw, anew=True))
        self._take()

    @property
    def range(self) -> tuple[float, float]:
        view, span = self._view, _SPANS[self.span.currentText()]
        assert view
        if self._zoom:
            return self._zoom
        if span:
            return (start := max(view.end - span, view.start)), start + span
        planned = view.plan.scenario.duration if isinstance(view, LiveView) else 0.0
        # Of a long scenario, only as much as keeps the past readable.
        return view.start, max(view.end, min(planned, max(4 * view.end, 300)), view.start + 1)

    def redraw(self, anew: bool = False) -> None:
        if anew:
            self._layout_of = None
        if (view := self._view) is None or not self.isVisible():
            return
        under_way = "vehicle" in view.streams and bool(view.at("vehicle"))
        if (layout := (len(view.streams) - len(view.captures), under_way)) != self._layout_of:
            self._layout_of, self._groups = layout, groups_of(view)
            self.stack.arrange(view, [g for key, g in self._groups.items() if self._is_shown(key)])
        self.stack.draw(*self.range)

    def show_channel(self, key: str, shown: bool) -> None:
        self._session.settings.setValue(f"channels/{key}", shown)
        self.redraw(anew=True)
        self._measure()

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def _build(self) -> None:
        self.title, self.welcome = yielding(heading(), "Run"), plain_label(_WELCOME, wrap=True)
        self.welcome.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.fit = plain_label(wrap=True, selectable=True)
        self.pause = _switch("Pause", "Hold the plots while the run goes on", "Ctrl+Space")
        self.cursors = _switch("Cursors", "Measure between two times", "Ctrl+K")
        self.pause.toggled.connect(self._set_paused)
        self.cursors.toggled.connect(self._set_cursors)
        self.span = QComboBox()
        self.span.addItems(list(_SPANS))
        self.span.setToolTip("The time on show. The wheel zooms, and dragging moves")
        self.span.activated.connect(self._unzoom)
        self.span.currentIndexChanged.connect(self._unzoom)
        self.channels = push_button("Channels", "Choose what is plotted")
        self.channels.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self._list_channels, menu))
        self.picture = push_button(
            "Picture…", "Save the plots as a PNG file", self._ask_for_picture
        )

        self.stack, self.readout = Stack(), Readout(self._session)
        self.stack.zoomed.connect(self._zoomed)
        self.stack.resized.connect(self.redraw)
        self.stack.dragged.connect(lambda: self._session.move_to(self.stack.cursors[0]))
        self.stack.dropped.connect(self._measure)
        self.readout.hide()
        self._splitter = QSplitter(Qt.Orientation.Vertical)
        self._splitter.addWidget(self.stack)
        self._splitter.addWidget(self.readout)
        self._splitter.setSizes([680, 320])

        controls = self.pause, self.span, self.cursors, self.channels, self.picture
        self._bar = holder(row((self.title, 1), *controls, margins=(4, 0, 0, 0)))
        parts = self._bar, self.fit, (self._splitter, 1), (self.welcome, 1)
        self.setLayout(column(*parts, margins=(4, 4, 4, 4), spacing=4))

    def _take(self) -> None:
        view, result = self._session.view, self._session.result
        # When a run's recording takes the place of its live view, the user's zoom stays.
        goes_on = isinstance(self._view, LiveView) and view and result and view.path == result.file
        zoom, self._view = self._zoom if goes_on else None, view
        if not goes_on:
            self.cursors.setChecked(False)
        elif self.stack.cursors:
            self._session.move_to(self.stack.cursors[0])
        self.pause.setChecked(False)
        self.pause.setVisible(isinstance(view, LiveView))
        self._zoom = zoom
        self.welcome.setVisible(view is None)
        self._bar.setVisible(view is not None)
        self._splitter.setVisible(view is not None)
        self.title.setText(_describe(view) if view else "")
        self.fit.setText(_shaft_fit(view) if isinstance(view, StoredView) else "")
        self.fit.setVisible(bool(self.fit.text()))
        self.redraw(anew=True)
        self._measure()

    def _advance(self) -> None:
        if not self.pause.isChecked():
            self.redraw()

    def _set_paused(self, paused: bool) -> None:
        view = self._view = self._session.view
        if paused and isinstance(view, LiveView):
            self._view = view.frozen()
            self.stack.look_at(self._view)
        elif isinstance(view, LiveView):
            self._zoom = None
            self.cursors.setChecked(False)
            self.stack.look_at(view)
        self.redraw()

    def _zoomed(self, start: float, end: float) -> None:
        self._zoom = start, end
        self._hold()
        self.redraw()

    def _hold(self) -> None:
        self.pause.setChecked(isinstance(self._view, LiveView))

    def _unzoom(self) -> None:
        self._zoom = None
        self.redraw()

    def _set_cursors(self, shown: bool) -> None:
        times = []
        if shown and self._view:
            self._hold()
            start, end = self.range[0], min(self.range[1], self._view.end)
            times = [start + share * (end - start) for share in (1 / 3, 2 / 3)]
        self.stack.set_cursors(times)
        self.readout.setVisible(shown)
        self._session.move_to(times[0] if times else None)
        self._measure()

    def _measure(self) -> None:
        self.readout.forget()
        if self._view and self.stack.cursors:
            groups = [panel.group for panel in self.stack.panels]
            self.readout.measure(self._view, groups, *self.stack.cursors)

    def _is_shown(self, key: str) -> bool:
        return bool(self._session.settings.value(f"channels/{key}", self._groups[key].usual, bool))

    def _list_channels(self, menu: QMenu) -> None:
        menu.clear()
        places = {"": menu}
        for key, group in self._groups.items():
            stream = key.rpartition("/")[0]
            if stream not in places:
                title = words(stream).replace("/", ": ")
                places[stream] = menu.addMenu(plain_title(title[:1].upper() + title[1:]))
            action = places[stream].addAction(plain_title(group.heading))
            action.setCheckable(True)
            action.setChecked(self._is_shown(key))
            action.toggled.connect(partial(self.show_channel, key))

    def _ask_for_picture(self) -> None:
        name = self._view.path.stem if self._view and self._view.path else "plots"
        notices = self._session.notices
        notices.choose_file("Save the plots", "Pictures (*.png)", self._save_picture, f"{name}.png")

    def _save_picture(self, path: Path) -> None:
        if path.suffix.lower() == ".png" and self.stack.grab().save(str(path)):
            self._session.notices.note(f"Saved {path}")
        else:
            self._session.notices.tell(f"{path} cannot be written. Choose another .png file.")


def _switch(text: str, tip: str, key: str) -> QPushButton:
    button = push_button(text, f"{tip} ({key})")
    button.setCheckable(True)
    button.setShortcut(QKeySequence(key))
    return button


def _shaft_fit(view: StoredView) -> str:
    try:
        fit = stored_fit(view.texts, str(view.path))
    except InputError as error:
        return f"⚠ {error}"
    lines = shaft_lines(fit) if fit else ()
    return "\n".join(f"{name.capitalize()}: {text}" if name else text for name, text in lines)


def _describe(view: RunView) -> str:
    attributes = view.attributes
    parts = [
        attributes.get("name"),
        "simulated" if attributes["simulated"] else attributes.get("bench"),
        attributes.get("outcome"),
        str(attributes.get("start_time", ""))[:19].replace("T", " "),
    ]
    return "  ·  ".join(str(part) for part in parts if part)
