"""A power supply that speaks in lines, described by a table of its commands."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from instruments.drivers.base import magnitude
from instruments.drivers.text import TextDriver, boolean, number
from instruments.errors import DeviceFault
from instruments.roles import Reading


@dataclass(frozen=True, kw_only=True)
class SupplyCommands:
    """Any line may use {channel}."""

    protect: tuple[str, ...]  # sent with the output off; may use {voltage} and {current}
    trips: Mapping[str, Mapping[int, str]]  # query: what each bit of its answer means
    prefix: str = ""  # goes before every line
    set_voltage: str = "VOLT {voltage:.3f}"
    on: str = "OUTP ON"
    off: str = "OUTP OFF"
    is_on: str = "OUTP?"
    voltage: str = "MEAS:VOLT?"
    current: str = "MEAS:CURR?"


class TextSupply(TextDriver, ABC):
    role = "supply"
    channels: ClassVar[Mapping[str, str]] = {"voltage": "V", "current": "A"}
    commands: ClassVar[SupplyCommands]
    register_base: ClassVar[int] = 10
    _channel = 1
    _switched_on: bool | None = None  # what was last asked for; it outlives a reconnection

    def protect(self, voltage: float, current: float) -> None:
        levels = {"voltage": magnitude(voltage), "current": magnitude(current)}
        self._switched_on = False
        # Off again at the end, since clearing a trip can restore the output.
        for form in (self.commands.off, *self.commands.protect, self.commands.off):
            self._set(self._line(form, **levels))

    def set_voltage(self, voltage: float) -> None:
        self._set(self._line(self.commands.set_voltage, voltage=magnitude(voltage)))

    def switch_on(self) -> None:
        if self._in_step:  # the command will go out, and may act even if its answer is lost
            self._switched_on = True
        self._set(self._line(self.commands.on))

    def read(self) -> Reading:
        # Once told to be off, it is read even if tripped: that is how a dying bus is watched.
        if self._switched_on is not False:
            self._check_output()
        return {
            "voltage": self._query(self._line(self.commands.voltage), number),
            "current": self._query(self._line(self.commands.current), number),
        }

    def make_safe(self) -> None:
        self._switched_on = False
        self._force(self._line(self.commands.off))

    def is_safe(self) -> bool:
        return not self._query(self._line(self.commands.is_on), boolean)

    @abstractmethod
    def _set(self, line: str) -> None:
        """Send a command, and raise `Rejected` unless it was taken."""

    def _line(self, form: str, **values: float) -> str:
        return (self.commands.prefix + form).format(channel=self._channel, **values)

    def _check_output(self) -> None:
        went_off = self._switched_on and self.is_safe()  # first, so that a trip gets its name
        trips = []
        for query, bits in self.commands.trips.items():
            status = self._query(self._line(query), self._register)
            trips += [name for bit, name in bits.items() if status & bit]
        if trips:
            raise DeviceFault(f"the output tripped: {', '.join(trips)}")
        if went_off:
            raise DeviceFault("the output went off, by itself or from the panel")

    def _register(self, text: str) -> int:
        text = text.strip()
        return int({"NO": "0", "YES": "1"}.get(text, text), self.register_base)
