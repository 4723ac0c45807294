import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bench.cli.commands import app
from bench.setup.benchfile import PRESETS

EXAMPLE = Path(__file__).parents[2] / "recordings" / "example.h5"


def analyze(*arguments):
    ran = CliRunner().invoke(app, ["analyze", *map(str, arguments), "--json"])
    return ran.exit_code, [json.loads(line) for line in ran.stdout.splitlines()]


@pytest.mark.parametrize("count", [2, 20], ids=["in turn", "in parallel"])
def test_a_folder_is_analysed_in_order_past_a_bad_file(tmp_path, count):
    files = [Path(shutil.copy(EXAMPLE, tmp_path / f"{n:02}.h5")) for n in range(count + 1)]
    files[1].write_bytes(EXAMPLE.read_bytes()[:5000])
    shutil.copy(PRESETS / "reference.h5", tmp_path / "model.h5")
    (tmp_path / "~$open.xlsx").touch()
    status, results = analyze(tmp_path, "--out", tmp_path / "again")
    assert status == 2
    assert [result["source"] for result in results] == list(map(str, files))
    assert "damaged" in results.pop(1)["error"]
    assert all(r["load"] == results[0]["load"] and Path(r["file"]).exists() for r in results)
    assert files[0].read_bytes() == EXAMPLE.read_bytes()


def test_patterns_are_expanded_and_an_empty_one_is_named(tmp_path):
    (tmp_path / "day").mkdir()
    odd = shutil.copy(EXAMPLE, tmp_path / "day" / "run[1].h5")
    status, results = analyze(tmp_path / "**" / "run*", odd, tmp_path / "*.csv")
    assert [result["source"] for result in results] == [str(odd), str(odd), f"{tmp_path}/*.csv"]
    assert status == 2 and "matches no" in results[2]["error"]
