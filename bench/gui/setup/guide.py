"""Numbered steps from an unknown motor to an installed model."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QScrollArea, QVBoxLayout, QWidget

from bench.analysis.follower import Watcher
from bench.analysis.result import Result
from bench.gui.conductor import Conductor
from bench.gui.jobs import Job
from bench.gui.look import words
from bench.gui.session import Session
from bench.gui.setup.step import Step
from bench.planning.plan import Plan
from bench.recording.records import Outcome
from bench.setup.benchfile import Bench
from bench.setup.draft import Draft
from bench.upkeep import training
from bench.upkeep.commissioning import Commissioning, Constants, Stopped
from bench.upkeep.doctor import Finding, examine, take_tares
from bench.upkeep.review import Review
from bench.upkeep.unknown_motor import UnknownMotor
from scenarios.errors import InputError
from scenarios.units import show

_AT_REST = "Any supply is switched on to boot the drive. Nothing turns."


@dataclass
class Learnt:
    """About one bench file."""

    findings: dict[str, Finding] = field(default_factory=dict)
    tested: object = None  # the instruments as they were then
    tares: dict[str, str] = field(default_factory=dict)
    constants: Constants | None = None
    skipped: list[str] = field(default_factory=list)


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
        self.test = self.testing.button("Test", f"Ask and time each instrument. {_AT_REST}")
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
            (self.test, self._test),
            (self.tare, self._tare),
            (self.commission, self._commission),
            (self.accept, self._accept),
            (self.record, self._record),
            (self.calibrate, self._calibrate),
            (self.cancel, self._cancel),
        ):
            button.clicked.connect(partial(self._attempt, action))
        self.thrust_loss.toggled.connect(self.refresh)
        layout = QVBoxLayout(sheet := QWidget())
        layout.setContentsMargins(0, 0, 4, 0)
        layout.setSpacing(4)
        steps = self.describing, self.testing, self.measuring, self.rating, self.training
        for step in (*steps, self.calibrating):
            layout.addWidget(step)
        layout.addStretch()
        self.setWidget(sheet)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        session.busy_changed.connect(self.refresh)
        session.ticked.connect(self._follow_job)
        self.refresh()

    def show_review(self, draft: Draft, review: Review) -> None:
        self._draft, self._review = draft, review
        self.refresh()

    def refresh(self) -> None:
        session, draft = self._session, self._draft
        if not session.busy:
            self._running = None
        # The buttons act on the file that the window has chosen, so the form must show just that.
        saved = draft.source == session.bench and not draft.unsaved
        free = saved and not session.busy and not self._job
        self._show_description(saved)
        self._show_test(saved, free)
        self._show_motor(saved, free)
        self._show_training(saved, free)
        if self._running:
            self._running.say("running", "Stop ends it.")

    @property
    def _learnt(self) -> Learnt:
        # What emulators gave must not pass for a measurement once the file is made real.
        simulated = bool(self._review.assumed and self._review.assumed.simulated)
        return self._by_source.setdefault((self._draft.source, simulated), Learnt())

    def _show_description(self, saved: bool) -> None:
        review = self._review
        if review.faults:
            places = (" ".join(words(str(part)) for part in key) for key in review.faults[:6])
            more = "…" if len(review.faults) > 6 else "."
            text = f"Fill in or mend: {', '.join(place or 'general' for place in places)}{more}"
            self.describing.say("to fix" if review.errors else "to do", text)
        elif saved:
            self.describing.say(
                "done", "" if self._draft.file else "A preset. Save it to calibrate."
            )
            self.describing.text.setVisible(not self._draft.file)
            return
        else:
            self.describing.say("to do", "Save it. The steps below use the saved file.")
        self.describing.text.show()

    def _show_test(self, saved: bool, free: bool) -> None:
        bench, learnt = self._review.assumed, self._learnt
        findings = learnt.findings if bench and _wiring(bench) == learnt.tested else {}
        lines = [line for name, found in findings.items() for line in _report(name, found)]
        if findings:
            state = "to fix" if any(found.problems for found in findings.values()) else "done"
        else:
            state = "to do" if saved and bench else "later"
            lines = ["Each instrument is asked who it is, and timed. Nothing turns."]
        lines += [f"Tare of {name}: {value}" for name, value in learnt.tares.items()]
        simulated = bench and bench.simulated and (findings or learnt.tares)
        self.testing.say(state, "Simulated:" if simulated else "", *lines)
        self.test.setEnabled(free and bool(bench))
        self.tare.setEnabled(free and bool(bench and any(s.tare for s in bench.sensors)))

    def _show_motor(self, saved: bool, free: bool) -> None:
        motor, assumed, found = self._review.motor, self._review.assumed, self._learnt.constants
        unknown = motor.written.lacks("torque_constant", "inertia") if motor else []
        ready = saved and motor
        state = "done" if motor and not unknown else "to do" if ready else "later"
        if found:
            lines = ["Simulated:"] if assumed and assumed.simulated else []
            for key, text in found.texts.items():
                error = f" ± {found.errors[key]:.1g}" if key in found.errors else ""
                lines.append(f"{words(key)}: {text}{error}")
            lines += [f"load sign: {found.load_sign}"] if found.load_sign else []
            self.measuring.say(state, *lines, *map(words, found.notes))
        else:
            known = "The form has its constants. " if state == "done" else ""
            self.measuring.say(state, f"{known}Measuring takes about 4 min, at low speed.")
        self.commission.setEnabled(free and bool(motor))
        self.accept.setVisible(bool(found))
        if self._review.bench and not unknown and motor:
            self.rating.say("done" if saved else "to do", "" if saved else "Save the form.")
        elif motor and (lacking := motor.unmeasurable or unknown):
            state = "to do" if motor.unmeasurable else "later"
            self.rating.say(state, f"Under Thruster, give: {words(', '.join(lacking))}.")
        else:
            self.rating.say("later", "Its ratings and pole pairs, and any propeller to imitate.")
        self.rating.text.setVisible(bool(self.rating.text.text()))

    def _show_training(self, saved: bool, free: bool) -> None:
        review, bench = self._review, self._review.bench
        bench = bench if bench and bench.drive and bench.thruster.inertia else None
        names = training.training_names(bench, self.thrust_loss.isChecked()) if bench else []
        files = self._recordings(bench) if bench else {}
        complete = bool(files) and len(files) == len(names)
        installed = bool(bench and bench.model and not review.model_problem)
        waiting = "optional" if installed else "to do"
        lines = [f"{'✓' if n in files else '○'} {words(n).capitalize()}" for n in names]
        state = "done" if complete else waiting if bench and saved else "later"
        self.training.say(state, "   ".join(lines) or "Healthy running, and each load fault.")
        self.record.setText("Record again" if complete else "Record")
        self.record.setEnabled(free and bool(bench))
        self.thrust_loss.setEnabled(free and bool(bench and bench.vehicle))

        if self._job:
            self.calibrating.say("running", self._job.text)
        elif review.model_problem:
            self.calibrating.say("to fix", review.model_problem)
        elif bench and bench.model:
            origin = ", from simulated runs" if review.model_simulated else ""
            state = "to fix" if review.model_simulated and not bench.simulated else "done"
            text = f"Installed: {bench.model.name}{origin}."
            self.calibrating.say(state, text, *self._learnt.skipped)
        else:
            self.calibrating.say("to do" if complete else "later", "No model, so no verdicts yet.")
        self.calibrate.setEnabled(free and complete and bool(self._draft.file))
        self.cancel.setVisible(bool(self._job))

    def _recordings(self, bench: Bench) -> dict[str, Path]:
        """They are remembered, since on hardware they take up to an hour."""
        names = training.training_names(bench, self.thrust_loss.isChecked())
        kept = {name: self._session.settings.value(_setting(bench, name), "") for name in names}
        return {name: path for name, text in kept.items() if (path := Path(str(text))).is_file()}

    def _attempt(self, action: Callable[[], None], _checked: bool = False) -> None:
        try:
            action()
        except InputError as error:
            self._session.notices.tell(str(error))
        self.refresh()

    def _conduct(
        self,
        step: Step,
        bench: Bench,
        summary: str,
        work: Callable[[Conductor], Any],
        done: Callable[[Any], object] = lambda _: None,
    ) -> None:
        def begin() -> None:
            self._running = step
            self.refresh()

        def run(conductor: Conductor) -> Any:
            self._session.post(begin)
            try:
                return work(conductor)
            finally:
                conductor.progress()  # What was stopped half way is no result, and no failure.

        def end(value: Any) -> None:
            done(value)
            self.refresh()
            self.ensureWidgetVisible(step, 0, 0)

        self._session.conduct(bench, summary, run, end)

    def _at_rest(self, conductor: Conductor, plan: Plan, watch: Watcher) -> Result:
        return conductor.run(plan, watch, self._session.scratch, still=True)

    def _test(self) -> None:
        bench, learnt = UnknownMotor(self._session.bench).bench(), self._learnt

        def work(conductor: Conductor) -> dict[str, Finding]:
            run = partial(self._at_rest, conductor)
            return examine(bench, lambda _: None, run, conductor.progress)

        def done(findings: dict[str, Finding]) -> None:
            learnt.findings, learnt.tested = findings, _wiring(bench)

        self._conduct(self.testing, bench, f"Test of the instruments. {_AT_REST}", work, done)

    def _tare(self) -> None:
        bench = UnknownMotor(self._session.bench).bench()
        self._conduct(
            self.testing,
            bench,
            f"Tare. {_AT_REST}",
            lambda conductor: take_tares(bench, partial(self._at_rest, conductor)),
            partial(setattr, self._learnt, "tares"),
        )

    def _commission(self) -> None:
        def run(plan: Plan) -> Result:
            assert self._session.conductor
            return _run(self._session.conductor, plan)

        def work(_: Conductor) -> Constants:
            try:
                return commissioning.measure()
            except Stopped as stopped:
                raise InputError(f"Nothing was measured: {stopped.result.reason}") from None

        commissioning = Commissioning(UnknownMotor(self._session.bench), run)
        done = partial(setattr, self._learnt, "constants")
        self._conduct(self.measuring, commissioning.bench, f"{commissioning.summary}.", work, done)

    def _accept(self) -> None:
        assert self._learnt.constants
        self._learnt.constants.put_into(self._draft)
        self.edited.emit()

    def _record(self) -> None:
        session = self._session
        bench = session.loaded_bench()
        names = training.training_names(bench, self.thrust_loss.isChecked())
        names = [name for name in names if name not in self._recordings(bench)] or names
        plans = {name: training.training_plan(name, bench) for name in names}

        def work(conductor: Conductor) -> None:
            for name, plan in plans.items():
                result = _run(conductor, plan)
                if result.outcome != Outcome.PASSED or not result.file:
                    raise InputError(f"{plan.scenario.name} ended early: {result.reason}")
                file = str(result.file.resolve())
                session.post(partial(session.settings.setValue, _setting(bench, name), file))

        minutes = math.ceil(sum(plan.scenario.duration for plan in plans.values()) / 60)
        speed = show(max(plan.demands.speed for plan in plans.values()), "rad/s")
        summary = f"Training runs: {minutes} min, in both directions, up to {speed}."
        self._conduct(self.training, bench, summary, work)

    def _calibrate(self) -> None:
        from bench.analysis.calibration import Calibration, calibrate_files

        session, learnt, file = self._session, self._learnt, self._draft.file
        paths = list(self._recordings(session.loaded_bench()).values())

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


def _run(conductor: Conductor, plan: Plan) -> Result:
    """Nobody wants to watch an hour of simulated training in real time."""
    return conductor.run(plan, pace=0.0 if plan.bench.simulation else None)


def _setting(bench: Bench, name: str) -> str:
    return f"training/{training.fingerprint(bench)}/{name}"


def _wiring(bench: Bench) -> object:
    """What a test's findings hold for. Measuring the motor does not change it."""
    return {
        name: (vars(setup) | {"sign": 1, "settings": vars(setup.settings) | {"pole_pairs": 1}})
        for name, setup in bench.instruments.items()
    }


def _report(name: str, found: Finding) -> list[str]:
    sign = "⚠" if found.problems else "✓" if found.identity else "○"
    timing = f", {found.round_trip * 1e3:.1f} ms" if found.round_trip is not None else ""
    rate = f", up to {found.rate:.0f} Hz" if found.rate else ""
    return [
        f"{sign} {name}: {found.identity or 'not reached'}{timing}{rate}",
        *(f"     {note}" for note in found.notes),
        *(f"     Fix: {problem}" for problem in found.problems),
    ]
