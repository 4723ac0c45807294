"""The current scenario and the queue, and the way from them to a run."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from bench.analysis.guests.guest import find_diagnosers
from bench.gui.conductor import Conductor
from bench.gui.jobs import Job
from bench.gui.scenarios.document import Document
from bench.gui.scenarios.library import LibraryPanel
from bench.gui.scenarios.queue import REFUSED, RUNNING, WAITING, Entry
from bench.gui.session import Session
from bench.planning.plan import Plan, make_plan
from bench.planning.run_list import describe, ends_the_list
from scenarios.errors import InputError

if TYPE_CHECKING:
    from bench.gui.scenarios.page import EditorPage


class ScenarioDesk(QObject):
    changed = Signal()  # `run_title` or `unsaved` may have
    edit_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._page: EditorPage | None = None
        self._checking: Job | None = None
        self._asked_for: object = None  # what the last Run was for
        self.document = Document(session)
        self.library = LibraryPanel(session, self.document)
        self.queue = self.library.queue
        for signal in (self.document.edited, self.document.checked, self.queue.changed):
            signal.connect(self.changed)
        self.changed.connect(self._withdraw)
        self.library.edit.clicked.connect(self.edit_requested)
        self.library.shelf.itemDoubleClicked.connect(self.edit_requested)
        session.bench_changed.connect(self.cancel)
        session.stopped.connect(self.cancel)

    @property
    def run_title(self) -> str:
        waiting = len(self.queue.waiting)
        return f"Run queue ({waiting})" if waiting else f"Run {self.document.name}"

    @property
    def unsaved(self) -> bool:
        return self.document.unsaved

    def editor_page(self) -> "EditorPage":
        from bench.gui.scenarios.page import EditorPage

        self._page = self._page or EditorPage(self._session, self.document)
        return self._page

    def open(self, source: str | Path) -> None:
        """A file or a library name. Unsaved text stays until the user agrees to discard it."""
        self.document.open(source)

    def save(self) -> None:
        self.document.save()

    def run(self) -> None:
        if self._session.busy:
            self._session.notices.tell("The bench is in use. Wait for it, or press Stop.")
            return
        self.cancel()
        self._asked_for = self._wanted
        queued = self.queue.waiting
        entries = queued or [Entry(self.document.name, self.document.draft)]
        self._checking = self._session.start_job(
            "Checking", partial(self._plan, entries), partial(self._start, bool(queued))
        )

    def cancel(self) -> None:
        """A run that is still being checked does not start."""
        if self._checking:
            self._checking.cancel()

    @property
    def _wanted(self) -> object:
        draft = self.document.draft
        return set(self.queue.waiting) or (draft.text, draft.values)

    def _withdraw(self) -> None:
        """Arming must not start a scenario, or a value, that has since been changed."""
        if self._asked_for not in (None, self._wanted):
            self._asked_for = None
            self.cancel()
            self._session.withdraw_arming()

    def _plan(self, entries: list[Entry], job: Job) -> dict[Entry, Plan]:
        plans, post = {}, self._session.post
        with self.document.turn:
            bench = self._session.loaded_bench()
            own = find_diagnosers(self._session.diagnosers)
            for number, entry in enumerate(entries):
                job.progress(f"Checking {entry.name}", number / len(entries))
                try:
                    plans[entry] = make_plan(entry.draft.scenario(), bench, diagnosers=own)
                except InputError as error:
                    post(partial(self.queue.mark, entry, REFUSED, str(error)))
                    raise InputError(f"Nothing was run. {entry.title}: {error}") from None
                post(partial(self.queue.mark, entry, WAITING))
        return plans

    def _start(self, queued: bool, plans: dict[Entry, Plan]) -> None:
        listed = list(plans.values())
        work = partial(self._run_all, plans, queued)
        self._session.conduct(listed[0].bench, describe(listed), work)

    def _run_all(self, plans: dict[Entry, Plan], queued: bool, conductor: Conductor) -> None:
        def mark(entry: Entry, state: str, detail: str = "") -> None:
            self._session.post(partial(self.queue.mark, entry, state, detail))

        # The order may have changed while the bench waited to be armed.
        for entry in [each for each in self.queue.entries if each in plans] if queued else plans:
            if queued and entry not in self.queue.entries:
                continue
            mark(entry, RUNNING)
            try:
                result = conductor.run(plans[entry])
            except Exception:
                mark(entry, WAITING)
                raise
            details = (result.reason, result.file)
            mark(entry, result.outcome, "\n".join(str(each) for each in details if each))
            if ends_the_list(result):
                return
