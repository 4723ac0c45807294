"""One run, from start-up to the confirmed stop."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bench.control.board import Board
from bench.control.clock import Task, VirtualClock, WallClock
from bench.control.logbook import Logbook
from bench.control.sequencer import Sequencer
from bench.control.streams import plan_streams
from bench.control.supervisor import Supervisor
from bench.control.surge import run_vehicle
from bench.control.tasks.base import InstrumentTask
from bench.control.tasks.drive import DriveTask
from bench.control.tasks.load import LoadTask
from bench.control.tasks.scope import ScopeTask
from bench.control.tasks.sensor import SensorTask
from bench.control.tasks.supply import SupplyTask
from bench.control.vehicle import VehicleModel
from bench.recording.journal import JournalWriter
from bench.recording.records import Event, Kind
from bench.setup.benchfile import Bench
from bench.setup.emulation import rig_arguments
from instruments.links import make_link
from scenarios.scenario import Scenario, parse_step
from scenarios.steps import Prompt, Step

if TYPE_CHECKING:
    from instruments.simulated.rig import Rig

FLUSH_EVERY = 0.05  # real seconds: a kill loses this much
_UNPACED_FLUSH_EVERY = 4.0  # virtual seconds
_STOP_WITHIN = 45.0  # s: longer than the wait for a bus to die
_TASKS: dict[str, Callable[..., InstrumentTask]] = {
    "drive": DriveTask,
    "load": LoadTask,
    "supply": SupplyTask,
    "scope": ScopeTask,
    "sensor": SensorTask,
}
NO_STEPS = Scenario("no steps", "", "", (), "", {}, {})


@dataclass(frozen=True)
class Job:
    """A bench with a `simulation` runs in virtual time, and any other in real time.

    With no steps, the job is only to make every instrument safe.
    """

    bench: Bench
    scenario: Scenario = NO_STEPS
    journal: Path | None = None
    seed: int = 0
    pace: float | None = None
    since: float | None = None  # for instruments in custody: stops requested later count
    still: bool = False  # the drive stays released, and its readings are timed
    may_ask: bool = False  # whether a person is there to stand in for the drive's time-out
    lease: float = 5.0  # s for which the run goes on without a heartbeat


class Engine:
    def __init__(self, job: Job, after_flush: Callable[[], object] = lambda: None) -> None:
        self._job, self._after_flush = job, after_flush
        bench = job.bench
        self.rig: Rig | None = None
        self.clock: VirtualClock | WallClock
        if bench.simulation:
            from instruments.simulated import rig  # numba stays out of real-time control

            self.clock = VirtualClock(job.pace)
            self.rig = rig.Rig(*rig_arguments(bench), job.seed, self.clock)
        else:
            self.clock = WallClock()
        self._streams = plan_streams(job.scenario, bench)
        self._journal = JournalWriter(job.journal) if job.journal else None
        self.board = Board(bench, self.clock, Logbook(self._journal, self._streams, self.clock))
        self.board.still = self.board.attended = job.still
        self._vehicle = None
        if bench.vehicle and "vehicle" in self._streams:
            self._vehicle = VehicleModel(bench.vehicle, np.random.default_rng([job.seed, 1]))
        self.prompting = False

    def command(self, line: str) -> None:
        """From any thread: `stop REASON`, `fail REASON`, `answer`, `pace FACTOR`, and for
        manual control `step STEP` and `end`."""
        word, _, rest = line.strip().partition(" ")
        if word == "stop":
            self.board.halt(Kind.ABORT, rest)
        elif word == "fail":
            self.board.halt(Kind.ERROR, rest)
        elif word == "answer":
            self.prompting = False
        elif word == "step":
            self.board.orders.append((rest, parse_step(rest)))
        elif word == "end":
            self.board.orders.append(None)
        elif word == "pace" and isinstance(self.clock, VirtualClock):
            self.clock.pace = float(rest) or None

    def run(self) -> list[Event]:
        """Returns the events that are not in the journal."""
        board = self.board
        sequencer = Sequencer(board, self._streams)
        for stretch, prompt in _stretches(self._job.scenario):
            self._start_and_stop(sequencer.run(stretch, prompt) if stretch else None)
            if board.unguarded and not board.attended and not board.halted:
                self._ask_to_attend(board.unguarded)
                if not board.halted:
                    self._start_and_stop(sequencer.run(stretch, prompt))
            if prompt and not board.halted:
                self._ask(prompt[1].text, -1 if stretch else prompt[0])
            elif not stretch and not board.halted:
                board.log.event(Kind.END, "the last step is done")
            if board.halted:
                break
        return self._close()

    def _start_and_stop(self, steps: Task | None) -> None:
        """Without steps there is nothing to start the bench for, only a stop to confirm."""
        self.board.prepare_start()
        self.board.finished = steps is None
        self.clock.run(list(self._tasks(steps or iter(()))))
        for name in sorted(self.board.working):
            reason = f"{name}: NOT confirmed safe: a call to its driver does not return"
            self.board.halt(Kind.ERROR, reason)
            self.board.log.event(Kind.WARNING if self._job.journal else Kind.UNSAFE, reason)

    def _close(self) -> list[Event]:
        if trips := self.board.round_trips:
            self.board.log.event(Kind.TIMING, f"drive: {statistics.median(trips)}")
        self.board.log.event(Kind.CLOSED, "control has ended")
        self._flush()
        if self._journal:
            self._journal.close()
        return self.board.log.unwritten

    def _tasks(self, steps: Task) -> Iterator[Task]:
        board = self.board
        yield board.until_stop("sequencer", steps)
        for name, setup in board.bench.instruments.items():
            cls = setup.driver_class
            link = (
                self.rig.link(name) if self.rig else make_link(cls, setup.address, setup.settings)
            )
            yield _TASKS[setup.role](name, setup, cls(link, setup.settings), board).run()
        if self._vehicle:
            yield board.until_stop("vehicle", run_vehicle(board, self._vehicle))
        yield board.until_stop("supervisor", Supervisor(board).run())
        yield self._keep_journal()
        if self._journal and not self.rig:
            yield board.until_stop("recording", self._sync(self._journal))

    def _keep_journal(self) -> Task:
        board, flushed = self.board, self.clock.now()
        stopped = math.inf
        while board.working:
            if board.stopping and isinstance(self.clock, WallClock):
                stopped = min(stopped, self.clock.now())
                if self._is_stuck(self.clock.now() - stopped):
                    self.clock.abandon()
                    return
            every = FLUSH_EVERY
            if isinstance(self.clock, VirtualClock):
                every = self.clock.pace * every if self.clock.pace else _UNPACED_FLUSH_EVERY
            # Short waits in the stop, so that the journal never makes a run last longer.
            yield min(flushed + every, self.clock.now() + 0.02 if board.stopping else math.inf)
            if self.clock.now() >= flushed + every - 1e-6:
                flushed = self.clock.now()
                self._flush()

    def _is_stuck(self, waited: float) -> bool:
        """Whether a driver's call has outlasted every time-out, as a stuck VISA library's can."""
        board = self.board
        late = (
            waited > 2 + 4 * board.bench.instruments[name].settings.timeout
            for name in ("drive", "load", "supply")
            if name in board.working and name not in board.in_stop
        )
        return waited > _STOP_WITHIN or any(late)

    def _sync(self, journal: JournalWriter) -> Task:
        """Against a power cut. A task of its own, since a busy disk can take seconds over it."""
        for due in self.board.ticks(10.0):
            yield due
            self._write(journal.sync)

    def _flush(self) -> None:
        self._write(self.board.log.flush)
        self._write(self._after_flush)

    def _write(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            self.board.halt(Kind.ERROR, f"the run cannot be recorded: {error.strerror or error}")
        except Exception as error:
            self.board.fail("recording", error)

    def _ask_to_attend(self, problem: str) -> None:
        board = self.board
        if not self._job.may_ask:
            board.halt(Kind.ERROR, f"{problem}. Until then, no run starts unattended")
            return
        self._ask(
            f"Warning: {problem}. If this computer fails, the motor keeps running. "
            "Go on only if you stay at the emergency stop."
        )
        board.attended = True

    def _ask(self, question: str, step: int = -1) -> None:
        self.prompting = True
        self.board.log.event(Kind.PROMPT, question, step)
        self._flush()
        while self.prompting and not self.board.halted:
            time.sleep(0.02)
            self._flush()
        if not self.board.halted:
            self.board.log.event(Kind.ANSWER, "a person said to go on")


def _stretches(
    scenario: Scenario,
) -> Iterator[tuple[list[tuple[int, Step]], tuple[int, Prompt] | None]]:
    """The numbered steps up to each prompt, with that prompt; then the rest."""
    stretch: list[tuple[int, Step]] = []
    for index, step in enumerate(scenario.steps):
        if isinstance(step, Prompt):
            yield stretch, (index, step)
            stretch = []
        else:
            stretch.append((index, step))
    yield stretch, None
