"""The life of an instrument in a run: start-up, polling, and the one stop path."""

import math
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from operator import itemgetter
from typing import Any

from bench.control.board import FAILURES, Board
from bench.control.clock import Task
from bench.recording.records import Kind
from bench.setup.instruments import InstrumentSetup, MeterSetup
from instruments.errors import BadReply, NoReply
from instruments.roles import Reading
from scenarios.units import show

CONFIRM_WITHIN = 3.0  # s
_CONFIRM_EVERY = 0.02
_ABSURD = 1e12
_SIGNED = ("speed", "iq", "duty", "torque", "current")


class InstrumentTask:
    def __init__(self, name: str, setup: InstrumentSetup, driver: Any, board: Board) -> None:
        self.name, self.setup, self.driver, self.board = name, setup, driver, board
        self.now = board.clock.now

    def run(self) -> Task:
        try:
            yield from self.board.until_stop(self.name, self.work())
            # Work that failed has stopped the run itself.
            self.board.in_stop.add(self.name)
            yield from self.stop()
        except FAILURES as error:
            self.board.fail(self.name, error)
        finally:
            self.board.working.discard(self.name)
            self.driver.close()

    def work(self) -> Task:
        """Everything up to the stop. Each `yield` is a check for one, so energise right after."""
        raise NotImplementedError

    def stop(self) -> Task:
        yield from ()

    def connect(self) -> None:
        identity = self.driver.connect()
        if self.name not in self.board.connected:
            self.board.connected.add(self.name)
            self.board.log.event(Kind.IDENTITY, f"{self.name}: {identity}")


class MeterTask(InstrumentTask):
    def __init__(self, name: str, setup: MeterSetup, driver: Any, board: Board) -> None:
        super().__init__(name, setup, driver, board)
        self.rate = setup.rate
        self._units = setup.channels
        self._row = itemgetter(*board.log.columns[name])
        self._rows = board.log.rows[name]
        self._flipped = [key for key in _SIGNED if key in self._units and setup.sign < 0]
        self._in_step = True
        self.set_bounds()

    def set_bounds(self) -> None:
        # Every channel gets some, so that NaN and infinity are caught wherever they appear.
        spans = [(key, *self.bounds().get(key, (-math.inf, math.inf))) for key in self._units]
        self._bounds = [(key, max(low, -_ABSURD), min(high, _ABSURD)) for key, low, high in spans]

    def bounds(self) -> Mapping[str, tuple[float, float]]:
        """The lowest and highest value of each limited channel, of which it need not have all."""
        limits = self.board.limits
        return {
            "speed": (-limits.speed, limits.speed),
            "iq": (-limits.iq, limits.iq),
            "torque": (-limits.torque, limits.torque),
            "voltage": (-math.inf, limits.bus_voltage),
            "fet_temperature": (-math.inf, limits.fet_temperature),
            "motor_temperature": (-math.inf, limits.motor_temperature),
        }

    def poll(self, tick: Callable[[], object], done: Callable[[], object] = lambda: False) -> Task:
        """Tick at the instrument's rate. One lost reply is no stop; stale readings are."""
        self.board.polling.add(self.name)
        for due in self.board.ticks(self.rate):
            yield due
            try:
                if not self._in_step:
                    self.connect()
                    self._in_step = True
                    yield self.now()
                tick()
            except (NoReply, BadReply) as error:
                if self._in_step:
                    self.board.log.event(Kind.WARNING, f"{self.name}: {error}")
                self._in_step = False
            if done():
                return

    def read(self) -> Reading:
        reading: Reading = self.driver.read()
        for key in self._flipped:
            reading[key] = -reading[key]
        return reading

    def measure(self) -> Reading:
        """Read, stamp with the `time`, and check against the limits."""
        asked = self.now()
        if not (reading := self.read()):
            return reading  # A sensor that streams has sent nothing new.
        reading["time"] = (asked + self.now()) / 2
        for key, low, high in self._bounds:
            if not low <= reading[key] <= high:
                self._trip(key, reading[key], low, high)
        return reading

    def publish(self, reading: Reading) -> None:
        self._rows.extend(self._row(reading))
        self.board.latest[self.name] = reading

    def _trip(self, key: str, value: float, low: float, high: float) -> None:
        unit = self._units[key]
        if not abs(value) <= _ABSURD:
            self.board.halt(Kind.ERROR, f"{self.name}: its {key} reads {value}")
        else:
            limit = show(high if value > high else low, unit)
            reason = f"{self.name} {key} reached {show(value, unit)}; the limit is {limit}"
            self.board.halt(Kind.TRIP, reason)


class ActuatorTask(MeterTask):
    safe_state = ""  # in words

    def stop(self) -> Task:
        problem = yield from self.make_safe()
        self.report(problem)

    def make_safe(self) -> Generator[float, None, str | None]:
        """Command the safe state until it is read back. Returns what prevented that, or None."""
        start, reconnect = self.now(), self.name not in self.board.connected
        while True:
            problem = "it did not reach that state"
            try:
                if reconnect:
                    self.driver.connect()
                self.driver.make_safe()
                yield self.now() + _CONFIRM_EVERY
                if self.driver.is_safe():
                    return None
                reconnect = False
            except FAILURES as error:  # Even a driver's own bug must not end the attempts.
                problem, reconnect = str(error), True
                with suppress(*FAILURES):
                    self.driver.make_safe()  # A link that is out of step may still carry it.
                yield self.now() + _CONFIRM_EVERY
            if self.is_powerless():
                return None
            if self.now() - start >= self.patience():
                return problem

    def patience(self) -> float:
        return CONFIRM_WITHIN

    def is_powerless(self) -> bool:
        return False

    def report(self, problem: str | None) -> None:
        if problem is None:
            self.board.safe.add(self.name)
            self.board.log.event(Kind.SAFE, f"{self.name}: {self.safe_state}")
        else:
            reason = f"{self.name}: NOT confirmed {self.safe_state}: {problem}"
            self.board.halt(Kind.ERROR, reason)
            self.board.log.event(Kind.UNSAFE, reason)
