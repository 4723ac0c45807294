"""How far each step of the guide has come, and what it says about that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from bench.gui.look import words
from bench.setup.benchfile import Bench
from bench.upkeep.commissioning import Constants
from bench.upkeep.doctor import Finding
from bench.upkeep.review import Review

Stage = tuple[str, ...]  # a state, and then lines of text


@dataclass
class Learnt:
    """About one bench file."""

    findings: dict[str, Finding] = field(default_factory=dict)
    tested: object = None  # the instruments as they were then
    tares: dict[str, str] = field(default_factory=dict)
    constants: Constants | None = None
    skipped: list[str] = field(default_factory=list)


def describing(review: Review, saved: bool, is_preset: bool) -> Stage:
    if review.faults:
        places = (" ".join(words(str(part)) for part in key) for key in review.faults[:6])
        more = "…" if len(review.faults) > 6 else "."
        text = f"Fill in or mend: {', '.join(place or 'general' for place in places)}{more}"
        return "to fix" if review.errors else "to do", text
    if saved:
        return "done", "A preset. Save it to calibrate." if is_preset else ""
    return "to do", "Save it. The steps below use the saved file."


def testing(review: Review, saved: bool, learnt: Learnt) -> Stage:
    bench = review.assumed
    findings = learnt.findings if bench and wiring(bench) == learnt.tested else {}
    lines = [line for name, found in findings.items() for line in _report(name, found)]
    if findings:
        state = "to fix" if any(found.problems for found in findings.values()) else "done"
    else:
        state = "to do" if saved and bench else "later"
        lines = ["Each instrument is asked who it is, and timed. Nothing turns."]
    lines += [f"Tare of {name}: {value}" for name, value in learnt.tares.items()]
    simulated = bench and bench.simulated and (findings or learnt.tares)
    return state, "Simulated:" if simulated else "", *lines


def measuring(review: Review, saved: bool, found: Constants | None) -> Stage:
    motor, assumed = review.motor, review.assumed
    state = "done" if motor and not _unmeasured(review) else "to do" if saved and motor else "later"
    if not found:
        known = "The form has its constants. " if state == "done" else ""
        return state, f"{known}Measuring takes about 4 min, at low speed."
    lines = ["Simulated:"] if assumed and assumed.simulated else []
    for key, text in found.texts.items():
        error = f" ± {found.errors[key]:.1g}" if key in found.errors else ""
        lines.append(f"{words(key)}: {text}{error}")
    lines += [f"load sign: {found.load_sign}"] if found.load_sign else []
    return state, *lines, *map(words, found.notes)


def rating(review: Review, saved: bool) -> Stage:
    motor, unknown = review.motor, _unmeasured(review)
    if review.bench and motor and not unknown:
        return ("done",) if saved else ("to do", "Save the form.")
    if motor and (lacking := motor.unmeasurable or unknown):
        state = "to do" if motor.unmeasurable else "later"
        return state, f"Under Thruster, give: {words(', '.join(lacking))}."
    return "later", "Its ratings and pole pairs, and any propeller to imitate."


def training(review: Review, saved: bool, names: Sequence[str], recorded: Collection[str]) -> Stage:
    bench = trainable(review)
    if not bench:
        return "later", "Healthy running, and each load fault."
    waiting = "optional" if bench.model and not review.model_problem else "to do"
    state = "done" if len(recorded) == len(names) else waiting if saved else "later"
    runs = (f"{'✓' if name in recorded else '○'} {words(name).capitalize()}" for name in names)
    return state, "   ".join(runs)


def calibrating(review: Review, is_trained: bool, learnt: Learnt) -> Stage:
    bench = trainable(review)
    if review.model_problem:
        return "to fix", review.model_problem
    if not (bench and bench.model):
        return "to do" if is_trained else "later", "No model, so no verdicts yet."
    origin = ", from simulated runs" if review.model_simulated else ""
    state = "to fix" if review.model_simulated and not bench.simulated else "done"
    return state, f"Installed: {bench.model.name}{origin}.", *learnt.skipped


def trainable(review: Review) -> Bench | None:
    bench = review.bench
    return bench if bench and bench.drive and bench.thruster.inertia else None


def wiring(bench: Bench) -> object:
    """What a test's findings hold for. Measuring the motor does not change it."""
    return {
        name: (vars(setup) | {"sign": 1, "settings": vars(setup.settings) | {"pole_pairs": 1}})
        for name, setup in bench.instruments.items()
    }


def _report(name: str, found: Finding) -> list[str]:
    sign = "⚠" if found.problems else "✓" if found.identity else "○"
    timing = f", {found.round_trip * 1e3:.1f} ms" if found.round_trip is not None else ""
    rate = f", up to {found.rate:.0f} Hz" if found.rate else ""
    return [
        f"{sign} {name}: {found.identity or 'not reached'}{timing}{rate}",
        *(f"     {note}" for note in found.notes),
        *(f"     Fix: {problem}" for problem in found.problems),
    ]


def _unmeasured(review: Review) -> Sequence[str]:
    return review.motor.written.lacks("torque_constant", "inertia") if review.motor else []
