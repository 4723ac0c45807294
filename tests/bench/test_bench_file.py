import math
import re

import pytest

from bench.setup.benchfile import parse_bench
from scenarios.errors import InputError

SENSOR = "{driver: stream, address: COM5, unit: N}"
DYNO = """\
name: Dyno 2
thruster:
  pole_pairs: 7
  kv: 92 rpm/V
  inertia: 1.2e-4 kg*m^2
  rated_speed: 3000 RPM
  rated_torque: 1.5 Nm
  propeller: {k: 1e-5 N*m*s^2, B: 5e-4 N*m*s}
drive:  {driver: vesc, address: /dev/ttyACM0, rate: 200 Hz, command_timeout: 1 s, max_voltage: 57 V}
load:   {driver: magtrol-dsp7000, address: "ASRL3::INSTR",
         max_torque: 3 N*m, max_speed: 8000 rpm, max_power: 700 W}
supply: {driver: keysight-n5700, address: "TCPIP::psu.example::5025::SOCKET",
         voltage: 48 V, current_limit: 12 A}
scope:  {driver: rigol, address: "TCPIP::scope.example::5555::SOCKET",
         channels: {1: {name: phase_a, scale: 100 mV/A}}}
limits: {iq: 20 A}
vehicle: reference
"""


def test_a_real_bench_is_read_with_limits_from_its_ratings():
    bench = parse_bench(DYNO)
    assert not bench.simulated
    assert bench.thruster.torque_constant == pytest.approx(0.09, rel=0.01)
    assert bench.limits.speed == pytest.approx(3300 * math.pi / 30)
    assert (bench.limits.iq, bench.limits.torque) == pytest.approx((20, 1.95))
    assert bench.scope.probes[1].scale == pytest.approx(10)


@pytest.mark.parametrize(
    ("old", "new", "line", "advice"),
    [
        ("inertia:", "inertial:", 5, "Did you mean 'inertia'"),
        ("1.5 Nm", "1.5", 7, "Write it like '1.5 N*m'"),
        ("3000 RPM", "50 Hz", 6, "Write it like '50 rpm'"),
        ("3000 RPM", "3.000 RPM", 6, "thousands or decimals"),
        ("k: 1e-5", "k: 1,2e-5", 8, "Write '1.2e-5 N*m*s^2'"),
        ("{1: {name", "{01: {name: b}, 1: {name", 15, "channel 1 is given twice"),
        ("vehicle: reference", "Limits: {}", 17, "'limits' is given twice"),
        ("vehicle: reference", r'model: "C:\tests\new.h5"', 17, "single quotes"),
        ("vehicle: reference", f"sensors: {{t: {SENSOR}, T: {SENSOR}}}", 17, "another name"),
        ("driver: vesc", "driver: vsec", 9, "Did you mean 'vesc'"),
        (", max_voltage: 57 V", "", 9, "max_voltage: 57 V"),
        (", max_power: 700 W", "", 10, "'max_power' is missing"),
        ("address: /dev/ttyACM0,", "", 9, "'address' is missing"),
        ("  pole_pairs: 7\n", "", 8, "needs 'pole_pairs'"),
        ("  rated_torque: 1.5 Nm\n", "", 2, "needs rated_torque"),
        ("voltage: 48 V", "voltage: 56 V", 12, "under 53.77 V"),
        ("iq: 20 A", "iq: off", 16, "not a number"),
        ("iq: 20 A", "speed: 9000 rpm", 16, "at most 8000 rpm"),
        ("rate: 200 Hz", "rate: 1 Hz", 9, "from 10 Hz"),
        ("vehicle: reference", "simulated: true", 17, "not an emulator"),
        ("vehicle: reference", "simulation: {}", 9, "remove either its address"),
    ],
)
def test_a_bad_bench_is_refused_with_file_line_and_advice(old, new, line, advice):
    with pytest.raises(InputError, match=rf"^dyno\.yaml:{line}: .*{re.escape(advice)}"):
        parse_bench(DYNO.replace(old, new), "dyno.yaml")


@pytest.mark.parametrize(
    ("change", "step", "advice"),
    [
        (("scope:", "scope:"), "speed: 5000 rpm", "at most 4125 rpm"),
        (
            ("scope:", "scope:"),
            "sine: {mean: 4000 rpm, amplitude: 200 rpm, period: 9 s, for: 1 s}",
            "4200",
        ),
        (("scope:", "scope:"), "supply: 160 V", "at most 150 V"),
        (("scope:", "scope:"), "surge: 3 m/s", "cannot reach"),
        (("load: {", "#"), "fault: jamming", "needs a load machine"),
        (("supply: {", "#"), "supply: 20 V", "needs a supply"),
        (("vehicle: reference", ""), "surge: 0.3 m/s", "needs a vehicle"),
        (("scope:", "limits: {iq: 5 A}\nscope:"), "fault: jamming", "iq would be"),
        (("1 kW", "200 W"), "fault: entanglement", "brake power would be"),
    ],
)
def test_a_step_beyond_the_bench_is_refused(prepare, bench_text, change, step, advice):
    with pytest.raises(InputError, match=rf"^test\.yaml:4: .*{advice}"):
        prepare(
            "speed: 2000 rpm", "hold: 1 s", step, "hold: 1 s", bench=bench_text(change, model=False)
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [(("0.2 N*m/A", "0.3 N*m/A"), "another thruster"), (("load: {", "#"), "load type")],
)
def test_a_model_is_refused_on_another_bench(prepare, bench_text, change, cause):
    with pytest.raises(InputError, match=cause):
        prepare("hold: 1 s", bench=bench_text(change))


def test_stop_raises_no_alarm_for_an_instrument_that_is_left_out(cli, hardware):
    path, _ = hardware()
    text = re.sub(r"(?m)^load:.*\n(?: .*\n)*", "load: none\n", path.read_text())
    path.write_text(f"{text}misspelt: 1\n")
    (result,) = cli("stop", "--bench", path, "--json").objects
    assert (len(result["safe"]), result["unconfirmed"]) == (2, [])
