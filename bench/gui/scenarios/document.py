"""The current scenario: its text, its file, its parameter values, and its latest check."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from bench.gui.jobs import Job, explain
from bench.gui.session import Session
from bench.planning.preview import Preview, preview, preview_apart
from bench.planning.scenario_draft import Draft, read_draft
from scenarios.document import read_text
from scenarios.errors import InputError

_KINDS = "Scenarios (*.yaml *.yml)"
_PAUSE_MS = 250  # in typing, before a check
_MOST_RECENT = 8
_NEW = """\
name: New scenario
parameters: {cruise: 1500 rpm}
steps:
  - speed: {to: $cruise, over: 2 s}
  - hold: 5 s
"""


class Document(QObject):
    replaced = Signal()  # by another scenario
    filed = Signal()  # it has another file, or was saved
    edited = Signal()
    checked = Signal()
    draft: Draft
    _saved: str

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._checking = session, False
        self.turn = threading.Lock()
        """Held by a check in this process. A run waits for it, to have the interpreter free."""
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._check)
        session.bench_changed.connect(self._outdate)
        self._take(read_draft("demo"))

    @property
    def unsaved(self) -> bool:
        return self.draft.text != self._saved

    @property
    def recent(self) -> list[str]:
        stored = self._session.settings.value("recent_scenarios") or []
        return list(stored) if isinstance(stored, list) else [str(stored)]

    def new(self) -> None:
        self._leave(partial(self._take, Draft(_NEW)))

    def open(self, source: str | Path) -> None:
        try:
            self._leave(partial(self._take, read_draft(source)))
        except InputError as error:
            self._session.notices.tell(str(error))

    def browse(self) -> None:
        self._session.notices.choose_file("Open a scenario", _KINDS, self.open)

    def set_text(self, text: str) -> None:
        if text != self.draft.text:
            self.draft = replace(self.draft, text=text)
            self._outdate()

    def set_value(self, name: str, value: str) -> None:
        """An empty one leaves the parameter as the text has it."""
        values = {**self.draft.values, name: value.strip()}
        values = {key: each for key, each in values.items() if each not in ("", self.declared[key])}
        self.draft = replace(self.draft, values=values)
        self._outdate()

    def save(self) -> None:
        path = self.draft.path
        if path is None or self.draft.in_library:
            self.save_as()
        elif self._changed_outside(path):
            text = f"{path} was changed by another program since it was opened."
            self._confirm(text, "Overwrite it", partial(self._write, path))
        else:
            self._write(path)

    def save_as(self) -> None:
        name = Path(self.draft.file).with_suffix(".yaml")
        self._session.notices.choose_file("Save the scenario", _KINDS, self._write, save_as=name)

    def _changed_outside(self, path: Path) -> bool:
        with suppress(InputError):
            return read_text(path) != self._saved
        return path.exists()

    def _write(self, path: Path) -> None:
        try:
            self.draft = self.draft.saved_as(path)
        except InputError as error:
            self._session.notices.tell(str(error))
            return
        self._session.notices.note(f"Saved {path}")
        self._file()

    def _leave(self, then: Callable[[], object]) -> None:
        if self.unsaved:
            self._confirm(f"Changes to {self.name} are not saved.", "Discard them", then)
        else:
            then()

    def _confirm(self, text: str, go: str, then: Callable[[], object]) -> None:
        about = self.draft.path
        self._session.notices.confirm(text, go, lambda: self.draft.path == about and then())

    def _take(self, draft: Draft) -> None:
        self.draft, self.name, self.preview = draft, draft.plain_name, Preview()
        self.declared: dict[str, str] = {}  # the parameters, with the text's own values
        self._saved, self.is_checked = draft.text, False
        self.replaced.emit()
        self._file()

    def _file(self) -> None:
        self._saved = self.draft.text
        if self.draft.path and not self.draft.in_library:
            recent = list(dict.fromkeys([str(self.draft.path), *self.recent]))
            self._session.settings.setValue("recent_scenarios", recent[:_MOST_RECENT])
        self.filed.emit()
        self._outdate(0)

    def _outdate(self, wait: int = _PAUSE_MS) -> None:
        self.is_checked = False
        self._pause.start(wait)
        self.edited.emit()

    def _check(self) -> None:
        if self._checking:
            self._pause.start(_PAUSE_MS)
            return
        draft, bench, busy = self.draft, self._session.bench, self._session.busy

        def work() -> Preview:
            if busy:
                return preview_apart(draft, bench)
            with self.turn:
                return preview(draft, bench)

        self._checking = True
        Job("Checking").start(work, self._session.post, self._show)

    def _show(self, found: Preview, error: Exception | None) -> None:
        self._checking = False
        if self._pause.isActive():
            return  # Something has changed meanwhile.
        self.preview = Preview(problem=explain(error)) if error else found
        if heading := self.preview.heading:
            before, self.declared, self.name = self.declared, heading.parameters, heading.name
            # A value that is rewritten in the text wins over the form's.
            values = self.draft.values
            kept = {key: values[key] for key in values if self.declared.get(key) == before[key]}
            if kept != values:
                self.draft = replace(self.draft, values=kept)
                self._outdate(0)
                return
        self.is_checked = True
        self.checked.emit()
