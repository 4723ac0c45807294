import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from bench.cli.serving import pointing_at
from bench.setup.benchfile import PRESETS, parse_bench
from bench.setup.emulation import rig_arguments
from instruments.simulated.server import serve

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def own_state(tmp_path, monkeypatch):
    """No test sees the locks of the user's benches, or of another test's."""
    monkeypatch.setenv("THRUSTERBENCH_STATE", str(tmp_path / "state"))


@pytest.fixture
def data():
    """The folder of measurements made elsewhere, which the project does not ship."""
    folder = os.environ.get("THRUSTERBENCH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("THRUSTERBENCH_DATA does not name a folder")
    return Path(folder)


@pytest.fixture
def bench_text():
    """The reference preset's text, with each of its pieces replaced by another."""

    def edit(*replacements, preset="reference", model=True):
        text = (PRESETS / f"{preset}.yaml").read_text()
        own = f"model: {preset}.h5"
        for old, new in [(own, f"model: {PRESETS / preset}.h5" if model else ""), *replacements]:
            assert old in text
            text = text.replace(old, new)
        return text

    return edit


@pytest.fixture
def hardware(bench_text, tmp_path):
    """Emulators on loopback, and a bench file that takes them for real instruments."""
    with ExitStack() as stack:

        def start(*replacements, **options):
            quick = "simulation: {boot_time: 0.1 s, command_timeout: 0.5 s}"
            text = bench_text(("simulation: {}", quick), *replacements, **options)
            emulated = parse_bench(text)
            server = stack.enter_context(serve(*rig_arguments(emulated), seed=0))
            path = tmp_path / "hardware.yaml"
            path.write_text(pointing_at(emulated, server.addresses).replace("simulated: true", ""))
            return path, server

        yield start
