"""What the tasks of one run share: set points, the latest readings, and the stop latch."""

import math
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.control.clock import Clock, Task
from bench.control.faults import Law, Laws
from bench.control.logbook import Logbook
from bench.control.signals import Signal, constant
from bench.recording.records import Kind
from bench.setup.benchfile import Bench
from instruments.errors import InstrumentError
from instruments.roles import Reading
from scenarios.steps import Capture, Step

POLL = 0.01  # s between looks at something that another task will do
STANDSTILL = 0.02  # of rated speed
FAILURES = (Exception, SystemExit)  # A lab's driver may call `sys.exit`, and must still be stopped.


@dataclass
class CaptureRequest:
    step: Capture
    number: int
    fire: bool  # set when the scope is to be triggered
    armed: bool = False
    acquired: bool = False


class Board:
    def __init__(self, bench: Bench, clock: Clock, log: Logbook) -> None:
        assert bench.limits
        self.bench, self.limits, self.clock, self.log = bench, bench.limits, clock, log
        self.rated_speed = bench.thruster.need("rated_speed")
        self.standstill = STANDSTILL * self.rated_speed
        self.laws = Laws(bench.thruster, braked=bench.load_type == "brake")

        self.law: Callable[[float], Law] = lambda _: self.laws.healthy
        self.thrust_loss = constant(0.0)
        self.voltage = constant(bench.supply.voltage if bench.supply else math.nan)
        self.delivered = True  # whether the load machine applies the law
        self.captures: deque[CaptureRequest] = deque()
        self.orders: deque[tuple[str, Step] | None] = deque()  # of manual control; None ends it

        self.tares: dict[str, float] = {}
        self.still = False  # the drive is never enabled
        self.round_trips: list[float] = []  # of its readings, while so
        self.heat = 0.0  # the brake's
        self.unguarded: str | None = None  # why the drive's command time-out cannot be relied on
        self.attended = False  # a person has agreed to stand in for it

        self.halted = False
        """The run has been stopped early. Never cleared."""
        self.finished = False
        self.prepare_start()

    def prepare_start(self) -> None:
        """Before each start-up: at the beginning, and after a prompt."""
        self.speed: Signal = constant(0.0)
        self.surge: Signal | None = None
        self.vehicle_demand = 0.0  # the shaft speed that its controller asks for
        self.latest: dict[str, Reading] = {}
        self.speed_total = 0.0, 0  # the sum and count of the drive's speeds, for averages
        self.connected: set[str] = set()
        self.polling: set[str] = set()
        self.ready: set[str] = set()
        self.untared = {f"sensors/{sensor.name}" for sensor in self.bench.sensors}
        self.in_stop: set[str] = set()
        self.started_at = math.nan  # the supply's voltage after its soft start
        self.idle_bus = math.inf  # its voltage since the supply was confirmed off
        self.safe: set[str] = set()
        self.working = set(self.bench.instruments)  # those whose task has not ended
        self.moving = False
        self.finished = False

    @property
    def stopping(self) -> bool:
        return self.halted or self.finished

    def all_ready(self) -> bool:
        return self.ready >= set(self.bench.instruments) and not self.untared

    def halt(self, kind: Kind, reason: str) -> None:
        """End the run early. The first reason is the one that counts."""
        first, self.halted = not self.halted, True
        if first:
            self.clock.wake()
            self.log.event(kind, reason)

    def finish(self) -> None:
        """Take the stop path with nothing wrong."""
        self.finished = True
        self.clock.wake()

    def fail(self, name: str, error: BaseException) -> None:
        if isinstance(error, InstrumentError):
            self.halt(Kind.ERROR, f"{name}: {error}")
        else:
            self.halt(Kind.ERROR, f"{name}: unexpected {type(error).__name__}: {error}")
            self.log.event(Kind.WARNING, "".join(traceback.format_exception(error)))

    def until_stop(self, name: str, work: Task) -> Task:
        """Run a task's work. It never resumes after a stop, and any failure of it is a stop."""
        try:
            while not (self.halted or self.finished):
                due = next(work, None)
                if due is None:
                    return
                yield due
        except FAILURES as error:
            self.fail(name, error)

    def wait_for(self, condition: Callable[[], object], longest: float = math.inf) -> Task:
        deadline = self.clock.now() + longest
        while not condition() and self.clock.now() < deadline:
            yield self.clock.now() + POLL

    def ticks(self, rate: float) -> Iterator[float]:
        """Deadlines on a fixed grid, so that nothing drifts. Missed ones are skipped."""
        now = self.clock.now
        while True:
            yield (int(now() * rate + 1e-4) + 1) / rate
