"""Logs that others have published give their known values, or say what they lack."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import bench

POLAR = "rcbenchmark/Polar_2021-06-18_142830.csv"
RAMP = "rcbenchmark/Run_0_Polar_2021-10-15_151643.csv"
T200 = "t200-bollard/T200-Public-Performance-Data-10-20V-September-2019.xlsx"
DYNO = [
    *("--column", "speed=Output Speed [rad/s]"),
    *("--column", "iq=Test motor q-axis current"),
    *("--column", "shaft_torque=Output Torque"),
]


@pytest.fixture
def analyse(cli, data):
    return lambda name, *options: cli("analyze", data / name, *options, "--json").objects[0]


def law(result):
    return result["shaft_fit"]["k"], result["shaft_fit"]["B"]


def test_a_dynamometers_points_give_the_motors_constants_and_no_law(analyse):
    result = analyse("odrive-dyno/odrive_data.csv", *DYNO, "--out", ".")
    motor = result["shaft_fit"]["motor"]
    found = [motor[n] for n in ("torque_constant", "viscous_friction", "static_friction", "rmse")]
    assert found == pytest.approx([0.028884, 3.720e-5, 0.01286, 0.0199], rel=2e-3)
    assert (motor["points"], motor["wild"], law(result)) == (342, 2, (None, None))
    assert "0.028884" in bench.report(result["file"], out="a.html").read_text("utf-8")


def test_a_thrust_stands_steps_give_its_law(analyse):
    result = analyse("rcbenchmark/StepsTest_2020-05-22_102946.csv")
    assert law(result) == pytest.approx((5.10e-10, 9.10e-8), rel=2e-3)


def test_a_thrust_stands_ramp_gives_its_law_without_the_spin_up(analyse, data):
    assert law(analyse(RAMP)) == pytest.approx((6.04e-6, 5.45e-4), rel=0.05)
    header, *rows = (data / RAMP).read_text("utf-8").splitlines(keepends=True)
    kept = [row for row in rows if 22 <= float(row.partition(",")[0]) <= 42]
    (part := Path("part.csv").resolve()).write_text("".join([header, *kept]), "utf-8")
    assert law(analyse(part)) == pytest.approx((6.04e-6, 5.45e-4), rel=2e-3)


@pytest.mark.parametrize("options", [[], ["--bench", "paper", "--column", "motor_torque=Torque"]])
def test_a_dead_speed_sensor_is_called_that(analyse, options):
    result = analyse(POLAR, *options)
    assert any(text.startswith("dead speed sensor") for text in result["warnings"])
    assert (law(result), "jamming" in str(result["load"])) == ((None, None), False)


def test_one_speed_gives_no_law(analyse, data):
    setup = data / "aalto-thruster-bench/thruster.yaml"
    result = analyse("aalto-thruster-bench/step.csv", "--bench", setup)
    assert (law(result), result["load"]["k"]) == ((None, None), None)


@pytest.mark.parametrize("name", ["normal", "entanglement", "jamming", "breaking", "falling_off"])
def test_the_fit_finds_another_simulators_last_load(analyse, data, name):
    result = analyse(f"motulator/{name}.csv", "--bench", "paper")
    _, rpm, _, torque = pd.read_csv(data / f"motulator/{name}.csv").to_numpy()[2100:].T
    speed, (k, b) = rpm * np.pi / 30, law(result)
    assert k * speed * abs(speed) + b * speed == pytest.approx(torque, abs=1e-4)
    assert (result["load"]["changes"][-1]["verdict"], result["warnings"]) == (name, [])


@pytest.mark.parametrize(("name", "rows"), [("09-28_13-59-59", 883), ("09-30_11-07-12", 168)])
def test_vesc_tool_logs_import_as_saved(analyse, data, name, rows):
    name = f"vesc-tool/2025-{name}.csv"
    result, saved = (
        analyse(name, "--bench", "t200", "--out", "."),
        pd.read_csv(data / name, sep=";"),
    )
    with h5py.File(result["file"]) as file:
        time, speed, iq = (file[f"drive/{channel}"][:] for channel in ("time", "speed", "iq"))
    assert (len(time), result["warnings"]) == (rows, [])
    assert np.median(np.diff(time)) == pytest.approx(0.091, abs=0.001)
    assert speed * 7 * 30 / np.pi == pytest.approx(saved["erpm"].to_numpy(), rel=1e-6)
    assert iq == pytest.approx(saved["q_axis_current"].to_numpy())


@pytest.mark.parametrize(
    ("name", "options", "lack"),
    [
        ("vesc-tool/2025-09-30_11-07-12.csv", [], "pole_pairs"),
        ("rcbenchmark/Run_0_Constant_RPM_2021-11-03_101436.csv", [], "only one row"),
        ("rcbenchmark/StepsTest20230624_2023-06-24_190243.csv", [], "speed sensor is dead"),
        (RAMP, ["--column", "iq=Current"], "cannot stand in for iq"),
        ("odrive-dyno/odrive_data.csv", [], "no 'speed' column"),
        ("odrive-dyno/odrive_data.csv", [*DYNO[2:], "--column", "speed=Output Speed"], "'rad.s'"),
        ("odrive-dyno/motor_param.csv", [], "no 'speed' column"),
        (T200, [], "no 'iq', 'motor_torque' or 'shaft_torque' column. A supply's current cannot"),
    ],
)
def test_the_rest_say_what_they_lack(analyse, name, options, lack):
    assert lack in analyse(name, *options)["error"]
