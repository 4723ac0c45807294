"""Numbered steps from an unknown motor to an installed model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QScrollArea

from bench.gui.conductor import Conductor
from bench.gui.jobs import Job
from bench.gui.session import Session
from bench.gui.setup import stages, work
from bench.gui.setup.stages import Learnt
from bench.gui.setup.step import Step
from bench.gui.widgets import column, holder
from bench.setup.bench_draft import Draft
from bench.upkeep import training
from bench.upkeep.review import Review
from scenarios.errors import InputError


class Guide(QScrollArea):
    edited = Signal()  # it has changed the draft

    def __init__(self, session: Session, draft: Draft) -> None:
        super().__init__()
        self._session, self._draft, self._review = session, draft, Review()
        self._by_source: dict[tuple[str | None, bool], Learnt] = {}
        self._running: Step | None = None
        self._job: Job | None = None
        self.describing = Step("1. Describe the bench")
        self.testing = Step("2. Test the instruments")
        self.measuring = Step("3. Measure the motor")
        self.rating = Step("4. Complete the thruster")
        self.training = Step("5. Record training runs")
        self.calibrating = Step("6. Calibrate and install the model")
        self.test = self.testing.button("Test", f"Ask and time each instrument. {work.AT_REST}")
        self.tare = self.testing.button(
            "Tare", "Read, with the shaft at rest, the sensors that have 'Tare at each run'."
        )
        self.commission = self.measuring.button("Commission", "The motor turns, at low speed.")
        self.accept = self.measuring.button("Put into the form", "Replace the form's constants.")
        self.record = self.training.button("Record", "The motor turns, up to 80 % of rated speed.")
        self.thrust_loss = QCheckBox("With thrust loss")
        self.thrust_loss.setToolTip("Also train the thrust-loss diagnosis. It needs a vehicle.")
        self.training.controls.insertWidget(1, self.thrust_loss)
        self.calibrate = self.calibrating.button("Calibrate", "Fit a model to the training runs.")
        self.cancel = self.calibrating.button("Cancel", "Leave the bench file as it is.")
        for button, action in (
            (self.test, lambda: self._conduct(self.testing, work.test(session, self._learnt))),
            (self.tare, lambda: self._conduct(self.testing, work.tare(session, self._learnt))),
            (self.commission, self._commission),
            (self.accept, self._accept),
            (self.record, self._record),
            (self.calibrate, self._calibrate),
            (self.cancel, self._cancel),
        ):
            button.clicked.connect(partial(self._attempt, action))
        self.thrust_loss.toggled.connect(self.refresh)
        steps = self.describing, self.testing, self.measuring, self.rating, self.training
        self.setWidget(
            holder(column(*steps, self.calibrating, None, margins=(0, 0, 4, 0), spacing=4))
        )
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        session.busy_changed.connect(self.refresh)
        session.ticked.connect(self._follow_job)
        self.refresh()

    def show_review(self, draft: Draft, review: Review) -> None:
        self._draft, self._review = draft, review
        self.refresh()

    def refresh(self) -> None:
        session, draft, review, learnt = self._session, self._draft, self._review, self._learnt
        if not session.busy:
            self._running = None
        # The buttons act on the file that the window has chosen, so the form must show just that.
        saved = draft.source == session.bench and not draft.unsaved
        free = saved and not session.busy and not self._job
        self.describing.say(*stages.describing(review, saved, is_preset=not draft.file))
        self.testing.say(*stages.testing(review, saved, learnt))
        self.measuring.say(*stages.measuring(review, saved, learnt.constants))
        self.rating.say(*stages.rating(review, saved))
        bench = review.assumed
        self.test.setEnabled(free and bool(bench))
        self.tare.setEnabled(free and bool(bench and any(s.tare for s in bench.sensors)))
        self.commission.setEnabled(free and bool(review.motor))
        self.accept.setVisible(bool(learnt.constants))
        self._show_training(saved, free)
        if self._running:
            self._running.say("running", "Stop ends it.")

    @property
    def _learnt(self) -> Learnt:
        # What emulators gave must not pass for a measurement once the file is made real.
        simulated = bool(self._review.assumed and self._review.assumed.simulated)
        return self._by_source.setdefault((self._draft.source, simulated), Learnt())

    def _show_training(self, saved: bool, free: bool) -> None:
        review, bench = self._review, stages.trainable(self._review)
        names = training.training_names(bench, self.thrust_loss.isChecked()) if bench else []
        files = work.recorded(self._session, bench, names) if bench else {}
        complete = bool(files) and len(files) == len(names)
        self.training.say(*stages.training(review, saved, names, files))
        self.record.setText("Record again" if complete else "Record")
        self.record.setEnabled(free and bool(bench))
        self.thrust_loss.setEnabled(free and bool(bench and bench.vehicle))
        if not self._job:
            self.calibrating.say(*stages.calibrating(review, complete, self._learnt))
        self.calibrate.setEnabled(free and complete and bool(self._draft.file))
        self.cancel.setVisible(bool(self._job))

    def _attempt(self, action: Callable[[], None], _checked: bool = False) -> None:
        try:
            action()
        except InputError as error:
            self._session.notices.tell(str(error))
        self.refresh()

    def _conduct(self, step: Step, task: work.Work) -> None:
        def begin() -> None:
            self._running = step
            self.refresh()

        def run(conductor: Conductor) -> Any:
            self._session.post(begin)
            try:
                return task.do(conductor)
            finally:
                conductor.progress()  # What was stopped half way is no result, and no failure.

        def end(value: Any) -> None:
            task.keep(value)
            self.refresh()
            self.ensureWidgetVisible(step, 0, 0)

        self._session.conduct(task.bench, task.summary, run, end)

    def _commission(self) -> None:
        self._conduct(self.measuring, work.commission(self._session, self._learnt))

    def _accept(self) -> None:
        assert self._learnt.constants
        self._learnt.constants.put_into(self._draft)
        self.edited.emit()

    def _record(self) -> None:
        self._conduct(self.training, work.record(self._session, self.thrust_loss.isChecked()))

    def _calibrate(self) -> None:
        from bench.analysis.calibration import Calibration, calibrate_files

        session, learnt, file = self._session, self._learnt, self._draft.file
        bench = session.loaded_bench()
        names = training.training_names(bench, self.thrust_loss.isChecked())
        paths = list(work.recorded(session, bench, names).values())

        def done(made: Calibration) -> None:
            assert file
            path = training.install(made.model, file)
            learnt.skipped = [f"Skipped the {what}: {why}" for what, why in made.skipped.items()]
            session.notices.note(f"The model {path.name} is installed in {file.name}.")
            if Path(session.bench) == file:
                session.choose_bench(session.bench)

        self._job = session.start_job(
            "Calibrating", lambda job: calibrate_files(paths, progress=job.progress), done
        )

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _follow_job(self) -> None:
        if self._job in self._session.jobs:
            assert self._job
            self.calibrating.say("running", self._job.text[:1].upper() + self._job.text[1:])
        elif self._job:
            self._job = None
            self.refresh()
