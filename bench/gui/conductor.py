"""Work on the bench, one run after another, from a thread. Stop ends all of it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Protocol

from bench.analysis.follower import Watcher, recover
from bench.analysis.result import Result
from bench.gui.jobs import Cancelled, Job, Post
from bench.planning.plan import Plan
from bench.recording.records import Record
from bench.running import Run

_MANUAL_LEASE = 1.0  # s: with nothing scripted, a frozen window must stop real hardware sooner


@dataclass
class Question:
    text: str
    go_on: bool = False
    answered: threading.Event = field(default_factory=threading.Event)

    def answer(self, go_on: bool) -> None:
        self.go_on = go_on
        self.answered.set()


class Audience(Protocol):
    """Is called on the window's thread."""

    def run_began(self, plan: Plan) -> None: ...

    def run_gave(self, records: list[Record]) -> None: ...

    def run_asks(self, question: Question) -> None: ...

    def run_ended(self, result: Result) -> None: ...


class Conductor(Job):
    def __init__(
        self, title: str, audience: Audience, post: Post, out: Path, seed: int, pace: float
    ) -> None:
        super().__init__(title)
        self._audience, self._post = audience, post
        self._out, self._seed, self._pace = out, seed, pace
        self.active: Run | None = None

    def run(
        self,
        plan: Plan,
        watch: Watcher = lambda _: None,
        out: Path | None = None,
        still: bool = False,
        pace: float | None = None,
    ) -> Result:
        """Show and record a run. After Stop this raises Cancelled, and starts nothing."""
        lease = _MANUAL_LEASE if plan.scenario.is_manual and not plan.bench.simulation else 5.0
        run = Run(
            plan,
            out or self._out,
            self._seed,
            pace=self._pace if pace is None else pace,
            ask=self._ask,
            attended=not still,
            lease=lease,
            still=still,
        )
        run.beats_itself = False

        def see(records: list[Record]) -> None:
            watch(records)
            self._post(partial(self._audience.run_gave, records))

        self.active = run  # First, so that a Stop finds either the run or the check below.
        try:
            if self.cancelled:
                raise Cancelled
            self._post(partial(self._audience.run_began, plan))
            for _ in recover(self._out):
                pass
            result = run.execute(see)
        finally:
            self.active = None
        self._post(partial(self._audience.run_ended, result))
        return result

    def cancel(self) -> None:
        super().cancel()
        self._with_run(lambda run: run.stop("stopped by the operator"))

    def beat(self) -> None:
        self._with_run(Run.beat)

    def set_pace(self, pace: float) -> None:
        self._pace = pace
        self._with_run(lambda run: run.set_pace(pace))

    def _with_run(self, action: Callable[[Run], object]) -> None:
        if run := self.active:
            action(run)

    def _ask(self, text: str) -> bool:
        self._post(partial(self._audience.run_asks, question := Question(text)))
        question.answered.wait()
        return question.go_on
