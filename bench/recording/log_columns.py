"""Which column of a log plays which role: by its header, its program's habits, or `--column`."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenarios import units
from scenarios.document import match_word
from scenarios.errors import InputError, suggest
from scenarios.table import Column, Table, read_table

# Each role's stream, channel and unit.
ROLES = {
    "speed": ("drive", "speed", "rad/s"),
    "iq": ("drive", "iq", "A"),
    "motor_torque": ("drive", "motor_torque", "N*m"),
    "shaft_torque": ("load", "torque", "N*m"),
    "surge_setpoint": ("vehicle", "surge_setpoint", "m/s"),
    "surge_speed": ("vehicle", "surge_speed", "m/s"),
    "control_voltage": ("vehicle", "control_voltage", "V"),
    "thrust_loss": ("truth", "thrust_loss", ""),
    "fault": ("truth", "fault", ""),
}
VEHICLE = {role for role, (stream, _, _) in ROLES.items() if stream == "vehicle"}
ERPM = "erpm"  # electrical rpm

_ALL = ["time", *ROLES, "simulated"]
# VESC Tool writes no units. These are the ones that it means.
_VESC_TOOL = {"time": ("ms_today", "ms"), "speed": ("erpm", ERPM), "iq": ("q_axis_current", "A")}
_RCBENCHMARK_SPEEDS = ("Motor Optical Speed", "Motor Electrical Speed")
# RCbenchmark's scripts add cells after this column, and its messages hold bare commas.
_RCBENCHMARK_LAST = "App message"
_SUPPLY_CURRENT = r"(?i)supply|input|batt|(?<![a-z])(?:i_?)?(?:bus|dc|in)(?![a-z])"


def read_columns(path: Path, headers: Mapping[str, str]) -> tuple[Table, dict[str, Column]]:
    """`headers` names the column of each role whose header is not the role itself."""
    for role in headers:
        if role not in _ALL:
            raise InputError(f"there is no column role '{role}'. {suggest(role, _ALL)}")
    known = [*(name for name, _ in _VESC_TOOL.values()), *_RCBENCHMARK_SPEEDS, "Torque"]
    named = [text for header in headers.values() for text in (header, _split(header)[0])]
    table = read_table(path, [*_ALL, *known, *named], [_RCBENCHMARK_LAST])
    columns = _known_columns(table)
    columns |= {role: c for role in _ALL if role not in headers and (c := table.find(role))}
    columns |= {role: _named(table, role, header) for role, header in headers.items()}
    if "iq" in columns and _is_supply_current(table, columns["iq"]):
        raise table.error(
            f"'{columns['iq'].header}' is the supply's current, which cannot stand in for iq"
        )
    _check_roles(table, columns)
    return table, columns


def _known_columns(table: Table) -> dict[str, Column]:
    if table.find("ms_today") and table.find("erpm"):
        found = ((role, table.find(name), unit) for role, (name, unit) in _VESC_TOOL.items())
        return {role: replace(c, unit=c.unit or unit) for role, c, unit in found if c}
    speeds = [column for name in _RCBENCHMARK_SPEEDS if (column := table.find(name))]
    if not speeds:
        return {}
    # The column of a probe that is not fitted is all zeros.
    speed = max(speeds, key=lambda c: np.count_nonzero(abs(table.numbers(c, "rad/s")) > 0))
    return {"speed": speed} | ({"shaft_torque": c} if (c := table.find("Torque")) else {})


def _split(header: str) -> tuple[str, str]:
    """Without the unit that `--column "speed=n [rpm]"` gives to a column headed "n"."""
    name, bracket, unit = header.rpartition("[")
    return (name.strip(), unit[:-1].strip()) if bracket and unit.endswith("]") else (header, "")


def _named(table: Table, role: str, header: str) -> Column:
    if column := table.find(header):
        return column
    name, unit = _split(header)
    if (column := table.find(name)) is None:
        raise table.error(f"there is no column '{header}'. {suggest(name, table.headers[:60])}")
    own = column.unit and _scale(column.unit, role)
    if own and unit.lower() != ERPM and own != _scale(unit, role):
        raise table.error(f"'{column.name}' is in {column.unit}, not {unit}. Leave the unit out")
    return replace(column, unit=unit)


def _scale(unit: str, role: str) -> tuple[float, float] | None:
    with suppress(ValueError):
        return units.conversion(unit, ROLES[role][2] if role in ROLES else "s")
    return None


def _is_supply_current(table: Table, column: Column) -> bool:
    if match_word(column.name, ["Current"]):
        return any(map(table.find, _RCBENCHMARK_SPEEDS))
    is_q = re.search(r"(?i)(?<![a-z])i?q(?![a-z])", column.name)
    return not is_q and bool(re.search(_SUPPLY_CURRENT, column.name))


def _check_roles(table: Table, roles: Collection[str]) -> None:
    driven = "speed" in roles and ("iq" in roles or "motor_torque" in roles)
    diagnosable = driven or VEHICLE.issubset(roles)
    if (diagnosable and "time" in roles) or {"speed", "shaft_torque"}.issubset(roles):
        return
    lacks = [] if "time" in roles else ["no 'time' column"]
    if not diagnosable and VEHICLE.intersection(roles):
        lacks += [f"no '{role}' column" for role in sorted(VEHICLE.difference(roles))]
    elif not diagnosable:
        lacks += [] if "speed" in roles else ["no 'speed' column"]
        if not {"iq", "motor_torque", "shaft_torque"}.intersection(roles):
            lacks.append("no 'iq', 'motor_torque' or 'shaft_torque' column")
    currents = any("current" in header.lower() for header in table.headers)
    supply = " A supply's current cannot stand in for iq." if currents and not driven else ""
    shown = ", ".join(header[:40] for header in table.headers[:30])
    raise table.error(
        f"it has {'; '.join(lacks)}.{supply} Its headers are: {shown}. "
        "Name each column like 'speed [rpm]', or pass --column ROLE=HEADER"
    )
