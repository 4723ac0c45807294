import math

import pytest

from scenarios.units import parse

RPM = math.pi / 30


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        *[(f"2000{u}", "rad/s", 2000 * RPM) for u in (" rpm", " RPM", " r/min", "rpm", " min⁻¹")],
        ("2 000 rpm", "rad/s", 2000 * RPM),
        ("\u22122000\u00a0rpm", "rad/s", -2000 * RPM),
        *[(f"{n} rpm", "rad/s", 1234.5 * RPM) for n in ("1.234,5", "1,234.5", "1\u2019234.5")],
        ("\u20112\u202f000 rpm\u200b", "rad/s", -2000 * RPM),
        ("1.500 s", "s", 1.5),
        ("10 rev/s", "rad/s", 600 * RPM),
        *[(f"1.5 {u}", "N*m", 1.5) for u in ("Nm", "N*m", "N m", "N·m", "N.m")],
        ("15 mNm", "N*m", 0.015),
        ("30%", "", 0.3),
        ("0,3 m/s", "m/s", 0.3),
        ("0,300 m/s", "m/s", 0.3),
        ("1e-5 N m s²", "N*m*s^2", 1e-5),
        ("1.2 kg·cm²", "kg*m^2", 1.2e-4),
        ("2 min", "s", 120),
        ("20 ms", "s", 0.02),
        ("176 °F", "degC", 80),
        ("1 kHz", "Hz", 1000),
        ("0", "rad/s", 0),
    ],
)
def test_a_quantity_is_read_as_meant(text, unit, value):
    assert parse(text, unit) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "unit", "advice"),
    [
        ("2000", "rad/s", "no unit.*'2000 rpm'"),
        ("0.3", "", "no unit"),
        ("50 Hz", "rad/s", "wrong kind.*'50 rpm'"),
        ("200 rad/s", "Hz", "wrong kind"),
        ("5 m", "s", "wrong kind.*'5 s'"),
        ("2,000 rpm", "rad/s", "thousands or decimals"),
        ("2.000 rpm", "rad/s", "thousands or decimals"),
        ("10² s", "s", "not a unit"),
        ("1e308 h", "s", "too large"),
        ("1e-320 Hz", "Hz", "too small"),
        ("1 dB*s", "s", "not a unit"),
        ("1.2.3 s", "s", "not a number"),
        ("1e999 s", "s", "not a number"),
        ("nan s", "s", "not a number"),
        ("5 s**9**9**9", "s", "not a unit"),
        ("5 furlongs of fun", "s", "not a unit"),
    ],
)
def test_a_doubtful_quantity_is_refused_with_advice(text, unit, advice):
    with pytest.raises(ValueError, match=advice):
        parse(text, unit)
