"""The simulator's ideal load, which applies T = k w|w| + B w with no lag and no noise."""

import math
from collections.abc import Mapping
from typing import ClassVar

from instruments.drivers.base import magnitude
from instruments.drivers.text import TextDriver, number
from instruments.errors import DeviceFault, Rejected
from instruments.links import Link, LinkSettings, SerialLink
from instruments.roles import Reading


class IdealLoad(TextDriver):
    role = "load"
    link_class = SerialLink
    channels: ClassVar[Mapping[str, str]] = {"speed": "rad/s", "torque": "N*m"}
    identity_pattern = "ideal load"
    Settings = LinkSettings

    def __init__(self, link: Link, settings: LinkSettings) -> None:
        super().__init__(link)

    def connect(self) -> str:
        self._reopen()
        identity = self._identify()
        self._query("LAW?", _pair)  # takes up an answer left from an earlier attempt to connect
        return identity

    def protect(self, speed: float, torque: float, power: float) -> None:
        self._command("CLEAR")  # it has no ratings, and so no alarms to set

    def set_law(self, k: float, b: float) -> None:
        if not math.isfinite(b):
            raise Rejected(f"B must be finite, not {b}")
        self._command(f"LAW {magnitude(k):.12g},{b:.12g}")

    def read(self) -> Reading:
        values = self._query("READ?", lambda text: None if text == "FAULT" else _pair(text))
        if values is None:
            raise DeviceFault("it reports a fault")
        return {"speed": values[0], "torque": values[1]}

    def make_safe(self) -> None:
        self._force("LAW 0,0", "LAW 0,0")  # a torn command swallows the first

    def is_safe(self) -> bool:
        return self._query("LAW?", _pair) == (0, 0)


def _pair(text: str) -> tuple[float, float]:
    first, second = text.split(",")
    return number(first), number(second)
