"""The steps of a scenario. Values are SI."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from scenarios.document import Node
from scenarios.errors import Where
from scenarios.units import show

NORMAL = "normal"
NAMED_FAULTS = ("entanglement", "jamming", "breaking", "falling_off")
UNKNOWN = "unknown"


@dataclass(frozen=True)
class Step:
    """`str(step)` describes it to a person."""

    where: Where = field(kw_only=True)
    duration: float = field(default=0.0, kw_only=True)

    @property
    def _over(self) -> str:
        return f" over {self.duration:g} s" if self.duration else ""


@dataclass(frozen=True)
class Hold(Step):
    def __str__(self) -> str:
        return f"hold {self.duration:g} s"


@dataclass(frozen=True)
class Speed(Step):
    to: float

    def __str__(self) -> str:
        return f"speed {show(self.to, 'rad/s')}{self._over}"


@dataclass(frozen=True)
class Sine(Step):
    mean: float | None  # None is the speed set before
    amplitude: float
    period: float

    def __str__(self) -> str:
        about = "" if self.mean is None else f" about {show(self.mean, 'rad/s')}"
        swing = show(self.amplitude, "rad/s")
        return f"sine of {swing}{about}, period {self.period:.4g} s, for {self.duration:g} s"


@dataclass(frozen=True, eq=False)
class Profile(Step):
    file: str
    times: NDArray[np.float64]  # from 0
    speeds: NDArray[np.float64]

    def __str__(self) -> str:
        return f"profile {self.file}{self._over}"


@dataclass(frozen=True)
class Surge(Step):
    to: float

    def __str__(self) -> str:
        return f"surge {self.to:g} m/s{self._over}"


@dataclass(frozen=True)
class Supply(Step):
    to: float

    def __str__(self) -> str:
        return f"supply {self.to:g} V{self._over}"


@dataclass(frozen=True)
class Fault(Step):
    """A named fault, or, with k or b, a law of the user's own that is labelled `name`."""

    name: str
    k: float | None = None
    b: float | None = None
    severity: float = 1.0  # of a named fault: the share of the way from the healthy law to its own

    def __str__(self) -> str:
        law = "".join(
            f", {symbol} = {value:g}"
            for symbol, value in (("k", self.k), ("B", self.b))
            if value is not None
        )
        if self.severity != 1:
            law = f" at {show(self.severity, '')}"
        return f"fault {'none' if self.name == NORMAL else self.name}{law}{self._over}"


@dataclass(frozen=True)
class ThrustLoss(Step):
    to: float  # a fraction

    def __str__(self) -> str:
        return f"thrust loss {show(self.to, '')}{self._over}"


@dataclass(frozen=True)
class Range:
    """Bounds on a channel. They stay text here, because the bench knows the channel's unit."""

    channel: Node
    low: Node | None
    high: Node | None

    def __str__(self) -> str:
        low, high = (bound and bound.text() for bound in (self.low, self.high))
        if low and high:
            return f"{self.channel.text()} from {low} to {high}"
        return f"{self.channel.text()} {f'above {low}' if low else f'below {high}'}"


@dataclass(frozen=True)
class Expect(Step):
    within: float


@dataclass(frozen=True)
class ExpectLoad(Expect):
    verdict: str

    def __str__(self) -> str:
        return f"expect load {self.verdict} within {self.within:g} s"


@dataclass(frozen=True)
class ExpectThrustLoss(Expect):
    loss: float

    def __str__(self) -> str:
        return f"expect thrust loss {show(self.loss, '')} within {self.within:g} s"


@dataclass(frozen=True)
class ExpectRange(Expect):
    range: Range

    def __str__(self) -> str:
        return f"expect {self.range} within {self.within:g} s"


@dataclass(frozen=True)
class WaitUntil(Step):
    """`duration` is the longest wait."""

    range: Range

    def __str__(self) -> str:
        return f"wait until {self.range}, at most {self.duration:g} s"


@dataclass(frozen=True)
class Capture(Step):
    """Lasts until the scope has its trace or, around an injection, until it is armed."""

    span: float
    name: str
    around_injection: bool

    def __str__(self) -> str:
        around = " around the next injection" if self.around_injection else ""
        return f"capture {self.span * 1e3:g} ms{around}" + (f": {self.name}" if self.name else "")


@dataclass(frozen=True)
class Measure(Step):
    """`duration` includes the settling."""

    settle: float
    name: str

    def __str__(self) -> str:
        name = f" {self.name}" if self.name else ""
        return f"measure{name}: settle {self.settle:g} s, average {self.duration - self.settle:g} s"


@dataclass(frozen=True)
class Mark(Step):
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class MarkFault(Step):
    name: str

    def __str__(self) -> str:
        return f"mark fault {self.name}"


@dataclass(frozen=True)
class Prompt(Step):
    text: str

    def __str__(self) -> str:
        return f"prompt: {self.text}"


@dataclass(frozen=True)
class Manual(Step):
    """The only step of a run whose steps a person gives as it goes. No file can hold it."""

    def __str__(self) -> str:
        return "manual control"


SPEED_STEPS = (Speed, Sine, Profile, Surge)
LOAD_INJECTIONS = (Fault, MarkFault)
INJECTIONS = (*LOAD_INJECTIONS, ThrustLoss)
