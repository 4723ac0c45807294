"""ODrive motor controllers with firmware 0.5 or 0.6, through the ASCII protocol.

Every line carries a checksum, so a torn set point is dropped rather than obeyed. Questions go one
at a time, because an ODrive discards a reply while it is still sending the one before.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from instruments.drivers import odrive_wire as wire
from instruments.drivers.arming import Arming
from instruments.drivers.base import magnitude
from instruments.drivers.text import T, TextDriver, number
from instruments.errors import BadReply, Rejected
from instruments.links import Link, LinkSettings, SerialLink
from instruments.roles import Reading, Watchdog

_VOID = b"*256\n"  # no checksum is this large, so it ends a torn line without running it
_REFUSALS = ("invalid", "unknown", "not implemented")


class Odrive(TextDriver):
    role = "drive"
    link_class = SerialLink
    channels: ClassVar[Mapping[str, str]] = {"speed": "rad/s", "iq": "A", "bus_voltage": "V"}

    @dataclass(frozen=True, kw_only=True)
    class Settings(LinkSettings):
        timeout: Annotated[float, "s"] = 0.25
        baud: int = 115_200
        axis: Literal[0, 1] = 0
        regeneration: Annotated[float, "A"] | None = None  # the most that it may return to the bus

        def __post_init__(self) -> None:
            super().__post_init__()
            if self.regeneration is not None and not 0 < self.regeneration < math.inf:
                raise ValueError("regeneration must be positive")

    def __init__(self, link: Link, settings: Settings) -> None:
        super().__init__(link)
        self._axis = settings.axis
        self._regeneration = settings.regeneration
        self._firmware = wire.V0_6
        self._direction = 1.0
        self._arming = Arming()
        self._settings: dict[str, float] = {}  # what `protect` wrote, and a restart would undo

    def connect(self) -> str:
        self._reopen()
        # Only this question goes without a checksum, so only its answer has none.
        self._link.write(_VOID + b"r fw_version_minor\n")
        while not self._link.read_line().isdigit():
            pass
        self._in_step = True
        parts = ("major", "minor", "revision")
        version = tuple(self._get(f"fw_version_{part}", _integer) for part in parts)
        firmware = "firmware {}.{}.{}".format(*version)
        if version[:2] not in ((0, 5), (0, 6)):
            # Before 0.5, the same commands take encoder counts and amperes.
            raise self._refuse(f"{firmware} is not supported; install a release of 0.5 or 0.6")
        older = wire.V0_5 if version >= (0, 5, 2) else wire.V0_5_1
        self._firmware = wire.V0_6 if version[1] == 6 else older
        self._get(self._firmware.iq, number)
        self._direction = -1.0 if float(self._probe(self._firmware.direction) or 1) < 0 else 1.0
        self._look_for_restart()
        serial = self._probe("serial_number")  # cut to 9 characters
        return f"ODrive, {firmware}" + (f", serial number {serial}..." if serial else "")

    def protect(self, speed: float, current: float, timeout: float) -> Watchdog:
        settings = {
            wire.SPEED_LIMIT: magnitude(speed) / math.tau,
            self._firmware.current_limit: magnitude(current),
            wire.INPUT_MODE: wire.PASSTHROUGH,
            wire.WATCHDOG_TIME: magnitude(timeout),
        }
        if self._regeneration is not None:
            settings[wire.REGENERATION_LIMIT] = -self._regeneration
        self._settings = {}
        self._arming.reset()
        for path, value in settings.items():
            self._put(path, value)
        self.make_safe()  # winds the watchdog up, which would otherwise expire as it is turned on
        self._put(wire.WATCHDOG_ON, 1)
        self._settings = settings | {wire.WATCHDOG_ON: 1}
        if self._firmware.has_clear:
            self._command("sc")
        else:
            for path in self._firmware.errors:
                self._command(f"w {path} 0")
        self._look_for_errors()
        self._arming.check()
        return Watchdog.SET

    def has_timed_out(self) -> bool:
        return wire.WATCHDOG in self._errors()

    def enable(self) -> None:
        self._look_for_restart()
        self._look_for_errors()
        self._arming.check()
        self.set_speed(0.0)
        self._command(f"w {wire.REQUESTED_STATE} {wire.CLOSED_LOOP}")
        self._arming.start()
        self._is_running()

    def set_speed(self, speed: float) -> None:
        if not abs(speed) < 1e6:
            raise Rejected(f"{speed} rad/s is not a speed that can be set")
        self._arming.check()
        # Without the last 0, an earlier torque command would stay on as feed-forward.
        self._command(f"v {self._axis} {speed / math.tau:.4f} 0")

    def read(self) -> Reading:
        speed = self._ask(f"f {self._axis}", _velocity) * math.tau
        iq = self._get(self._firmware.iq, number) * self._direction
        voltage = self._get("vbus_voltage", number)
        # An idle ODrive keeps showing the last current that it measured.
        return {"speed": speed, "iq": iq if self._is_running() else 0.0, "bus_voltage": voltage}

    def make_safe(self) -> None:
        self._arming.stop()
        # Zero torque acts before the state changes, and feeds the watchdog.
        lines = (f"w {wire.REQUESTED_STATE} {wire.IDLE}", f"c {self._axis} 0")
        self._link.write(_VOID + b"".join(map(self._frame, lines)))

    def is_safe(self) -> bool:
        return self._get(wire.STATE, _integer) == wire.IDLE

    def _is_running(self) -> bool:
        running = self._get(wire.STATE, _integer) == wire.CLOSED_LOOP
        if not running:  # any error stops it, so a running one has none to ask about
            self._look_for_errors()
        self._arming.observe(running, "it is not in closed-loop control, and shows no error")
        self._arming.check()
        return running

    def _look_for_errors(self) -> None:
        if errors := self._errors():
            self._arming.trip(", ".join(errors))

    def _errors(self) -> list[str]:
        names = []
        for path, bits in self._firmware.errors.items():
            value = self._get(path, _integer)
            names += [name for bit, name in bits.items() if value & bit]
            if unknown := value & ~sum(bits):
                names.append(f"{self._named(path)} {unknown:#x}")
        return list(dict.fromkeys(names))

    def _look_for_restart(self) -> None:
        """One that is configured to start by itself shows no other sign of it."""
        if not all(self._holds(path, value) for path, value in self._settings.items()):
            self._arming.trip("it has restarted, and lost its limits and its time-out")

    def _put(self, path: str, value: float) -> None:
        self._command(f"w {path} {value:.7g}")
        if not self._holds(path, value):
            raise Rejected(f"{self._named(path)} did not take the value {value:g}")

    def _holds(self, path: str, value: float) -> bool:
        shown = self._get(path, lambda text: number(text.removesuffix("d")))
        return math.isclose(shown, value, rel_tol=1e-5, abs_tol=1e-5)

    def _probe(self, path: str) -> str:
        """Read a property that not every version has."""
        text = self._query(f"r {self._named(path)}", str)
        return "" if text.startswith(_REFUSALS) else text.removesuffix("d")

    def _get(self, path: str, parse: Callable[[str], T]) -> T:
        return self._ask(f"r {self._named(path)}", parse)

    def _ask(self, line: str, parse: Callable[[str], T]) -> T:
        def unless_refused(reply: str) -> T:
            if reply.startswith(_REFUSALS):
                # It may belong to a command before this one: those answer only when they fail.
                raise Rejected(f"{reply!r} came at or before '{line}'")
            return parse(reply)

        return self._query(line, unless_refused)

    def _next_line(self) -> str:
        while b"*" not in (line := self._link.read_line()):  # debug output shares the port
            if line.isdigit():
                raise BadReply("the reply belongs to an earlier question")
        text, _, checksum = line.rpartition(b"*")
        if checksum != b"%d" % wire.checksum(text):
            raise BadReply(f"the checksum of {line!r} is wrong")
        return text.decode("ascii", "replace")

    def _frame(self, line: str) -> bytes:
        return wire.signed(self._named(line)) + b"\n"  # a CR would end a second, empty command

    def _named(self, text: str) -> str:
        return text.format(axis=f"axis{self._axis}")


def _integer(text: str) -> int:
    return int(text.removesuffix("d"))  # firmware just before 0.5.4 prints a stray letter


def _velocity(text: str) -> float:
    _, velocity = text.split()
    return number(velocity)
