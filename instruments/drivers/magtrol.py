"""What Magtrol's dynamometer controllers share.

Their two dialects collide: `Q1` releases a DSP7000's brake, and asks a DSP6001 for one unit of
torque. `Q0` means no torque in the DSP6001's dialect, and nothing in the other.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, get_args

from instruments.drivers.base import RPM, magnitude
from instruments.drivers.text import TextDriver
from instruments.errors import DeviceFault, Rejected
from instruments.links import Link, LinkSettings, VisaLink
from instruments.roles import Reading

Unit = Literal["oz*in", "oz*ft", "lb*in", "lb*ft", "g*cm", "kg*cm", "mN*m", "cN*m", "N*m"]
UNITS: tuple[Unit, ...] = get_args(Unit)  # in the order of their codes
_OUNCE, _POUND, _GRAM = 0.27801385, 4.4482216, 9.80665e-3  # in N
_SIZES = (
    *(_OUNCE * 0.0254, _OUNCE * 0.3048, _POUND * 0.0254, _POUND * 0.3048),
    *(_GRAM * 0.01, _GRAM * 10, 1e-3, 1e-2, 1.0),
)
NEWTON_METRES = dict(zip(UNITS, _SIZES, strict=True))

ZERO_TORQUE = ("Q0", "Q0")  # a torn command swallows the first
_SPEED_AND_TORQUE = re.compile(r"S( *\d+\.?\d*)T *(-?(?:\d+\.\d*|\.\d+))([RLA])")
_DRAG_SHARE = 0.025  # a released powder brake drags with 2 % of its rating, other kinds with less


@dataclass(frozen=True, kw_only=True)
class MagtrolSettings(LinkSettings):
    released_torque: Annotated[float, "N*m"] = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.timeout < 1:
            raise ValueError("timeout must be 1 s or more: less can hang the controller")
        if not 0 < self.released_torque < math.inf:
            raise ValueError("released_torque must be positive")


class Magtrol(TextDriver, ABC):
    role = "load"
    link_class = VisaLink
    channels: ClassVar[Mapping[str, str]] = {"speed": "rad/s", "torque": "N*m"}
    terminator = "\r\n"
    identity_pattern = "DSP|MAGTROL"
    model: ClassVar[str]
    model_pattern: ClassVar[str]
    channel: ClassVar[str]  # what stands between a command and its value
    speed_width: ClassVar[int]  # in a reading, where it shows the dialect

    def __init__(self, link: Link, settings: MagtrolSettings, unit: Unit, alarm_unit: Unit) -> None:
        super().__init__(link)
        self._released_torque = settings.released_torque
        self._unit_code = UNITS.index(unit)
        self._unit, self._alarm_unit = NEWTON_METRES[unit], NEWTON_METRES[alarm_unit]
        self._alarms: list[str] = []
        self._release: tuple[str, ...] = ZERO_TORQUE  # until more is known of the controller

    @abstractmethod
    def _set_up(self) -> None:
        """Select the dialect and the unit."""

    def connect(self) -> str:
        self._reopen()
        identity = self._identify()
        if not re.search(rf"(DSP|MAGTROL)\D*{self.model_pattern}", identity, re.IGNORECASE):
            self._release = ZERO_TORQUE
            raise self._refuse(f"expected a Magtrol {self.model}, but found {identity!r}")
        self._set_up()
        self._set_alarms()  # it may have restarted, which turns them off
        return identity

    def protect(self, speed: float, torque: float, power: float) -> None:
        self._alarms = [
            f"ALS{self.channel}{magnitude(speed) / RPM:.0f}",
            f"ALT{self.channel}{magnitude(torque) / self._alarm_unit:.4f}",
            f"ALP{self.channel}{magnitude(power) / 1000:.4f}",
            f"ALL{self.channel}1",
        ]
        self._set_alarms()
        self._released_torque = max(self._released_torque, _DRAG_SHARE * torque)

    def set_torque(self, torque: float) -> None:
        self._command(f"Q{self.channel}{magnitude(torque) / self._unit:.4f}")

    def read(self) -> Reading:
        speed, torque, flag = self._measure()
        if flag == "A":
            raise DeviceFault("the dynamometer is in alarm; its panel shows which")
        if flag == "L":
            return {"speed": -speed, "torque": -torque}
        return {"speed": speed, "torque": torque}

    def make_safe(self) -> None:
        self._force(*self._release)

    def is_safe(self) -> bool:
        return abs(self._measure()[1]) <= self._released_torque

    def _set_alarms(self) -> None:
        for line in self._alarms:
            self._command(line)
        self._measure()  # a refusal shows only ahead of the next reply

    def _measure(self) -> tuple[float, float, str]:
        return self._query("OD" + self.channel.rstrip(","), self._parse_measurement)

    def _parse_measurement(self, text: str) -> tuple[float, float, str]:
        match = _SPEED_AND_TORQUE.fullmatch(text)
        if match is None or len(match[1]) != self.speed_width:
            raise ValueError(text)
        return float(match[1]) * RPM, float(match[2]) * self._unit, match[3]

    def _offer(self, line: str) -> bool:
        """Send a command that only some models know. Returns False if it is refused aloud."""
        self._command(line)
        try:
            self._measure()
        except Rejected:
            self._identify()
            return False
        return True

    def _next_line(self) -> str:
        # Some models answer each set command with an empty line.
        while not (line := super()._next_line()):
            pass
        if "ERROR" in line:
            raise Rejected(f"the controller answered {line!r}")
        return line
