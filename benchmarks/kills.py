"""Kills real-time runs at random moments, and recovers each: `python -m benchmarks.kills [COUNT]`.

SIGKILL goes to the front process, to control or to both, during the run or its conversion. Loss is
the time from the last recorded sample to the kill. POSIX only.
"""

import itertools
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

import bench
from bench.analysis.follower import recover
from bench.emulators import served
from bench.planning.plan import make_plan
from bench.recording.records import Event, Kind, Samples
from bench.running import Run
from bench.setup.benchfile import PRESETS, parse_bench
from scenarios.scenario import parse_scenario

SECONDS = 0.8
SCENARIO = parse_scenario(f"steps: [speed: 1000 rpm, hold: {SECONDS} s]")
TEXT = (PRESETS / "reference.yaml").read_text()
TEXT = TEXT.replace("supply: {", "#").replace(
    "simulation: {}", "simulation: {command_timeout: 0.2 s}"
)
KINDS = ("both", "control", "front", "conversion")


class Kill(NamedTuple):
    kind: str
    outcome: str
    samples: int
    loss: float


def _run(out: Path, setup, pipe) -> None:
    run = Run(make_plan(SCENARIO, setup), out)

    def watch(records) -> None:
        for record in records:
            if isinstance(record, Event) and record.kind == Kind.CLOSED:
                pipe.send("closed")
            elif isinstance(record, Samples) and record.stream == "drive" and not watch.told:
                watch.told = len(record.block["time"]) > 0
                if watch.told:
                    pipe.send(run.keeper.child.pid)

    watch.told = False
    run.execute(watch)


def kill_and_recover(seed: int, out: Path, setup=None) -> Kill:
    """Raises AssertionError unless the run comes back whole."""
    if setup is None:
        with served(parse_bench(TEXT, folder=PRESETS), seed) as setup:
            return kill_and_recover(seed, out, setup)
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["bench.api", "diagnosis.load.paper"])
    ours, theirs = context.Pipe()
    front = context.Process(target=_run, args=(out, setup, theirs))
    front.start()
    theirs.close()
    control = ours.recv()
    if kind == "conversion":
        ours.recv()
        time.sleep(random.uniform(0, 0.05))
    else:
        time.sleep(random.uniform(0, 0.8 * SECONDS))
    killed = time.time()
    for pid in {"both": (control, front.pid), "control": (control,)}.get(kind, (front.pid,)):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    front.join()
    for _ in range(500):  # Control may still be stopping, and until then the run is left alone.
        if list(recover(out)) or not any(out.glob("*.partial/journal")):
            break
        time.sleep(0.02)

    (path,) = out.glob("*.h5")
    with h5py.File(path) as file:
        times, outcome = file["drive/time"][:], file.attrs["outcome"]
        origin = datetime.fromisoformat(file.attrs["time_zero"]).timestamp()
        assert len(file["drive/iq"][:]) == len(times)
    # A kill that comes after the recording has its name leaves a finished run.
    assert outcome == "interrupted" or (kind, outcome) == ("conversion", "passed"), outcome
    assert bench.analyze(path).outcome == outcome
    assert kind != "conversion" or times[-1] > SECONDS
    return Kill(
        kind,
        outcome,
        len(times),
        0.0 if kind == "conversion" else max(killed - origin - times[-1], 0),
    )


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    kills: list[Kill] = []
    with (
        tempfile.TemporaryDirectory() as folder,
        served(parse_bench(TEXT, folder=PRESETS), 0) as setup,
    ):
        os.environ["THRUSTERBENCH_STATE"] = folder
        for seed in itertools.count():
            kill = kill_and_recover(seed, Path(folder, str(seed)), setup)
            kills += [kill] if kill.outcome == "interrupted" else []  # or else it came too late
            if len(kills) == count:
                break
    for kind in KINDS:
        losses = [kill.loss for kill in kills if kill.kind == kind]
        print(f"{kind:10} {len(losses)} kills, all recovered; worst loss {max(losses):.3f} s")


if __name__ == "__main__":
    main()
