import pickle
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import bench
from scenarios.errors import InputError

pytestmark = pytest.mark.usefixtures("cli")  # for its working folder

KT, J, F, TF = 0.2, 2.3e-5, 3.3e-5, 6e-4  # about the motor of the preset "paper"
SPEED, IQ, TORQUE = "speed [rad/s]", "iq [A]", "shaft_torque [N*m]"


def made_up(seconds=8.0, rate=200, b=1.1e-3):
    time = np.arange(0, seconds, 1 / rate)
    speed = 200 + 80 * np.sin(time)
    torque = 9e-6 * speed**2 + b * speed
    iq = (torque + F * speed + TF + J * 80 * np.cos(time)) / KT
    return pd.DataFrame({"time [s]": time, SPEED: speed, IQ: iq, TORQUE: torque})


def analyse(frame, setup="paper", **options):
    frame.to_csv("log.csv", index=False)
    return bench.analyze("log.csv", setup, **options)


def verdicts(result):
    return [change["verdict"] for change in result.load["changes"]]


def law(section):
    return section["k"], section["B"]


def test_xlsx_clock_times_and_the_newest_row_first_read_as_a_clean_log():
    frame = made_up(3).round(6)
    frame.to_excel("log.xlsx", index=False)
    clean = analyse(frame)
    clock = frame.assign(**{"time [s]": [f"14:05:{t:06.3f}" for t in frame["time [s]"]]})
    for other in (bench.analyze("log.xlsx", "paper"), analyse(clock), analyse(frame[::-1])):
        assert (other.load, other.shaft_fit, other.warnings) == (clean.load, clean.shaft_fit, [])


def test_the_observer_never_uses_shaft_torque_and_the_fit_is_shown_apart(cli):
    frame = made_up()
    without = analyse(frame.drop(columns=TORQUE))
    result = analyse(frame.assign(**{TORQUE: 2 * frame[TORQUE]}), out=".")
    assert (result.load, without.shaft_fit) == (without.load, None)
    assert law(result.shaft_fit) == pytest.approx((18e-6, 2.2e-3), rel=1e-4)
    assert cli("analyze", result.file, "--json").objects[0]["shaft_fit"] == result.shaft_fit
    assert "shaft torque k = 1.8e-05" in cli("analyze", "log.csv", "--bench", "paper").stdout
    assert "k = 1.8e-05" in bench.report(result.file, out="a.html").read_text("utf-8")


def test_the_shaft_fit_needs_no_bench_and_takes_the_last_law_through_noise():
    frame = made_up(30).drop(columns=IQ)
    frame.loc[2000:, TORQUE] = made_up(30, b=5e-3)[TORQUE]
    frame[TORQUE] = np.random.default_rng(0).normal(-frame[TORQUE], 0.01)
    fit = analyse(frame, None).shaft_fit
    assert law(fit) == pytest.approx((9e-6, 5e-3), rel=0.02)
    assert (fit["start"], fit["reversed"]) == (pytest.approx(10, abs=0.05), True)


def test_a_fault_at_a_steady_speed_gives_no_blend_of_two_laws():
    frame = made_up(20).drop(columns=IQ)
    frame.loc[2000:, [SPEED, TORQUE]] = 200, 2.0
    assert law(analyse(frame, None).shaft_fit) == (None, None)


def test_a_slower_torque_is_interpolated_but_not_across_a_dropout():
    frame = made_up().drop(columns=IQ)
    frame.loc[(frame.index % 4 > 0) | frame.index.isin(range(600, 1500)), TORQUE] = np.nan
    fit = analyse(frame, None).shaft_fit
    assert law(fit) == pytest.approx((9e-6, 1.1e-3), rel=0.01)
    assert (fit["start"], fit["rows"]) == (0, 597 + 97)


def test_a_dead_transducer_gives_no_constants():
    fit = analyse(made_up().assign(**{TORQUE: 0})).shaft_fit
    assert (fit["k"], fit["motor"], fit["reason"]) == (None, None, "the torque is 0 in every row")


@pytest.mark.parametrize("flag", [0, 0.0, False, "no"])
def test_a_fault_flag_that_is_not_set_is_healthy(flag):
    score = analyse(made_up(2).assign(fault=flag)).scores["load"]
    assert (score.episodes, {truth for truth, _ in score.confusion}) == ((), {"normal"})


def test_a_refusal_for_lack_of_constants_gives_those_that_the_log_shows():
    with pytest.raises(InputError, match=r"(?s)needs the thruster's torque_constant.*= 0\.2") as e:
        analyse(made_up(), None)
    assert str(pickle.loads(pickle.dumps(e.value))) == str(e.value)
    motor = analyse(made_up()).shaft_fit["motor"]
    found = [
        motor[n] for n in ("torque_constant", "inertia", "viscous_friction", "static_friction")
    ]
    assert found == pytest.approx([KT, J, F, TF], rel=0.02)


def test_dropped_rows_are_counted():
    frame = made_up().drop(columns=TORQUE)
    frame.loc[[5, 6], IQ] = np.nan
    frame.loc[50, [SPEED, IQ]] = np.nan
    frame.loc[70, "time [s]"] = np.nan
    assert analyse(frame).warnings == ["4 of 1600 rows lack a time or a value, and are left out"]


@pytest.mark.parametrize("header", ["Supply current [A]", "current_in [A]", "Ibus [A]"])
def test_supply_current_never_stands_in_for_iq(header):
    frame = made_up(1).drop(columns=TORQUE).rename(columns={IQ: header})
    for columns in (None, {"iq": header}):
        with pytest.raises(InputError, match=r"cannot stand in for iq|no 'iq'"):
            analyse(frame, columns=columns)


def test_a_unit_is_neither_guessed_nor_contradicted():
    frame = made_up(1)
    with pytest.raises(InputError, match=r"no unit.*--column"):
        analyse(frame.rename(columns={SPEED: "speed"}))
    with pytest.raises(InputError, match="is in rad/s, not rpm"):
        analyse(frame, columns={"speed": "speed [rpm]"})


def test_a_vesc_tool_log_runs_on_past_midnight():
    Path("own.yaml").write_text(
        "thruster: {pole_pairs: 7, kv: 90 rpm/V, inertia: 1e-4 kg*m^2, "
        "rated_speed: 3000 rpm, rated_torque: 1 N*m}"
    )
    rows = "".join(f"{(86_399_900 + 50 * row) % 86_400_000};9;2.5;7000;\n" for row in range(5))
    Path("vesc.csv").write_text(f"ms_today;current_in;q_axis_current;erpm;\n{rows}")
    with h5py.File(bench.analyze("vesc.csv", "own.yaml", out=".").file) as file:
        assert np.diff(file["drive/time"]) == pytest.approx([0.05] * 4)
        assert (file["drive/speed"][0], file["drive/iq"][0]) == pytest.approx((104.72, 2.5), 1e-4)


@pytest.mark.parametrize(("rate", "start"), [(200, 4), (20, 4), (200, 0)])
def test_a_dead_speed_sensor_is_not_a_jam(rate, start):
    frame = made_up(16, rate).drop(columns=TORQUE)
    frame[IQ] *= 1.3  # enough for a stall
    frame.loc[start * rate : 10 * rate, SPEED] = 0
    result = analyse(frame)
    assert "jamming" not in verdicts(result)
    assert result.warnings[0].startswith("dead speed sensor")
    assert f"from {start}.00 to 10.00 s" in result.warnings[0]


@pytest.mark.parametrize("rate", [200, 20])
def test_a_shaft_that_stalls_is_still_a_jam(rate):
    frame = made_up(8, rate).drop(columns=TORQUE)
    frame[SPEED] *= np.interp(frame["time [s]"], [4, 4.04], [1, 0])
    frame.loc[frame["time [s]"] > 4, IQ] = 12.0
    result = analyse(frame)
    assert (verdicts(result)[-1], result.warnings) == ("jamming", [])


def test_a_simulated_export_stays_simulated(play):
    ran = play("speed: {to: 2500 rpm, over: 3 s}", "speed: {to: 0 rpm, over: 3 s}", "hold: 2 s")
    again = bench.analyze(bench.export(ran.result.file, out="run.csv"), "reference", out=".")
    assert (again.simulated, again.warnings) == (True, [])
    assert bench.analyze(again.file).simulated
    assert not analyse(made_up(1).assign(simulated="no")).simulated
