"""The diagnoses, the methods of each, and how to build and fit them."""

from collections.abc import Collection, Sequence

from bench.analysis.compiling import announce_compiling
from bench.analysis.context import Context
from bench.recording.model import Model
from diagnosis.load.motor import Motor
from diagnosis.protocol import Arrays, Block, Diagnoser

METHODS = ("default", "paper")
STREAMS = {"load": "drive", "thrust_loss": "vehicle"}  # what each diagnosis reads
VERDICTS = {"load": "verdict", "thrust_loss": "percent"}  # the column that holds its verdict

_VEHICLE_INPUTS = {"surge_setpoint", "surge_speed", "control_voltage"}


def has_inputs(diagnosis: str, channels: Collection[str]) -> bool:
    if diagnosis == "load":
        return "speed" in channels and ("iq" in channels or "motor_torque" in channels)
    return set(channels) >= _VEHICLE_INPUTS


def lacking_constants(context: Context, channels: Collection[str]) -> list[str]:
    """What the load diagnosis needs of the thruster and was not given."""
    from_current = [] if "motor_torque" in channels else ["torque_constant"]
    return context.thruster.lacks(*from_current, "inertia", "rated_speed", "rated_torque")


def can_diagnose(diagnosis: str, context: Context, channels: Collection[str]) -> bool:
    lacks_constants = diagnosis == "load" and lacking_constants(context, channels)
    return has_inputs(diagnosis, channels) and not lacks_constants


def fitted(diagnosis: str, context: Context, model: Model | None) -> Arrays | None:
    return model.parts.get(diagnosis, {}).get(context.method) if model else None


def labels(arrays: Arrays) -> tuple[str, ...]:
    """The verdicts that a fitted diagnoser can give."""
    if "labels" in arrays:
        return tuple(label.decode() for label in arrays["labels"])
    return tuple(
        f"{percent:g} %" for percent in arrays["classes" if "classes" in arrays else "svdd_classes"]
    )


def make_diagnoser(
    diagnosis: str, context: Context, channels: Collection[str], model: Model | None
) -> Diagnoser:
    """Without a model, the published chain still gives torque, k and B, or the energies."""
    announce_compiling()
    arrays = fitted(diagnosis, context, model)
    if diagnosis == "load":
        from diagnosis.load.default import LoadDiagnoser
        from diagnosis.load.paper import PaperLoadDiagnoser

        if arrays and context.method == "default":
            return LoadDiagnoser(motor_of(context, channels), arrays)
        return PaperLoadDiagnoser(motor_of(context, channels), arrays)
    from diagnosis.thrust_loss.default import ThrustLossDiagnoser
    from diagnosis.thrust_loss.paper import PaperThrustLossDiagnoser

    if arrays and context.method == "default":
        return ThrustLossDiagnoser(arrays)
    return PaperThrustLossDiagnoser(arrays)


def fit(diagnosis: str, method: str, context: Context, runs: Sequence[Block]) -> Arrays:
    announce_compiling()
    if diagnosis == "load":
        from diagnosis.load import calibration, paper

        motor, declared = motor_of(context, runs[0]), context.thruster.propeller
        if method == "paper":
            return paper.fit(motor, runs)
        return calibration.fit(motor, runs, (declared.k, declared.B) if declared else None)
    from diagnosis.thrust_loss.calibration import fit as fit_default
    from diagnosis.thrust_loss.paper import fit as fit_published

    return fit_published(runs) if method == "paper" else fit_default(runs, context.thrusters)


def motor_of(context: Context, channels: Collection[str]) -> Motor:
    thruster = context.thruster
    return Motor(
        inertia=thruster.need("inertia"),
        viscous_friction=thruster.viscous_friction,
        static_friction=thruster.static_friction,
        rated_speed=thruster.need("rated_speed"),
        rated_torque=thruster.need("rated_torque"),
        torque_constant=None if "motor_torque" in channels else thruster.torque_constant,
    )
