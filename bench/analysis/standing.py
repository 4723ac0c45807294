"""How far a run has come, and how each of its expectations stands."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bench.analysis.context import Expectation
from bench.analysis.judge import Judge, Judgement
from bench.recording.records import Event, Kind
from bench.viewing.live import LiveView
from bench.viewing.view import RunView
from diagnosis.protocol import Block


class Standing(NamedTuple):
    state: str  # waiting, due, met so far, passed, failed or not judged
    detail: str = ""
    due_in: float = 0.0


_WAITING = Standing("waiting")
_MOST_AT_ONCE = 16  # expectations judged in one call, so that catching up never takes long
_STATES = {True: "passed", False: "failed", None: "not judged"}


class Course:
    """Reads each event once, so that following a long run costs no more than a short one."""

    def __init__(self, view: RunView) -> None:
        self._view, self._read = view, 0
        scenario = view.plan.scenario if isinstance(view, LiveView) else None
        self._steps = scenario.steps if scenario and not scenario.is_manual else ()
        self.planned = np.cumsum([0.0, *(step.duration for step in self._steps)])
        self.expectations = view.context.expectations
        self.begun: list[Event] = []  # by step
        self.ending: Event | None = None
        self._undelivered: list[Event] = []
        self._standings: dict[int, Standing] = {}
        self._open: dict[int, float] = {}  # the time up to which each has been judged
        self._next = self._recorded = 0

    @property
    def count(self) -> int:
        return len(self._steps) or len(self.begun)

    @property
    def is_scripted(self) -> bool:
        return bool(self._steps)

    def text(self, step: int) -> str:
        return str(self._steps[step]) if self._steps else self.begun[step].text

    def standing(self, number: int) -> Standing:
        return self._standings.get(number, _WAITING)

    def time_left(self) -> tuple[float, float]:
        """In the current step and in the run, with every wait at its longest."""
        step = len(self.begun) - 1
        left = max(self.begun[step].time + self._steps[step].duration - self._view.end, 0.0)
        return left, left + float(self.planned[-1] - self.planned[step + 1])

    def advance(self) -> None:
        for event in self._view.events[self._read :]:
            self._note(event)
        self._read = len(self._view.events)
        if not isinstance(self._view, LiveView):
            for number in range(self._recorded, len(self.expectations)):
                self._standings[number] = Standing("not judged")
            return
        expectations = self.expectations
        while self._next < len(expectations) and expectations[self._next].step < len(self.begun):
            self._open[self._next] = self.begun[expectations[self._next].step].time
            self._next += 1
        for number in list(self._open)[:_MOST_AT_ONCE]:
            self._standings[number] = standing = self._judge(number)
            since = self._open.pop(number)
            if standing.state not in _STATES.values():
                self._open[number] = since  # to the back of the line

    def conclude(self, judgements: Iterable[Judgement]) -> None:
        self._open, self._next = {}, len(self.expectations)
        self._standings = dict.fromkeys(range(self._next), Standing("not judged"))
        self._standings |= dict(enumerate(map(_final, judgements)))

    def _note(self, event: Event) -> None:
        if event.step >= 0:
            self.begun[event.step :] = [event]  # A prompt has two events.
        elif event.ends_steps:
            self.ending = self.ending or event
        elif event.kind == Kind.UNDELIVERED:
            self._undelivered = [event]
        elif event.kind == Kind.JUDGEMENT and self._recorded < len(self.expectations):
            judged = Judgement.from_text(event.text, self.expectations[self._recorded].text)
            self._standings[self._recorded] = _final(judged)
            self._recorded += 1

    def _judge(self, number: int) -> Standing:
        """As if the run ended with the latest data that the expectation is about."""
        view, expected, since = self._view, self.expectations[number], self._open[number]
        began, end = self.begun[expected.step], self._end_of(expected)
        if expected.verdict is None:
            stream, channel = expected.subject.rsplit("/", 1)
            latest = view.at(stream) if stream in view.streams else {}
        else:
            stream, channel = "truth", "delivered"
            track = view.tracks.get(expected.subject)
            latest = track.last if track else {}
        now = min(latest.get("time", began.time), end)
        if now <= began.time:
            return Standing("due", due_in=expected.within)
        samples: dict[str, Block] = {}
        if expected.verdict is None or self._undelivered:
            if not view.holds(stream, since):
                return Standing("not judged", "it is judged when the run ends")
            samples[stream] = view.samples(stream, since, now, [channel])
        events = [began, Event(now, Kind.END, "", expected.until or -1), *self._undelivered]
        judged = Judge(events, view.tracks, samples).judge(expected)
        due_in = began.time + expected.within - now
        if judged.passed and due_in < 0:
            self._open[number] = now  # What has been in range needs no second look.
        if judged.passed and now < end:
            return Standing("met so far")
        if judged.passed is False and due_in > 0 and now < end:
            return Standing("due", due_in=due_in)
        # The delay is known only to a judgement of the whole stretch.
        return Standing("passed") if judged.passed and since > began.time else _final(judged)

    def _end_of(self, expected: Expectation) -> float:
        if expected.until is not None and expected.until < len(self.begun):
            return self.begun[expected.until].time
        return self.ending.time if self.ending and self.ending.kind == Kind.END else np.inf


def _final(judgement: Judgement) -> Standing:
    return Standing(_STATES[judgement.passed], judgement.detail)
