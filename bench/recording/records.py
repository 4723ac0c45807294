"""What a run produces, in the order in which the journal holds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from diagnosis.protocol import Block, Output

Channels = Mapping[str, Output]
# What every driver of a role must give, and so what readers of a run may rely on.
ROLE_CHANNELS = {
    "drive": ("speed", "iq"),
    "load": ("speed", "torque"),
    "supply": ("voltage", "current"),
}


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    TRIPPED = "tripped"
    ERROR = "error"
    ABORTED = "aborted"
    INTERRUPTED = "interrupted"


COMPLETED = (Outcome.PASSED, Outcome.FAILED)  # of a run that reached its end


class Kind(StrEnum):
    """The kinds of event. A recording stores these words."""

    IDENTITY = "identity"
    SETUP = "setup"
    TIMING = "timing"
    TARE = "tare"
    ZERO = "time_zero"
    STEP = "step"
    ORDER = "order"  # a step of manual control, as a scenario would have it
    INJECTION = "injection"
    EXPECTATION = "expectation"
    MARK = "mark"
    PROMPT = "prompt"
    ANSWER = "answer"
    CAPTURE = "capture"
    UNDELIVERED = "undelivered"
    WARNING = "warning"
    FAILURE = "diagnoser_failure"  # "NAME: cause"
    END = "end"  # of the steps, and so of diagnosis
    TRIP = "trip"
    ERROR = "error"
    ABORT = "abort"
    INTERRUPT = "interrupt"
    SAFE = "safe"
    UNSAFE = "unsafe"
    CLOSED = "closed"  # control's last word: a journal without it was interrupted
    JUDGEMENT = "judgement"


WARNINGS = (Kind.FAILURE, Kind.WARNING, Kind.UNDELIVERED)
STOPS = {
    Kind.TRIP: Outcome.TRIPPED,
    Kind.ERROR: Outcome.ERROR,
    Kind.ABORT: Outcome.ABORTED,
    Kind.INTERRUPT: Outcome.INTERRUPTED,
}


@dataclass(frozen=True)
class Header:
    """All that is known before the run starts."""

    attributes: Mapping[str, Any]  # of the recording's root
    texts: Mapping[str, str]  # the datasets under /setup
    model: bytes = b""  # a model file


@dataclass(frozen=True)
class Stream:
    """Announces a stream before its first samples."""

    name: str
    channels: Channels
    attributes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Samples:
    stream: str
    block: Block


@dataclass(frozen=True)
class Event:
    time: float
    kind: str
    text: str
    step: int = -1  # the index of the step that starts with it

    @property
    def ends_steps(self) -> bool:
        return self.kind == Kind.END or self.kind in STOPS


Record = Header | Stream | Samples | Event
