"""Each instrument's entry in a bench file: the keys of its role, and its driver's settings."""

import inspect
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

from bench.setup.settings import POSITIVE, build, keys
from bench.setup.thruster import Thruster
from instruments.registry import DRIVERS, driver_class, driver_names
from instruments.roles import Actuator, Drive, Meter, Scope, Supply
from scenarios import units
from scenarios.document import Node, match_word

MAX_RATE = 2000.0
_SENSED = (
    "N",
    "N*m",
    "degC",
    "V",
    "A",
    "W",
    "Pa",
    "m",
    "m/s",
    "m/s^2",
    "m^3/s",
    "kg",
    "rad/s",
    "Hz",
    "",
)
_PROTOCOLS = {"drive": Drive, "load": Actuator, "supply": Supply, "scope": Scope, "sensor": Meter}


@dataclass(frozen=True, kw_only=True)
class InstrumentSetup:
    role: str
    driver: str
    settings: Any
    address: str = ""
    sign: Literal[1, -1] = 1

    @property
    def driver_class(self) -> Any:
        return driver_class(self.role, self.driver)


@dataclass(frozen=True, kw_only=True)
class MeterSetup(InstrumentSetup):
    rate: Annotated[float, "Hz", POSITIVE] = 10.0

    def __post_init__(self) -> None:
        if not self.slowest <= self.rate <= MAX_RATE:
            raise ValueError(f"write a rate from {self.slowest:g} Hz to {MAX_RATE:g} Hz")

    @property
    def slowest(self) -> float:
        return 1.0

    @property
    def channels(self) -> Mapping[str, str]:
        return dict(self.driver_class(None, self.settings).channels)

    @property
    def stale_after(self) -> float:
        """How old its latest reading may be, in seconds."""
        return max(2.5, 4 / self.rate)


@dataclass(frozen=True, kw_only=True)
class DriveSetup(MeterSetup):
    rate: Annotated[float, "Hz", POSITIVE] = 100.0
    command_timeout: Annotated[float, "s", POSITIVE] = 1.0
    max_voltage: Annotated[float, "V", POSITIVE] | None = None

    @property
    def slowest(self) -> float:
        return 10.0

    @property
    def stale_after(self) -> float:
        # A VESC clears a fault after 0.5 s, and then, as after its time-out, would start again.
        return min(0.4, self.command_timeout)

    def __post_init__(self) -> None:
        super().__post_init__()
        least = max(0.1, 3 / self.rate)
        if not least <= self.command_timeout <= 10:
            raise ValueError(f"write a command_timeout from {least:g} s to 10 s")


@dataclass(frozen=True, kw_only=True)
class LoadSetup(MeterSetup):
    rate: Annotated[float, "Hz", POSITIVE] = 50.0
    max_torque: Annotated[float, "N*m", POSITIVE]
    max_speed: Annotated[float, "rad/s", POSITIVE]
    max_power: Annotated[float, "W", POSITIVE]
    continuous_power: Annotated[float, "W", POSITIVE] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.continuous_power or 0) > self.max_power:
            raise ValueError("continuous_power cannot be more than max_power")

    @property
    def stale_after(self) -> float:
        return 0.5

    @property
    def slowest(self) -> float:
        return 10.0  # The load law is a feedback loop through this instrument.

    @property
    def is_brake(self) -> bool:
        return not hasattr(self.driver_class, "set_law")


@dataclass(frozen=True, kw_only=True)
class SupplySetup(MeterSetup):
    voltage: Annotated[float, "V", POSITIVE]
    current_limit: Annotated[float, "A", POSITIVE]


@dataclass(frozen=True, kw_only=True)
class SensorSetup(MeterSetup):
    """Its value, in `unit`, is `scale` times the number that it sends, plus `offset`."""

    name: str
    unit: str
    scale: float = 1.0
    offset: float = 0.0
    tare: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.scale:
            raise ValueError("scale cannot be zero")
        if self.name == "thrust" and self.to_si[0] != "N":
            raise ValueError("the unit of thrust must be a force, such as N or kgf")
        self.to_si  # noqa: B018 (refuses an unknown unit)

    @property
    def channels(self) -> Mapping[str, str]:
        return {self.name: self.to_si[0]}

    @property
    def to_si(self) -> tuple[str, float, float]:
        """The SI unit, and the gain and offset that take the sensor's number there."""
        for unit in _SENSED:
            with suppress(ValueError):
                size, zero = units.conversion(self.unit, unit)
                return unit, self.sign * self.scale * size, self.offset * size + zero
        raise ValueError(f"'{self.unit}' is no unit of {', '.join(filter(None, _SENSED))} or %")


@dataclass(frozen=True)
class Probe:
    name: str
    scale: float  # units per volt
    unit: str
    range: float | None  # the largest magnitude to show, in `unit`


@dataclass(frozen=True, kw_only=True)
class ScopeSetup(InstrumentSetup):
    probes: Mapping[int, Probe] = field(default_factory=dict)


S = TypeVar("S", bound=InstrumentSetup)


def read_instrument(
    cls: type[S], role: str, node: Node, thruster: Thruster, simulated: bool, **given: Any
) -> S:
    entries = node.entries()
    named = match_word("driver", entries)
    if named is None:
        node.fail(f"'driver' is missing. Add 'driver: ' and one of {', '.join(driver_names(role))}")
    driver = _read_driver(role, entries[named], simulated)
    settings_class = driver_class(role, driver).Settings

    from_thruster = {}
    if role == "drive" and "pole_pairs" in settings_class.__dataclass_fields__:
        if thruster.pole_pairs is None:
            node.fail(f"the {driver} driver needs 'pole_pairs' under 'thruster'")
        from_thruster["pole_pairs"] = thruster.pole_pairs
    given |= {"role": role, "driver": driver, "settings": None}
    required, optional = keys(cls, skip={**given, "probes": None, "address": None})
    own_required, own_optional = keys(settings_class, skip=from_thruster)
    (optional if simulated else required).append("address")
    if cls is ScopeSetup:
        required.append("channels")
    fields = node.fields(["driver", *required, *own_required], [*optional, *own_optional])
    del fields["driver"]
    if cls is ScopeSetup:
        given["probes"] = _read_probes(fields.pop("channels"))
    given["settings"] = build(settings_class, fields, node, **from_thruster)
    return build(cls, fields, node, **given)


def _read_driver(role: str, node: Node, simulated: bool) -> str:
    if own := match_word(node.text(), DRIVERS[role]):  # Looking for installed ones is slow.
        return own
    name = node.text() if ":" in node.text() else node.choice(driver_names(role), f"{role} driver")
    if simulated:
        node.fail(f"'{name}' has no emulator. Give it an address, and remove 'simulation'")
    try:
        cls = driver_class(role, name)
    except Exception as error:  # Importing runs the lab's own code.
        node.fail(f"'{name}' cannot be loaded: {type(error).__name__}: {error}")
    needed = [n for n, _ in inspect.getmembers(_PROTOCOLS[role]) if not n.startswith("_")]
    needed += ["Settings", "link_class", *(["protect", "set_torque"] if role == "load" else [])]
    if lacking := [
        n for n in needed if not hasattr(cls, n) and n not in ("channels", "has_timed_out")
    ]:
        node.fail(f"'{name}' is no {role} driver: it lacks {', '.join(lacking)}")
    return name


def channel_name(node: Node) -> str:
    if not re.fullmatch(r"[A-Za-z]\w{0,59}", node.text()) or node.text() == "time":
        node.fail("a channel's name is letters, digits and '_', and is not 'time'")
    return node.text()


def _read_probes(node: Node) -> dict[int, Probe]:
    probes: dict[int, Probe] = {}
    for key, entry in node.entries().items():
        number = Node(key, entry.where, "channel").integer(low=1)
        if number in probes:
            entry.fail(f"channel {number} is given twice. Keep one")
        fields = entry.fields(["name"], ["scale", "range"])
        name = channel_name(fields["name"])
        if any(probe.name == name for probe in probes.values()):
            fields["name"].fail(f"another channel is called '{name}'")
        scale, unit = _read_scale(fields["scale"]) if "scale" in fields else (1.0, "V")
        span = fields["range"].positive(unit) if "range" in fields else None
        probes[number] = Probe(name, scale, unit, span)
    if not probes:
        node.fail("write at least one, like {1: {name: phase_a, scale: 10 A/V}}")
    return probes


def _read_scale(node: Node) -> tuple[float, str]:
    """Current probes are marked either way round: 10 A/V is 100 mV/A."""
    for unit in ("A", "V", "N", "N*m"):
        for ratio, power in ((f"{unit}/V", 1), (f"V/({unit})", -1)):
            try:
                value = units.parse(node.text(), ratio)
            except ValueError:
                continue
            if value:
                return value**power, unit
    node.fail(f"'{node.value}' is not a probe's scale. Write it like '10 A/V' or '100 V/V'")
