"""What a VESC does alike as the drive and as the brake."""

import struct
from dataclasses import dataclass
from typing import Annotated

from instruments.drivers import vesc_wire as wire
from instruments.drivers.arming import Arming
from instruments.drivers.base import RPM, Driver
from instruments.errors import BadReply, Rejected
from instruments.links import Link, LinkSettings, SerialLink
from instruments.roles import Reading

_OLDEST = (3, 27)
_FIRST_SELECTIVE = (3, 48)
_TELEMETRY = ("fet_temperature", "motor_temperature", "iq", "duty", "erpm", "bus_voltage", "fault")
# After a torn frame the firmware waits for its whole length before it looks at what came later.
_FILLER = bytes(wire.LONGEST_PAYLOAD + 6)
_FAULTS = {
    1: "over-voltage",
    2: "under-voltage",
    3: "gate driver",
    4: "over-current",
    5: "FET over-temperature",
    6: "motor over-temperature",
    7: "gate supply over-voltage",
    8: "gate supply under-voltage",
    9: "processor under-voltage",
    10: "watchdog reset",
    11: "encoder SPI",
    14: "flash corrupt",
    18: "unbalanced currents",
    28: "encoder",
    30: "encoder slip",
    31: "overspeed",
    33: "absolute overspeed",
} | dict.fromkeys((15, 16, 17), "current sensor offset")


class _Question:
    """A request for some of the values, and where they are in its reply."""

    def __init__(self, names: tuple[str, ...], selective: bool, route: bytes) -> None:
        fields = list(wire.FIELDS)
        codes = {name: code for name, (code, _) in wire.FIELDS.items()}
        if selective:
            # Firmware that has a status byte appends it. Older firmware leaves it out.
            mask = sum(1 << fields.index(name) for name in (*names, "status"))
            self.echo = wire.WITH_ARGUMENT.pack(wire.GET_VALUES_SELECTIVE, mask)
            layout = [codes[name] for name in names]
        else:
            self.echo = bytes([wire.GET_VALUES])
            layout = [
                codes[name] if name in names else f"{struct.calcsize(codes[name])}x"
                for name in fields[: fields.index(names[-1]) + 1]
            ]
        self.frame = wire.frame(route + self.echo)
        self.values = struct.Struct(f">{len(self.echo)}x{''.join(layout)}")
        self.length_with_status = self.values.size + 1 if selective else None


@dataclass(frozen=True, kw_only=True)
class VescSettings(LinkSettings):
    pole_pairs: int
    timeout: Annotated[float, "s"] = 0.25
    baud: int = 115_200
    can_id: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pole_pairs < 1:
            raise ValueError(f"pole_pairs must be 1 or more, not {self.pole_pairs}")
        if self.can_id is not None and not 0 <= self.can_id <= 254:
            raise ValueError(f"can_id must be from 0 to 254, not {self.can_id}")


class VescController(Driver):
    """A VESC restarts on any set point, so none is sent once it is known to have dropped out."""

    link_class = SerialLink

    def __init__(self, link: Link, settings: VescSettings) -> None:
        super().__init__(link)
        self._erpm = RPM / settings.pole_pairs  # in mechanical rad/s
        can_id = settings.can_id
        self._route = b"" if can_id is None else bytes([wire.FORWARD_CAN, can_id])
        self._arming = Arming()
        self._set_point = self._last_iq = 0  # in counts
        self._answered = False  # whether the last frame is known to have arrived whole
        self._prepare(selective=True)

    def connect(self) -> str:
        self._reopen()
        self._link.write(wire.frame(self._route + bytes([wire.FW_VERSION])) + _FILLER)
        payload = pending = b""
        while len(payload) < 3 or payload[0] != wire.FW_VERSION:
            payload, pending = wire.take_frame(pending + self._link.read(1))
        version = (payload[1], payload[2])
        firmware = f"firmware {version[0]}.{version[1]:02}"
        if version < _OLDEST:
            raise self._refuse(f"{firmware} is too old; update it to 3.27 or later")
        self._prepare(selective=version >= _FIRST_SELECTIVE)
        self._in_step = True
        self._ask(self._currents)  # means since the last reading, however long ago that was
        if self._arming.expected:
            self._review()
        hardware = payload[3:].partition(b"\0")[0].decode("ascii", "replace")
        return f"VESC {hardware}".strip() + f", {firmware}"

    def read(self) -> Reading:
        question = self._telemetry
        payload = self._ask(question)
        fet, motor, iq, duty, erpm, voltage, fault = question.values.unpack_from(payload)
        status = payload[-1] if len(payload) == question.length_with_status else 0
        if fault or status or self._arming.unsettled:
            self._judge(fault, status)
            self._arming.check()
        self._last_iq = iq
        return {
            "speed": erpm * self._erpm,
            "iq": iq / 100,
            "bus_voltage": voltage / 10,
            "duty": duty / 1000,
            "fet_temperature": fet / 10,
            "motor_temperature": motor / 10,
        }

    def make_safe(self) -> None:
        self._arming.stop()
        # Zero current releases the motor, where zero speed would brake it.
        release = wire.frame(self._route + wire.WITH_ARGUMENT.pack(wire.SET_CURRENT, 0))
        is_clear, self._answered = self._in_step and self._answered, False
        self._set_point = 0
        self._link.write(release if is_clear else release + _FILLER)

    def is_safe(self) -> bool:
        # A released bridge reads exactly zero. A noisy, idling one can by chance, so ask twice.
        question = self._currents
        return all(question.values.unpack_from(self._ask(question)) == (0, 0) for _ in range(2))

    def _set(self, command: int, counts: float) -> None:
        try:
            set_point = round(counts)
            payload = wire.WITH_ARGUMENT.pack(command, set_point)
        except (ValueError, OverflowError, struct.error):
            raise Rejected(f"a set point of {counts} counts cannot be sent") from None
        if self._arming.unsettled:
            self._arming.check()
        self._send(wire.frame(self._route + payload))
        self._set_point, self._answered = set_point, False

    def _judge(self, fault: int, status: int) -> None:
        if fault:
            self._arming.trip(f"fault {fault}: {_FAULTS.get(fault, 'see VESC Tool')}")
        elif status & wire.KILL_SWITCH:
            self._arming.trip("the kill switch is active")
        else:
            # The flag outlasts the next command by up to 10 ms, so a reading after it shows it.
            self._arming.observe(not status & wire.TIMED_OUT, "its command time-out expired")

    def _review(self) -> None:
        """Find out what happened while the link was down, before a set point hides it."""
        fault, status = self._ask_status()
        self._judge(fault, status or 0)
        if self._set_point and self._last_iq and self.is_safe():
            self._arming.trip("it released the motor by itself: a restart, fault or time-out")

    def _ask_status(self) -> tuple[int, int | None]:
        """The fault code, and the status byte if the firmware has one."""
        question = self._status
        payload = self._ask(question)
        has_status = len(payload) == question.length_with_status
        return question.values.unpack_from(payload)[0], payload[-1] if has_status else None

    def _prepare(self, selective: bool) -> None:
        self._telemetry = _Question(_TELEMETRY, selective, self._route)
        self._currents = _Question(("id", "iq"), selective, self._route)
        self._status = _Question(("fault",), selective, self._route)

    def _ask(self, question: _Question) -> bytes:
        self._send(question.frame)
        self._in_step = False
        while not (payload := self._read_frame()).startswith(question.echo):
            # Printed text and rotor positions come unasked. These three come only late.
            if payload[0] in (wire.FW_VERSION, wire.GET_VALUES, wire.GET_VALUES_SELECTIVE):
                raise BadReply("the reply belongs to an earlier question")
        if len(payload) < question.values.size:
            raise BadReply(f"the reply holds only {len(payload)} bytes")
        self._in_step = self._answered = True
        return payload

    def _read_frame(self) -> bytes:
        head = self._link.read(2)
        if head[0] == wire.LONG:
            head += self._link.read(1)
        elif head[0] != wire.SHORT:
            raise BadReply(f"{head.hex(' ')} does not start a frame")
        rest = self._link.read(int.from_bytes(head[1:]) + 3)
        if len(rest) == 3 or not wire.is_sound(rest):
            raise BadReply("a frame was damaged")
        return rest[:-3]
