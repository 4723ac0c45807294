"""A servo drive on Modbus RTU, with its register map in the bench file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from instruments.drivers.arming import Arming
from instruments.drivers.base import magnitude
from instruments.drivers.modbus_map import Register, RegisterMap, Scaled, WordOrder, Write
from instruments.drivers.modbus_rtu import RtuDriver, RtuSettings
from instruments.errors import Rejected
from instruments.links import Link
from instruments.roles import Reading, Watchdog


class ModbusDrive(RtuDriver):
    role = "drive"

    @dataclass(frozen=True, kw_only=True)
    class Settings(RtuSettings):
        registers: RegisterMap
        word_order: WordOrder | None = None

        def __post_init__(self) -> None:
            super().__post_init__()
            wide = any(r.size > 1 for r in (*self.registers.written, *self.registers.polled))
            if wide and self.word_order is None:
                raise ValueError("32-bit registers need word_order: high_first or low_first")

    def __init__(self, link: Link, settings: Settings) -> None:
        super().__init__(link, settings)
        self._map = settings.registers
        self._order: WordOrder = settings.word_order or "high_first"
        self._measured = self._map.measured
        self._blocks = _blocks(self._map.polled)
        self._arming = Arming()
        self._limits: dict[Scaled, list[int]] = {}  # what `protect` wrote

    @property
    def channels(self) -> Mapping[str, str]:  # type: ignore[override]
        return self._map.channels

    def connect(self) -> str:
        name = self._get_in_step(self._map.enabled.address, self._map.enabled.table)
        self._get(self._map.enabled)
        self._look_for_restart()
        return f"Modbus device {self._rtu.device_id}" + (f", {name}" if name else "")

    def protect(self, speed: float, current: float, timeout: float) -> Watchdog:
        registers = self._map
        wanted = (
            (registers.command_timeout, timeout),
            (registers.speed_limit, speed),
            (registers.current_limit, current),
        )
        limits: dict[Scaled, list[int]] = {
            r: self._encode(r, magnitude(value) / abs(r.scale)) for r, value in wanted if r
        }
        for register, words in limits.items():
            if not any(words):  # zero often means none at all
                raise Rejected(f"the limit at {register.address:#06x} would be less than one count")
        self._limits = {}
        self._arming.reset()
        for address, words in self._encoded(registers.setup):
            self._write(address, words)
        for register, words in limits.items():
            if self._words(register) != words:  # these may be kept in a memory that wears out
                self._write(register.address, words)
                if self._words(register) != words:
                    raise Rejected(f"{register.address:#06x} did not keep the value written to it")
        self._limits = limits
        if registers.fault.is_set(self._get(registers.fault)):
            for address, words in self._encoded(registers.clear_fault):
                self._write(address, words)
        return Watchdog.SET if registers.command_timeout else Watchdog.UNKNOWN

    def has_timed_out(self) -> bool:
        raise Rejected("a Modbus drive's time-out is set, and cannot be proved")

    def enable(self) -> None:
        self._look_for_restart()
        self.read()  # on some drives, enabling would also clear a fault
        self.set_speed(0.0)
        for address, words in self._encoded(self._map.enable):
            self._write(address, words)
        self._arming.start()
        self.read()

    def set_speed(self, speed: float) -> None:
        register = self._map.speed_command
        words = self._encode(register, speed / register.scale)
        self._arming.check()
        self._write(register.address, words)

    def read(self) -> Reading:
        words: dict[tuple[str, int], int] = {}
        for table, span in self._blocks:
            values = self._read(table, span.start, len(span))
            words |= {(table, address): word for address, word in zip(span, values, strict=True)}

        def counts(register: Register) -> float:
            own = [words[register.table, address] for address in register.addresses]
            return register.decode(own, self._order)

        fault, enabled = self._map.fault, self._map.enabled
        if fault.is_set(code := counts(fault)):
            self._arming.trip(f"its fault register reads {code} ({int(code):#x}); see its manual")
        self._arming.observe(enabled.is_set(counts(enabled)), "it is not enabled, with no fault")
        self._arming.check()
        return {name: counts(r) * r.scale for name, r in self._measured.items()}

    def make_safe(self) -> None:
        self._arming.stop()
        self._force(self._encoded(self._map.disable))

    def is_safe(self) -> bool:
        return not self._map.enabled.is_set(self._get(self._map.enabled))

    def _look_for_restart(self) -> None:
        if any(self._words(register) != words for register, words in self._limits.items()):
            self._arming.trip("it has restarted, and lost its limits and its time-out")

    def _words(self, register: Register) -> list[int]:
        return list(self._read(register.table, register.address, register.size))

    def _get(self, register: Register) -> float:
        return register.decode(self._words(register), self._order)

    def _encode(self, register: Register, counts: float) -> list[int]:
        try:
            return register.encode(counts, self._order)
        except ValueError as error:
            raise Rejected(str(error)) from None

    def _encoded(self, writes: Sequence[Write]) -> list[tuple[int, list[int]]]:
        return [(write.address, self._encode(write, write.value)) for write in writes]


def _blocks(registers: Iterable[Register]) -> list[tuple[str, range]]:
    """Join neighbours into one request. A gap is never read: the drive may refuse it."""
    blocks: list[tuple[str, range]] = []
    for table, address in sorted({(r.table, a) for r in registers for a in r.addresses}):
        if blocks and blocks[-1][0] == table and blocks[-1][1].stop == address:
            blocks[-1] = table, range(blocks[-1][1].start, address + 1)
        else:
            blocks.append((table, range(address, address + 1)))
    return blocks
