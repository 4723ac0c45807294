"""Accuracy and speed of both thrust-loss diagnoses, on simulated runs that they were not tuned on.

python -m benchmarks.thrust_loss_diagnosis [SEEDS]
"""

import itertools
import sys
import tempfile
import time
from collections import defaultdict

import numpy as np
from joblib import Parallel, delayed

import bench
from bench.setup.vehicle import VEHICLES
from bench.studies import thrust_trials as trials
from bench.studies.surge import PERCENTS, SPEEDS, measured, pool_run, sail
from diagnosis.thrust_loss import calibration, paper
from diagnosis.thrust_loss.default import ThrustLossDiagnoser

FIRST_SEED = 3000  # Tuning used seeds under 2200.
REFERENCE = VEHICLES["reference"]
LIVE_SPEEDS = 0.25, 0.45


def transfer(name, pair, seeds):
    """Answers at the two speeds without labels, by each method. No alarm is required."""
    vehicle, found = VEHICLES[name], defaultdict(list)
    runs = trials.training_runs(vehicle, pair, trials.TRAINING_SEEDS[:10])
    model, published = calibration.fit(runs, vehicle.thrusters), paper.fit(runs)
    for speed, percent, seed in itertools.product(sorted(set(SPEEDS) - set(pair)), PERCENTS, seeds):
        run = pool_run(vehicle, speed, percent, seed)
        for method, answer in (
            ("default", trials.by_default(model, run, live=False)),
            ("without TFE", trials.by_default(trials.without_tfe(model), run, live=False)),
            ("paper", trials.as_published(published, run)),
        ):
            found[name, method, speed].append((answer, percent))
    return found


def live(model, speed, seeds):
    cases = itertools.product(PERCENTS, seeds)
    return [
        (trials.by_default(model, pool_run(REFERENCE, speed, p, s), live=True), p) for p, s in cases
    ]


def false_alarms(model, seed, with_changes):
    """How often the verdict turns to a loss in a healthy hour, and the time that this took."""
    random = np.random.default_rng(seed)
    changing = np.repeat(random.uniform(0.2, 0.5, 60), random.integers(300, 900, 60))[:18_000]
    run = sail(
        REFERENCE, changing if with_changes else SPEEDS[seed % 4], 0, 3600, [seed, with_changes]
    )
    start = time.process_time()
    rows = ThrustLossDiagnoser(model).update(measured(run))
    took = time.process_time() - start
    alarmed = np.nan_to_num(rows["percent"]) > 0
    return np.count_nonzero(np.diff(alarmed.astype(int), prepend=0) > 0), took


def whole_bench(speed, percent, seed):
    with tempfile.TemporaryDirectory() as out:
        parameters = {"cruise": f"{speed} m/s", "loss": f"{percent} %"}
        found = bench.run("thrust_loss", parameters=parameters, seed=seed, out=out).thrust_loss
    alarms = [change["time"] - 60 for change in found["changes"] if change["percent"]]
    return trials.Answer(
        found["percent"], found["estimate"], *found["interval"], min(alarms, default=np.inf)
    ), percent


def describe(title, by_speed):
    shares = [trials.accuracy(*zip(*cases, strict=True)) for cases in by_speed]
    cases = [case for each in by_speed for case in each]
    line = (
        f"{title:28} {' '.join(f'{share:5.1f}' for share in shares)}  mean {np.mean(shares):5.1f} %"
    )
    if "paper" not in title:
        error = np.sqrt(np.mean([(answer.estimate - percent) ** 2 for answer, percent in cases]))
        covered = 100 * np.mean([answer.low <= percent <= answer.high for answer, percent in cases])
        line += f"  error {error:.2f} rms, covered {covered:.1f} %"
    if "live" in title:
        line += (
            f", median delay from 20 %: {np.median([a.delay for a, p in cases if p >= 20]):.1f} s"
        )
    print(line, flush=True)


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    parallel = Parallel(n_jobs=-1)
    print(f"Five classes right, in %, at {SPEEDS} m/s")
    # Each pair of labelled speeds is tested on runs of its own.
    jobs = [
        delayed(transfer)(name, pair, range(FIRST_SEED + i * count, FIRST_SEED + (i + 1) * count))
        for name in VEHICLES
        for i, pair in enumerate(itertools.combinations(SPEEDS, 2))
    ]
    answers = defaultdict(list)
    for found in parallel(jobs):
        for key, cases in found.items():
            answers[key] += cases
    for name, method in itertools.product(VEHICLES, ("default", "without TFE", "paper")):
        describe(f"{name}, {method}", [answers[name, method, speed] for speed in SPEEDS])

    runs = trials.training_runs(REFERENCE, LIVE_SPEEDS, trials.TRAINING_SEEDS)
    model = calibration.fit(runs, REFERENCE.thrusters)
    seeds = range(FIRST_SEED, FIRST_SEED + 5 * count)
    describe("reference, live", parallel(delayed(live)(model, speed, seeds) for speed in SPEEDS))
    for with_changes in (False, True):
        hours = parallel(
            delayed(false_alarms)(model, FIRST_SEED + i, with_changes) for i in range(100)
        )
        alarms, took = np.transpose(hours)
        print(
            f"False alarms in 100 h, speed changes {with_changes}: {alarms.sum():.0f}", flush=True
        )
    print(f"One hour is diagnosed in {np.median(took):.2f} s of CPU time")
    cases = [
        (v, p, FIRST_SEED + i)
        for i, (v, p, _) in enumerate(itertools.product(SPEEDS, PERCENTS, range(3)))
    ]
    results = parallel(delayed(whole_bench)(*case) for case in cases)
    describe("whole reference bench, live", [results[i : i + 15] for i in range(0, 60, 15)])


if __name__ == "__main__":
    main()
