import json
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5py
import pytest
from typer.testing import CliRunner

from bench.cli.commands import app
from bench.planning.plan import make_plan
from bench.running import Run
from bench.setup.benchfile import load_bench, parse_bench
from scenarios.scenario import parse_scenario


@dataclass
class Ran:
    run: Run
    result: object

    @property
    def plant(self):
        return self.run.engine.rig.state()

    def __getitem__(self, path):
        with h5py.File(self.result.file) as file:
            data = file[path]
            return data.asstr()[()] if data.dtype.kind == "O" else data[()]

    def between(self, path, start, end):
        time = self[path.rsplit("/", 1)[0] + "/time"]
        return self[path][(time >= start) & (time <= end)]

    def rpm(self, start, end):
        return self.between("load/speed", start, end) * 30 / math.pi

    @cached_property
    def events(self):
        return list(zip(self["events/time"], self["events/kind"], self["events/text"], strict=True))


@pytest.fixture
def prepare(tmp_path):
    def prepare(*steps, bench="reference", method="default", **options):
        text = "steps:\n" + "".join(f"  - {step}\n" for step in steps)
        setup = bench
        if isinstance(bench, str | Path):
            setup = parse_bench(bench) if "\n" in str(bench) else load_bench(bench)
        plan = make_plan(parse_scenario(text, "test.yaml", tmp_path), setup, method=method)
        return Run(plan, tmp_path / "out", **options)

    return prepare


@pytest.fixture
def execute():
    return lambda run, *watch: Ran(run, run.execute(*watch))


@pytest.fixture
def play(prepare, execute):
    """Run some steps on a simulated bench."""
    return lambda *steps, **options: execute(prepare(*steps, **options))


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, **options):
        words = [str(argument) for argument in arguments]
        done = CliRunner().invoke(app, words, catch_exceptions=False, **options)
        if "--json" in words:
            done.objects = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return invoke
