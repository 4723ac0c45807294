"""A bench file or preset."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.setup.instruments import (
    DriveSetup,
    InstrumentSetup,
    LoadSetup,
    MeterSetup,
    ScopeSetup,
    SensorSetup,
    SupplySetup,
    channel_name,
    read_instrument,
)
from bench.setup.limits import KEYS, LEAST_HEADROOM, Limits, read_limits
from bench.setup.settings import read_settings
from bench.setup.thruster import Thruster, read_thruster
from bench.setup.vehicle import Vehicle, read_vehicle
from instruments.simulated.spec import Simulation
from scenarios.document import Node, match_word, parse_yaml, read_text
from scenarios.errors import InputError, Where, suggest
from scenarios.units import show

PRESETS = Path(__file__).parent / "presets"
DEFAULT_PRESET = "reference"
SETUPS: dict[str, Any] = {
    "drive": DriveSetup,
    "load": LoadSetup,
    "supply": SupplySetup,
    "scope": ScopeSetup,
}
ROLES = tuple(SETUPS)
_OTHER_KEYS = ("name", "sensors", "limits", "vehicle", "model", "simulation", "simulated")
_LOOPBACK = re.compile(r"socket://127\.0\.0\.1:\d+|TCPIP\d*::127\.0\.0\.1::\d+::SOCKET")


@dataclass(frozen=True)
class Bench:
    name: str
    file: str
    text: str
    thruster: Thruster
    vehicle: Vehicle | None = None
    model: Path | None = None
    drive: DriveSetup | None = None
    load: LoadSetup | None = None
    supply: SupplySetup | None = None
    scope: ScopeSetup | None = None
    sensors: tuple[SensorSetup, ...] = ()
    limits: Limits | None = None  # present with a drive
    simulation: Simulation | None = None  # the emulators are to be started for each run
    emulated: Thruster | None = None  # what they turn, which `thruster` may have wrong
    simulated: bool = False  # that, or the addresses are those of running emulators

    @property
    def instruments(self) -> dict[str, InstrumentSetup]:
        """By role, or by "sensors/NAME". These are also the names of their streams."""
        roles = {role: setup for role in ROLES if (setup := getattr(self, role))}
        return roles | {f"sensors/{sensor.name}": sensor for sensor in self.sensors}

    @property
    def meters(self) -> dict[str, MeterSetup]:
        return {name: s for name, s in self.instruments.items() if isinstance(s, MeterSetup)}

    @property
    def load_type(self) -> str | None:
        """What loads the shaft. A file for offline work does not say."""
        if self.load:
            return "brake" if self.load.is_brake else "ideal"
        return "propeller" if self.drive else None

    def require_yes(self, yes: bool) -> None:
        """For the Python functions, which have nobody to ask."""
        if not self.simulated and not yes:
            raise InputError(f"'{self.name}' is real hardware. Pass yes=True to energise it")

    def at(self, addresses: dict[str, str]) -> "Bench":
        """This bench with its instruments at those addresses."""
        moved: dict[str, Any] = {
            key: replace(setup, address=addresses[key]) for key, setup in self.instruments.items()
        }
        sensors = tuple(moved.pop(f"sensors/{sensor.name}") for sensor in self.sensors)
        return replace(self, simulation=None, sensors=sensors, **moved)


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def load_bench(source: str | Path) -> Bench:
    """Read a bench file or a simulated preset."""
    return parse_bench(*find_bench(source))


def find_bench(source: str | Path) -> tuple[str, str, Path]:
    """The text, name and folder of a bench file or preset."""
    # A preset's name always means the preset, so that no stray file turns it into hardware.
    if name := match_word(str(source), preset_names()):
        return read_text(PRESETS / f"{name}.yaml"), f"{name}.yaml", PRESETS
    path = Path(source)
    if not os.path.isfile(path):  # noqa: PTH113 (also for a name that no file can have)
        advice = suggest(str(source), preset_names())
        raise InputError(f"no such bench file or preset. {advice}", Where(str(source)))
    return read_text(path), str(source), path.parent


def parse_bench(
    text: str, file: str = "bench", folder: Path = Path(), assume: Thruster | None = None
) -> Bench:
    """With `assume`, that thruster stands in for the file's, which may then be incomplete."""
    root = parse_yaml(text, file)
    fields = sections(root)
    written = read_thruster(fields["thruster"])
    bench = Bench(
        name=fields["name"].text() if "name" in fields else Path(file).stem,
        file=file,
        text=text,
        thruster=assume or written,
        emulated=written if "simulation" in fields else None,
        vehicle=read_vehicle(fields["vehicle"]) if "vehicle" in fields else None,
        model=fields["model"].path(folder) if "model" in fields else None,
    )
    if "drive" in fields:
        # A lab's own driver may lie beside its bench file.
        if re.search(r"driver\W+[\w.]+:\w", text, re.I) and str(folder.resolve()) not in sys.path:
            sys.path.append(str(folder.resolve()))
        return _with_instruments(bench, fields, root)
    if any(role in fields for role in ROLES):
        root.fail("'drive' is missing. A bench with instruments needs one")
    return bench


def sections(root: Node) -> dict[str, Node]:
    """Those that say something. There is always a `thruster`, if only an empty one."""
    fields = root.fields([], ["thruster", *ROLES, *_OTHER_KEYS])
    given = {key: node for key, node in fields.items() if key == "simulation" or is_given(node)}
    return {"thruster": Node({}, root.where, "thruster")} | given


def is_given(section: Node) -> bool:
    return bool(section.value) and section.value not in ("none", "null", "~")


def _read_sensors(node: Node, thruster: Thruster, emulated: bool) -> Iterator[SensorSetup]:
    for key, entry in node.entries().items():
        name = channel_name(Node(key, entry.where, "sensors"))
        if (first := match_word(name, node.entries())) != name:
            entry.fail(f"a limit could not tell this from '{first}'. Give the sensor another name")
        if match_word(name, (*KEYS, "load", "thrust_loss", "within")):
            entry.fail("limits or expectations use this word. Give the sensor another name")
        yield read_instrument(SensorSetup, "sensor", entry, thruster, emulated, name=name)


def _with_instruments(bench: Bench, fields: dict[str, Node], root: Node) -> Bench:
    thruster, emulated = bench.thruster, "simulation" in fields
    needed = ["torque_constant", "rated_speed", "rated_torque"]
    lacking = thruster.lacks(*needed, *(["propeller"] if "load" in fields else []))
    if bench.emulated:
        lacking += bench.emulated.lacks("pole_pairs", "torque_constant", "inertia", "propeller")
    if lacking:
        fields["thruster"].fail(
            f"this bench needs {', '.join(dict.fromkeys(lacking))}. Add each here; "
            "'thrusterbench commission' can measure the motor's constants"
        )

    setups: dict[str, Any] = {
        role: read_instrument(cls, role, fields[role], thruster, emulated)
        for role, cls in SETUPS.items()
        if role in fields
    }
    if "sensors" in fields:
        setups["sensors"] = tuple(_read_sensors(fields["sensors"], thruster, emulated))
    bench = replace(bench, **setups)
    assert bench.drive
    if bench.supply:
        _check_voltages(bench.drive, bench.supply, fields)
    empty = Node({}, root.where)
    limits = read_limits(
        fields.get("limits", empty), thruster, bench.drive, bench.load, bench.supply, bench.sensors
    )

    served = "simulated" in fields and fields["simulated"].boolean()
    for role, setup in bench.instruments.items():
        if emulated and setup.address:
            fields[role.partition("/")[0]].fail(
                "remove either its address or the 'simulation' section"
            )
        # Simulated benches start unasked, so the word must never cover a real instrument.
        if served and not emulated and not _LOOPBACK.fullmatch(setup.address):
            fields["simulated"].fail(
                f"the {role} is not an emulator on 127.0.0.1. Remove this line"
            )
    simulation = None
    if emulated:
        section = fields["simulation"]
        simulation = read_settings(Simulation, section if section.value else empty)
    return replace(bench, limits=limits, simulation=simulation, simulated=served or emulated)


def _check_voltages(drive: DriveSetup, supply: SupplySetup, fields: dict[str, Node]) -> None:
    if drive.max_voltage is None:
        fields["drive"].fail("with a supply, add the drive's rating, like 'max_voltage: 57 V'")
    if supply.voltage * LEAST_HEADROOM > drive.max_voltage:
        most = show(drive.max_voltage / LEAST_HEADROOM, "V")
        fields["supply"].fail(
            f"braking needs room below the drive's max_voltage. Write a voltage under {most}"
        )
