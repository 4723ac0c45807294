"""The library's training runs, at speeds that suit one bench."""

import hashlib
import math
from dataclasses import replace
from itertools import count
from pathlib import Path

from bench.control.vehicle import steady_voltage
from bench.planning.plan import Plan, make_plan
from bench.recording.model import Model
from bench.setup.bench_draft import Draft
from bench.setup.benchfile import Bench
from bench.setup.vehicle import Vehicle
from scenarios.document import parse_yaml, read_text
from scenarios.errors import InputError
from scenarios.scenario import LIBRARY, Scenario, parse_scenario
from scenarios.units import RPM, parse, show

HEALTHY, LOAD, THRUST_LOSS = "healthy_calibration", "load_training", "thrust_loss_training"
_WRITTEN_FOR = 3750 * RPM  # the rated speed of the reference bench
_SHARES = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)


def training_names(bench: Bench, thrust_loss: bool) -> list[str]:
    wanted = {HEALTHY: True, LOAD: bench.load, THRUST_LOSS: thrust_loss and bench.vehicle}
    return [name for name, possible in wanted.items() if possible]


def training_plan(name: str, bench: Bench) -> Plan:
    """As fast as the limits allow, up to the same share of rated speed as on the reference."""
    bench = replace(bench, model=None)  # The one that is to be replaced may no longer fit.
    written = _scenario(name, {}).parameters
    for share in _SHARES:
        scaled = {key: _scaled(text, bench, share) for key, text in written.items()}
        try:
            return make_plan(_scenario(name, scaled), bench)
        except InputError as error:
            reason = error.message
    raise InputError(f"{name} does not fit this bench even at low speed: {reason}")


def fingerprint(bench: Bench) -> str:
    """Training runs stay good for as long as this stays the same."""
    drive = bench.drive and (bench.drive.driver, bench.drive.address)
    facts = bench.thruster, bench.load_type, bench.vehicle, bench.simulated, bench.simulation, drive
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def install(model: Model, bench_file: Path) -> Path:
    """Write the model beside the bench file, and name it there. Earlier models are kept."""
    draft = Draft(str(bench_file))
    names = (f"{bench_file.stem}-model{f'-{n}' if n > 1 else ''}.h5" for n in count(1))
    path = next(path for name in names if not (path := bench_file.with_name(name)).exists())
    model.save(path)
    draft.put(("model",), path.name)
    draft.save(bench_file)
    return path


def _scenario(name: str, parameters: dict[str, str]) -> Scenario:
    """Always the library's, whatever files lie in the working folder."""
    path = LIBRARY / f"{name}.yaml"
    return parse_scenario(read_text(path), path.name, LIBRARY, parameters)


def _scaled(text: str, bench: Bench, share: float) -> str:
    if text.startswith("["):
        items = (_scaled(item.text(), bench, share) for item in parse_yaml(text, "").items())
        return f"[{', '.join(items)}]"
    if text.endswith("rpm"):
        ratio = bench.thruster.need("rated_speed") / _WRITTEN_FOR
        return show(share * ratio * parse(text, "rad/s"), "rad/s")
    if text.endswith("m/s") and bench.vehicle:
        voltage = share * steady_voltage(Vehicle(), parse(text, "m/s"), 1.0)
        return f"{_cruise(bench.vehicle, voltage):.2g} m/s"
    return text


def _cruise(vehicle: Vehicle, voltage: float) -> float:
    """The surge speed that a control voltage holds."""
    thrust = vehicle.thrusters * vehicle.thrust_constant * voltage**2
    linear = vehicle.linear_drag
    root = linear + math.sqrt(linear**2 + 4 * vehicle.quadratic_drag * thrust)
    if not root:
        raise InputError("a vehicle without drag has no cruising speed. Give it some")
    return 2 * thrust / root
