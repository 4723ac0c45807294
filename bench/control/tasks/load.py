"""The load machine: it applies the propeller's law from the speed that it measures."""

import math

from bench.control.board import FAILURES
from bench.control.clock import Task
from bench.control.faults import Law
from bench.control.tasks.base import ActuatorTask
from bench.recording.records import Kind
from bench.setup.instruments import LoadSetup
from instruments.errors import InstrumentError
from scenarios.units import show

FOLLOW_DOWN = 3.0  # s
UNDELIVERED_AFTER = 1.5  # s: longer than a brake's lag, or its clipping while a jam slows the shaft


class LoadTask(ActuatorTask):
    safe_state = "released"
    setup: LoadSetup
    _law: Law | None = None
    _last_delivered = math.inf

    def work(self) -> Task:
        limits = self.board.limits
        self._is_brake = self.setup.is_brake
        self._ceiling = min(self.board.laws.ceiling, 0.95 * limits.torque)
        self._tolerance = 0.02 * self.board.bench.thruster.need("rated_torque")
        self.connect()
        self.driver.make_safe()
        # A little above the bench's own limits, which name their cause better.
        self.driver.protect(
            min(1.05 * limits.speed, self.setup.max_speed),
            min(1.05 * limits.torque, self.setup.max_torque),
            self.setup.max_power,
        )
        yield from self.poll(self._tick, lambda: self.name in self.board.latest)
        self.board.ready.add(self.name)
        yield from self.poll(self._tick)

    def stop(self) -> Task:
        """The brake follows the speed down, so that the shaft stops as it would in water."""
        deadline = self.now() + FOLLOW_DOWN
        ticks = self.board.ticks(self.rate)
        try:
            while self.board.moving and self._in_step and self.now() < deadline:
                if abs(self._tick()) < self.board.standstill:
                    break
                yield next(ticks)
        except InstrumentError:
            yield self.now()
        except FAILURES as error:
            self.board.fail(self.name, error)
        yield from super().stop()

    def _tick(self) -> float:
        reading = self.measure()
        time, speed = reading["time"], reading["speed"]
        law = self.board.law(time)
        moving = self.board.moving
        wanted = command = law.torque(speed) if moving else 0.0
        if moving and self._is_brake:
            command = min(max(wanted, 0.0), self._ceiling)
            self.driver.set_torque(command)
        elif moving and law != self._law:
            self.driver.set_law(law.k, law.b)
            self._law = law
        reading["torque_command"] = command if speed >= 0 else -command
        self.publish(reading)
        self._check_delivery(time, wanted, abs(reading["torque"]))
        return speed

    def _check_delivery(self, time: float, wanted: float, measured: float) -> None:
        board = self.board
        if abs(measured - wanted) <= 0.2 * abs(wanted) + self._tolerance or not board.moving:
            self._last_delivered, board.delivered = time, True
        elif board.delivered and time - self._last_delivered > UNDELIVERED_AFTER:
            board.delivered = False
            board.log.event(
                Kind.UNDELIVERED,
                f"the load machine gives {show(measured, 'N*m')} "
                f"where the law asks for {show(wanted, 'N*m')}",
            )
