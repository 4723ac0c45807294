"""Accuracy and speed of both load diagnoses, on simulated runs that they were not tuned on.

python -m benchmarks.load_diagnosis [SEEDS] [WORD...]    # words pick rows by name
"""

import math
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np

import bench
from bench.planning.plan import make_plan
from bench.running import Run
from bench.setup.benchfile import load_bench
from bench.setup.emulation import rig_arguments
from bench.studies import load_trials as trials
from bench.studies import shaft
from bench.studies.load_trials import Condition, run_trials
from bench.studies.scoring import score_run
from diagnosis.load.default import LoadDiagnoser
from instruments.simulated.spec import Mechanics
from scenarios.scenario import parse_scenario
from scenarios.units import RPM

FIRST_SEED = 4000  # Tuning used seeds under 3100.
LARGE = shaft.make_unit(
    Mechanics(12, 2.0, 5e-3, 2e-3, 0.1, 3.0e-3, 0.07),
    900 * RPM,
    resistance=0.5,
    inductance=3e-3,
    max_current=20,
    battery_voltage=400,
)


def t200():
    """The preset's motor on an ideal load, with a fifteenth of its inertia: no brake."""
    setup = load_bench("t200")
    mechanics, spec, _ = rig_arguments(setup)
    own = {key: getattr(spec, key) for key in ("resistance", "inductance", "max_current")}
    return shaft.make_unit(
        replace(mechanics, inertia=mechanics.inertia / 15),
        setup.thruster.rated_speed,
        battery_voltage=setup.supply.voltage,
        **own,
    )


def reference_model(folder):
    """Healthy running alone, unlike the preset's own model."""
    file = bench.run("healthy_calibration", out=folder, seed=1000).file
    return bench.calibrate([file], out=file.with_suffix(".model")).model


def whole_bench(folder, model, seed):
    """Through drivers, brake and recording, with faults of random severity."""
    random, setup = np.random.default_rng([seed, 6]), load_bench("reference")
    scores = {"default": [], "paper": []}
    for fault in trials.CLASSES:
        knots, onset = shaft.mission(40, random), int(random.integers(36, 45))
        k, b = trials.random_fault(fault, 1e-5, 1e-3, 1e-3, random)
        steps = [f"speed: {{to: {3750 * knot:.1f} rpm, over: 0.5 s}}" for knot in knots[1:]]
        steps.insert(onset, f"fault: {{k: {k} N*m*s^2, B: {b} N*m*s}}")
        plan = make_plan(parse_scenario(f"steps: [{', '.join(steps)}]"), setup, model)
        live = Run(plan, Path(folder), seed).execute()
        assert live.outcome == "passed", live.reason
        published = bench.analyze(live.file, "reference", method="paper", out=folder)
        for method, result in (("default", live), ("paper", published)):
            with h5py.File(result.file) as file:
                rows = {name: data[:] for name, data in file["diagnosis/load"].items()}
            scores[method].append(score_run(rows, fault, onset / 2, 40, start=2))
            result.file.unlink()
    return scores


def one_hour():
    random = np.random.default_rng(FIRST_SEED)
    model = trials.calibrate(shaft.PAPER, 200, random)
    run = trials.measured(
        shaft.drive(shaft.PAPER, shaft.mission(3600, random), 1e-5, 1e-3, 200, random)
    )
    start = time.perf_counter()
    LoadDiagnoser(shaft.PAPER.sheet, model).update(run)
    print(f"One hour at 200 Hz is diagnosed in {time.perf_counter() - start:.2f} s")


def main():
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    words = sys.argv[2:] or [""]
    small = t200()
    with tempfile.TemporaryDirectory() as folder:
        rows = {
            "Table 5, one state": partial(trials.table_5, onset=0),
            "Table 5, fault at 50 s": partial(trials.table_5, onset=50),
            **{
                f"Random unit, {rate} Hz, {speed}": Condition(
                    rate=rate, constant_speed=speed == "constant"
                )
                for speed in ("varying", "constant")
                for rate in (50, 200, 1000)
            },
            "Slow log, 5 Hz": Condition(rate=5),
            "Whole reference bench": partial(whole_bench, folder, reference_model(folder)),
            "T200 with B = 0": Condition(trials.with_damping(small, 0.0)),
            "T200 preset, B/k = -14 rad/s": Condition(small),
            # As a fit to the maker's electrical power has it, losses and all.
            "T200, B/k = -50 rad/s": Condition(trials.with_damping(small, -50 * small.mechanics.k)),
            "900 rpm, 40 N m": Condition(LARGE),
            "Growing over 30 s": Condition(growth=30),
            "Growing over 300 s": Condition(growth=300),
            "k fluctuating 5 %": Condition(fluctuation=0.05),
            "Healthy": Condition(healthy_seconds=math.ceil(24 * 3600 / seeds)),
            "Healthy, k fluctuating 5 %": Condition(
                fluctuation=0.05, healthy_seconds=math.ceil(20 * 3600 / seeds)
            ),
        }
        print("condition, method: ticks right, unconfirmed; delay median, 95th; ends right; alarms")
        for name, trial in rows.items():
            if any(word in name for word in words):
                for method, s in run_trials(trial, range(FIRST_SEED, FIRST_SEED + seeds)).items():
                    print(
                        f"{name:32} {method:8} {s.accuracy:6.2f} % {s.unconfirmed:5.1f} %  "
                        f"{s.median_delay:6.3f} s {s.late_delay:5.2f} s  {s.ends_right:5.1f} %  "
                        f"{s.false_alarms} in {s.healthy_hours:.1f} h",
                        flush=True,
                    )
    one_hour()


if __name__ == "__main__":
    main()
