"""Every command in the docs works as written, in order, on the files that its page speaks of."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = [pytest.mark.manual, pytest.mark.timeout(1200)]

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
IN_A_BLOCK = r"^ *((?:thrusterbench|scripts/start)(?: (?:.*\\\n)*.*)?)$"
IN_THE_TEXT = r"`(thrusterbench \w+ --bench [^`]+)`"


def commands(page):
    found = re.findall(f"{IN_A_BLOCK}|{IN_THE_TEXT}", page.read_text("utf-8"), re.M)
    return ["".join(each).replace("scripts/start", f"{ROOT}/scripts/start") for each in found]


@pytest.fixture
def folder(tmp_path, bench_text):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "recordings").mkdir()
    shutil.copy(ROOT / "recordings" / "example.h5", tmp_path / "recordings")
    (tmp_path / "dyno.yaml").write_text(bench_text(model=False))
    scenario = re.search("```yaml\n(.*?)```", PAGES[0].read_text("utf-8"), re.S)[1]
    (tmp_path / "cruise.yaml").write_text(scenario)
    speed, iq = np.random.default_rng(0).uniform((50, 5), (500, 40), (200, 2)).T
    header = "Output Speed,Test motor q-axis current [A],Output Torque [Nm]"
    rows = np.column_stack([speed, iq, 0.03 * iq - 4e-5 * speed - 0.01])
    np.savetxt(tmp_path / "dyno.csv", rows, delimiter=",", header=header, comments="")
    return tmp_path


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.stem)
def test_a_pages_commands_succeed(page, folder):
    headless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    headless["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{headless['PATH']}"
    for command in commands(page):
        subprocess.run(["bash", "-c", command], cwd=folder, env=headless, check=True)
