"""The status bar: what the bench is doing or how it ended, and other work, with its Cancel."""

import time

from PySide6.QtWidgets import QProgressBar, QPushButton, QStatusBar

from bench.analysis.result import Result
from bench.gui.jobs import Job
from bench.gui.session import Session
from bench.gui.widgets import plain_label, yielding
from bench.viewing.live import LiveView

_SHOWN_AFTER = 0.3  # s, so that quick work does not flicker


class Activity(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._idle_text, self._quiet_at = "Choose a scenario and press Run.", 0.0
        self.text, self.job_text = yielding(plain_label(), "Status"), plain_label()
        self.bar, self.cancel = QProgressBar(textVisible=False), QPushButton("Cancel")
        self.bar.setFixedWidth(160)
        for low in (self.bar, self.cancel):
            low.setFixedHeight(self.fontMetrics().height() + 4)
        self.cancel.clicked.connect(self._cancel)
        self.addWidget(self.text, 1)
        for widget in (self.job_text, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        session.ticked.connect(self._show)
        session.ended.connect(self._end)
        self._show()

    @property
    def _job(self) -> Job | None:
        return next((job for job in reversed(self._session.jobs) if not job.cancelled), None)

    def _cancel(self) -> None:
        if job := self._job:
            job.cancel()

    def _end(self, result: Result) -> None:
        outcome = result.outcome.capitalize() + (" (simulated)" if result.simulated else "")
        parts = [outcome, result.reason, *result.unmet[:1], result.file]
        self._idle_text = "  ·  ".join(str(part) for part in parts if part)

    def _show(self) -> None:
        self.text.setText(self._doing().partition("\n")[0][:300])
        job = self._job
        if job is None:
            self._quiet_at = time.perf_counter()
        else:
            self.job_text.setText(job.text[:80])
            self.bar.setRange(0, 0 if job.share is None else 1000)
            self.bar.setValue(round(1000 * (job.share or 0)))
        for widget in (self.job_text, self.bar, self.cancel):
            widget.setVisible(time.perf_counter() - self._quiet_at > _SHOWN_AFTER)

    def _doing(self) -> str:
        conductor, view = self._session.conductor, self._session.view
        if conductor is None:
            return self._idle_text
        if conductor.cancelled:
            return "Stopping…"
        if not conductor.active or not isinstance(view, LiveView):
            return conductor.text
        step = next((event for event in reversed(view.events) if event.step >= 0), None)
        if step is None:
            return "Starting the bench… The first run after installing also compiles."
        count = "" if view.plan.scenario.is_manual else f" of {len(view.plan.scenario.steps)}"
        return f"Step {step.step + 1}{count}: {step.text}"
