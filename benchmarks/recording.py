"""Recording: samples per CPU second beside QCoDeS, and bytes per sample of a real-time run.

Rows have a time and ten channels of noise, in blocks of 1000. Timing is from creating the file to
closing it. QCoDeS has its in-memory cache off, which makes it several times faster.
"""

import contextlib
import io
import os
import statistics
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import h5py
import numpy as np

import bench
from bench.recording.journal import JournalReader, JournalWriter
from bench.recording.records import Samples, Stream
from bench.recording.writer import RecordingWriter

NAMES = [f"channel{number}" for number in range(10)]
BLOCKS, ROWS, ROUNDS = 1000, 1000, 3


def journal(folder, blocks):
    (folder / "journal").touch()
    writer = JournalWriter(folder / "journal")
    writer.append([Stream("data", dict.fromkeys(NAMES, bench.Output()))])
    synced = time.perf_counter()
    for block in blocks:
        writer.append([Samples("data", block)])
        if time.perf_counter() - synced > 0.1:  # as in a run
            writer.sync()
            synced = time.perf_counter()
    writer.sync()
    writer.close()


def conversion(folder, _):
    writer = RecordingWriter(folder / "recording.h5")
    with JournalReader(folder / "journal") as reader:
        for record in reader.read():
            writer.add(record)
    writer.finish({})


def tuned_qcodes(folder, blocks):
    from qcodes import dataset

    dataset.initialise_or_create_database_at(folder / "qcodes.db")
    measurement = dataset.Measurement(dataset.load_or_create_experiment("benchmark", "noise"))
    measurement.register_custom_parameter("time", paramtype="array")
    for name in NAMES:
        measurement.register_custom_parameter(name, setpoints=["time"], paramtype="array")
    with contextlib.redirect_stdout(io.StringIO()), measurement.run(in_memory_cache=False) as saver:
        for block in blocks:
            saver.add_result(*block.items())


def throughput():
    noise = np.random.default_rng(0).normal(size=(BLOCKS, len(NAMES), ROWS))
    times = np.arange(BLOCKS * ROWS).reshape(BLOCKS, ROWS) / 1e3
    blocks = [
        {"time": t, **dict(zip(NAMES, n, strict=True))} for t, n in zip(times, noise, strict=True)
    ]
    ways = {"journal": journal, "its conversion to HDF5": conversion}
    if find_spec("qcodes"):
        import qcodes

        ways[f"QCoDeS {qcodes.__version__}, tuned"] = tuned_qcodes
    rates = {name: [] for name in ways}
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            for name, way in ways.items():
                start = time.process_time()
                way(Path(folder), blocks)
                rates[name].append(noise.size / (time.process_time() - start) / 1e6)
    for name, measured in rates.items():
        print(f"{name:28} {statistics.median(measured):6.1f} M samples per CPU second")


def size():
    swing = {"sine": {"amplitude": "700 rpm", "period": "4 s", "for": "30 s"}}
    scenario = bench.build_scenario([{"speed": {"to": "1900 rpm", "over": "2 s"}}, swing])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["THRUSTERBENCH_STATE"] = folder
        with h5py.File(bench.run(scenario, realtime=True, out=folder).file) as file:
            drive = file["drive"]
            stored = sum(data.id.get_storage_size() for data in drive.values())
            samples = len(drive["time"]) * (len(drive) - 1)
    print(f"/drive of a real-time run: {stored / samples:.2f} bytes per sample, time included")


if __name__ == "__main__":
    throughput()
    size()
