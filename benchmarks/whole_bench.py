"""The whole reference bench in virtual time, with diagnosis and recording, in wall time."""

import statistics
import tempfile
import time

import bench

TARGET = 100


def main() -> None:
    with tempfile.TemporaryDirectory() as out:
        bench.run("entanglement", out=out)  # loads the compiled code
        for scenario in ("entanglement", "demo", "load_training", "thrust_loss"):
            duration = bench.check(scenario).scenario.duration
            rates = []
            for seed in range(3):
                start = time.perf_counter()
                bench.run(scenario, out=out, seed=seed)
                rates.append(duration / (time.perf_counter() - start))
            rate = statistics.median(rates)
            print(f"{scenario:14} {duration:4.0f} s  {rate:4.0f} times real time (target {TARGET})")


if __name__ == "__main__":
    main()
