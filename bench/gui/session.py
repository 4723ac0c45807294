"""What every part of the window shares: the bench, the run on show, and the work under way."""

import tempfile
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from bench.analysis.result import Result
from bench.control.custody import Custody
from bench.gui.conductor import Conductor, Question
from bench.gui.jobs import Cancelled, Job, Mailbox, explain
from bench.gui.notices import Notices
from bench.planning.plan import Plan
from bench.recording.records import Outcome, Record
from bench.setup.benchfile import DEFAULT_PRESET, Bench, load_bench
from bench.state import state_folder
from bench.upkeep.unknown_motor import UnknownMotor
from bench.viewing.live import LiveView
from bench.viewing.stored import StoredView
from bench.viewing.view import RunView
from scenarios.errors import InputError

T = TypeVar("T")
FRAME_MS = 50
_STOPPED_BY = {
    Outcome.TRIPPED: "TRIPPED",
    Outcome.ERROR: "THE BENCH FAILED",
    Outcome.INTERRUPTED: "INTERRUPTED",
}


class Session(QObject):
    bench_changed = Signal()  # another bench was chosen, or its file was saved
    busy_changed = Signal()  # work on the bench began or ended
    shown = Signal()  # `view` is another
    advanced = Signal()  # a live `view` has grown; at most once a frame
    moved = Signal()  # `moment` has changed
    ended = Signal(object)  # a run's Result
    stopped = Signal()  # Stop was pressed
    restyled = Signal()  # the theme has changed
    ticked = Signal()  # each frame

    def __init__(self, out: Path, seed: int = 0) -> None:
        super().__init__()
        self.out, self.seed = out, seed
        self.settings = QSettings(str(state_folder() / "window.ini"), QSettings.Format.IniFormat)
        self.notices = Notices()
        self.bench = DEFAULT_PRESET  # a preset's name or a file; a new window never starts live
        self.pace = 1.0
        self.diagnosers: Sequence[str] = ()  # a lab's own
        self.view: RunView | None = None
        self.moment: float | None = None  # the time under the first cursor; None is the latest
        self.result: Result | None = None  # of the last run
        self.conductor: Conductor | None = None
        self.jobs: list[Job] = []
        self._mailbox, self._grown = Mailbox(), False
        self.post = self._mailbox.post
        """From any thread: have the window's thread make a call."""
        # Qt crashes if Python's own collector frees a widget from a job's thread.
        self._collector = GarbageCollector()
        self._timer = QTimer(self, interval=FRAME_MS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    @property
    def busy(self) -> bool:
        return self.conductor is not None

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="thrusterbench-", ignore_cleanup_errors=True)

    @property
    def scratch(self) -> Path:
        """A folder that goes when the window does."""
        return Path(self._scratch.name)

    def loaded_bench(self, incomplete: bool = False) -> Bench:
        """Read afresh. With `incomplete`, one whose motor is still to be measured will do."""
        try:
            return load_bench(self.bench)
        except InputError:
            if not incomplete:
                raise
        return UnknownMotor(self.bench).bench()

    def close(self) -> None:
        """Once the bench is idle."""
        self._timer.stop()
        for job in self.jobs:
            job.cancel()
        self.show(None)
        self.settings.sync()

    def choose_bench(self, source: str) -> None:
        self.withdraw_arming()
        self.bench = source
        self.bench_changed.emit()

    def withdraw_arming(self) -> None:
        """What was to be armed is no longer what the window shows."""
        if not self.busy:
            self.notices.question.settle(False)

    def set_pace(self, pace: float) -> None:
        self.pace = pace
        if self.conductor:
            self.conductor.set_pace(pace)

    def show(self, view: RunView | None) -> None:
        before, self.view, self.moment = self.view, view, None
        self.shown.emit()
        if isinstance(before, StoredView) and before is not view:
            before.close()

    def move_to(self, moment: float | None) -> None:
        self.moment = moment
        self.moved.emit()

    def start_job(
        self, title: str, work: Callable[[Job], T], done: Callable[[T], object] = lambda _: None
    ) -> Job:
        """Work that touches no instrument. `done` follows, unless it fails or is cancelled."""
        job = Job(title)

        def ended(value: Any, error: Exception | None) -> None:
            self.jobs.remove(job)
            if not job.cancelled:
                self._conclude(value, error, done)

        self.jobs.append(job)
        job.start(partial(work, job), self.post, ended)
        return job

    def conduct(
        self,
        bench: Bench,
        summary: str,
        work: Callable[[Conductor], T],
        done: Callable[[T], object] = lambda _: None,
    ) -> None:
        """Work on the bench, from a thread. Hardware is armed first, for what `summary` says."""

        def begin(go_on: bool) -> None:
            if go_on and not self.busy:
                self._begin(summary, work, done)

        def unlock(go_on: bool) -> None:
            if go_on and self._try(Custody(bench).acknowledge):
                self.conduct(bench, summary, work, done)

        if self.busy:
            self.notices.tell("The bench is in use. Wait for it, or press Stop.")
        elif bench.simulated:
            self.notices.question.settle(False)
            begin(True)
        elif reason := Custody(bench).lockout:
            text = f"The bench is locked: {reason}. Have you inspected it?"
            self.notices.ask(text, "Unlock", unlock)
        else:
            text = f"LIVE HARDWARE: {bench.name}. {summary}\nArm only if the rig is clear."
            self.notices.ask(text, "Arm and start", begin)

    def stop(self) -> None:
        if self.conductor:
            self.conductor.cancel()
        self.notices.question.settle(False)
        self.notices.confirmation.settle(False)
        self.stopped.emit()

    def run_began(self, plan: Plan) -> None:
        self.result = None
        self.show(LiveView(plan))

    def run_gave(self, records: list[Record]) -> None:
        assert isinstance(self.view, LiveView)
        self.view.add(records)
        self._grown = True

    def run_asks(self, question: Question) -> None:
        self.notices.ask(f"The bench is stopped. {question.text}", "Go on", question.answer)

    def run_ended(self, result: Result) -> None:
        self.notices.question.settle(False)
        self.advanced.emit()
        self.result, self._grown = result, False
        lines = [f"CHECK THE BENCH. {text}" for text in result.unconfirmed]
        if result.outcome in _STOPPED_BY:
            lines.append(f"{_STOPPED_BY[result.outcome]}: {result.reason}")
        failed = {n: own["failure"] for n, own in result.diagnosers.items() if own["failure"]}
        lines += [f"The diagnoser {name} {cause}" for name, cause in failed.items()]
        if lines:
            self.notices.warn("\n".join(lines))
        self.ended.emit(result)

    def _begin(
        self, summary: str, work: Callable[[Conductor], T], done: Callable[[T], object]
    ) -> None:
        def ended(value: Any, error: Exception | None) -> None:
            self.conductor = None
            self.busy_changed.emit()
            self._conclude(value, error, done)

        for banner in (self.notices.alarm, self.notices.message):
            banner.settle(False)
        self.conductor = Conductor(summary, self, self.post, self.out, self.seed, self.pace)
        self.busy_changed.emit()
        self.conductor.start(partial(work, self.conductor), self.post, ended)

    def _conclude(self, value: T, error: Exception | None, done: Callable[[T], object]) -> None:
        if error is None:
            self._try(partial(done, value))
        elif not isinstance(error, Cancelled):
            self.notices.tell(explain(error))

    def _try(self, action: Callable[[], object]) -> bool:
        try:
            action()
        except InputError as error:
            self.notices.tell(str(error))
            return False
        return True

    def _tick(self) -> None:
        if self.conductor:
            self.conductor.beat()
        self._mailbox.deliver()
        if self._grown:
            self._grown = False
            self.advanced.emit()
        self.ticked.emit()
