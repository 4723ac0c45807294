"""The fit to measured shaft torque as text: stored, and in the terminal and the report."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from scenarios.errors import InputError, Where

_CONSTANTS = {
    "torque_constant": "N*m/A",
    "viscous_friction": "N*m*s",
    "static_friction": "N*m",
    "inertia": "kg*m^2",
}


def stored_fit(texts: Mapping[str, str], file: str) -> dict[str, Any] | None:
    """The fit among a recording's set-up texts, if it was made from a log that allowed one."""
    if "shaft_fit" not in texts:
        return None
    try:
        fit: dict[str, Any] = json.loads(texts["shaft_fit"])
        json.dumps([fit, *shaft_lines(fit)], allow_nan=False)  # so that showing it cannot fail
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError("is damaged: /setup/shaft_fit cannot be read", Where(file)) from None
    return fit


def shaft_lines(fit: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each with its label."""
    span = "" if fit["start"] is None else f" from {fit['start']:.2f} to {fit['end']:.2f} s"
    if fit["k"] is None:
        yield "shaft torque", f"no k and B{span}: {fit['reason']}"
    else:
        sign = ", sign reversed" if fit["reversed"] else ""
        law = f"k = {fit['k']:.3g} N*m*s^2, B = {fit['B']:.3g} N*m*s"
        yield "shaft torque", f"{law} ({fit['rows']} rows{span}, RMSE {fit['rmse']:.2g} N*m{sign})"
    if motor := fit["motor"]:
        wild = f", {motor['wild']} wild ones left out" if motor["wild"] else ""
        yield "motor", f"from {motor['points']} points{wild}, RMSE {motor['rmse']:.3g} N*m"
        for name, unit in _CONSTANTS.items():
            if motor[name] is not None:
                yield "", f"{name} = {motor[name]:.5g} +/- {motor[f'{name}_error']:.1g} {unit}"
