"""Turns steps into set points, and records the truth. It does no I/O."""

import itertools
import math
from collections.abc import Callable, Generator, Iterable
from datetime import datetime, timedelta

from bench.control import signals
from bench.control.board import POLL, Board, CaptureRequest
from bench.control.clock import Task
from bench.control.streams import resolve
from bench.recording.records import Channels, Kind
from scenarios import steps
from scenarios.steps import Step

TRUTH_RATE = 20.0
_KINDS = (
    ((steps.Fault, steps.ThrustLoss), Kind.INJECTION),
    ((steps.Mark, steps.MarkFault), Kind.MARK),
    (steps.Expect, Kind.EXPECTATION),
)


class Sequencer:
    def __init__(self, board: Board, streams: dict[str, Channels]) -> None:
        self._board, self._streams = board, streams
        self._now = board.clock.now
        self._labels = streams["truth"]["fault"].labels
        self._fault = steps.NORMAL
        self._made_by_hand = False
        self._captures = 0
        self._planned = 0.0  # when the current step is due, so that lateness never adds up
        self._truth_time = -math.inf

    def run(self, stretch: Iterable[tuple[int, Step]], prompt: tuple[int, Step] | None) -> Task:
        """The steps between two starts of the bench, and the ramp down after them."""
        board = self._board
        yield from board.wait_for(board.all_ready)
        self._planned = next(board.ticks(5.0))  # where every task's grid has a tick
        yield self._planned
        if board.log.origin is None:
            board.log.origin = self._planned
            if not board.bench.simulation:  # For lining the run up with other equipment's logs.
                zero = datetime.now().astimezone() - timedelta(seconds=board.log.run_time())
                board.log.event(Kind.ZERO, zero.isoformat())
        board.moving = not board.still
        for index, step in stretch:
            self._begin(index, step)
            yield from self._wait(step)
        self._log_truth()
        if prompt:
            board.log.event(Kind.STEP, "stop for a prompt", prompt[0])
        else:
            board.log.event(Kind.END, "the last step is done")
        yield from self._ramp_down()
        board.finish()

    def _begin(self, index: int, step: Step) -> None:
        kind = next((kind for types, kind in _KINDS if isinstance(step, types)), Kind.STEP)
        self._board.log.event(kind, str(step), index)
        self._apply(step, self._planned)

    def _take_orders(self) -> Task:
        """No order waits for another, so that none can hold up one to slow down."""
        board, numbers = self._board, itertools.count(1)
        for due in board.ticks(TRUTH_RATE):
            self._planned = self._now()
            while board.orders:
                if (order := board.orders.popleft()) is None:
                    return
                board.log.event(Kind.ORDER, order[0])
                self._begin(next(numbers), order[1])
            self._log_truth()
            yield due

    def _apply(self, step: Step, start: float) -> None:
        board, over = self._board, step.duration
        match step:
            case steps.Speed():
                self._set_speed(signals.ramp(board.speed(start), step.to, start, over))
            case steps.Sine():
                mean = board.speed(start) if step.mean is None else step.mean
                self._set_speed(signals.sine(mean, step.amplitude, step.period, start, over))
            case steps.Profile():
                self._set_speed(signals.profile(step, start))
            case steps.Surge():
                if board.surge is None:
                    board.vehicle_demand = 0.0
                before = board.surge(start) if board.surge else 0.0
                board.speed = lambda _: board.vehicle_demand
                board.surge = signals.ramp(before, step.to, start, over)
            case steps.Supply():
                board.voltage = signals.ramp(board.voltage(start), step.to, start, over)
            case steps.ThrustLoss():
                board.thrust_loss = signals.ramp(board.thrust_loss(start), step.to, start, over)
            case steps.Fault():
                board.law = board.laws.ramp(board.law(start), board.laws.of(step), start, over)
                self._fault, self._made_by_hand = step.name, False
            case steps.MarkFault():
                self._fault, self._made_by_hand = step.name, step.name != steps.NORMAL
            case steps.Capture():
                self._captures += 1
                self._capture = CaptureRequest(step, self._captures, fire=not step.around_injection)
                board.captures.append(self._capture)
        if isinstance(step, steps.INJECTIONS):
            for request in list(board.captures):
                request.fire = True

    def _set_speed(self, speed: signals.Signal) -> None:
        self._board.surge, self._board.speed = None, speed

    def _wait(self, step: Step) -> Task:
        board = self._board
        if isinstance(step, steps.WaitUntil):
            bounds = resolve(step.range, self._streams)

            def reached() -> bool:
                value = board.latest.get(bounds.stream, {}).get(bounds.channel, math.nan)
                return bounds.low <= value <= bounds.high

            if not (yield from self._wait_for(reached, step.duration)):
                board.halt(Kind.TRIP, f"{step.range} was not reached within {step.duration:g} s")
                yield self._now()
        elif isinstance(step, steps.Capture):
            request = self._capture
            yield from self._wait_for(lambda: request.acquired if request.fire else request.armed)
        elif isinstance(step, steps.Manual):
            yield from self._take_orders()
        elif step.duration:
            self._planned += step.duration
            for due in board.ticks(TRUTH_RATE):
                self._log_truth()
                yield min(due, self._planned)
                if due >= self._planned - 1e-7:
                    return

    def _wait_for(
        self, condition: Callable[[], bool], longest: float = math.inf
    ) -> Generator[float, None, bool]:
        deadline = self._now() + longest
        while not (met := condition()) and self._now() < deadline:
            if self._now() - self._truth_time >= 1 / TRUTH_RATE or self._now() <= self._planned:
                self._log_truth()
            yield self._now() + POLL
        self._planned = self._now()
        return met

    def _ramp_down(self) -> Task:
        board = self._board
        yield from board.wait_for(lambda: not board.captures)
        self._set_speed(signals.constant(0.0))

        def at_rest() -> bool:
            drive = board.latest["drive"]
            return not drive["speed_command"] and abs(drive["speed"]) < board.standstill

        # Braking may be eased for long. Past the deadline, the shaft coasts.
        yield from board.wait_for(at_rest, 5 + 5 * board.rated_speed / board.limits.deceleration)

    def _log_truth(self) -> None:
        board, now = self._board, self._now()
        if now <= self._truth_time:
            return
        self._truth_time = now
        law = board.law(now)
        k, b = law.k, law.b
        wanted, cut = abs(board.speed(now)), 1 - board.thrust_loss(now)
        if wanted > law.top_speed:
            cut = min(cut, (law.top_speed / wanted) ** 2)
        loss = 1 - cut * board.laws.thrust_share(law)
        if self._made_by_hand:
            k = b = loss = math.nan
        # The labels were fixed before any order of manual control could bring a new name.
        code = self._labels.index(self._fault if self._fault in self._labels else steps.UNKNOWN)
        board.log.rows["truth"].extend((now, k, b, code, loss, board.delivered))
