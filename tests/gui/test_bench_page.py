import shutil
from dataclasses import replace

import h5py
import pytest
from PySide6.QtWidgets import QComboBox

import bench
from bench.gui.setup.page import BenchPage
from bench.recording.model import load_model
from bench.setup.benchfile import PRESETS, load_bench, parse_bench
from bench.setup.questions import SECTIONS
from bench.upkeep import doctor, training
from scenarios.units import RPM

THRUST = "sensors:\n  thrust: {driver: stream, unit: kgf, scale: 0.001, rate: 40 Hz}\nscope:"


@pytest.fixture
def page(qtbot, session, monkeypatch):
    monkeypatch.setattr(doctor, "serial_ports", lambda: {"/dev/ttyFAKE0": "<b>VESC</b>"})
    monkeypatch.setattr(doctor, "find_instruments", lambda: pytest.fail("searched unasked"))
    qtbot.addWidget(page := BenchPage(session))
    page.resize(1030, 520)
    page.show()
    page.check()
    return page


@pytest.fixture
def fill(page, qtbot):
    def fill(answers):
        for place, text in answers.items():
            page.form.turn_to(key := tuple(place.split(".")))
            editor = page.form.rows[key].editor
            if isinstance(editor, QComboBox) and not editor.isEditable():
                assert editor.findData(text) >= 0
                editor.setCurrentIndex(editor.findData(text))
                continue
            editor = editor.lineEdit() if isinstance(editor, QComboBox) else editor
            editor.selectAll()
            editor.del_()
            qtbot.keyClicks(editor, text)
        page.check()

    return fill


@pytest.fixture
def choose(session, tmp_path):
    def choose(text):
        (path := tmp_path / "dyno.yaml").write_text(text)
        session.choose_bench(str(path))
        return path

    return choose


def remark(page, place):
    page.form.turn_to(key := tuple(place.split(".")))
    return page.form.rows[key].remark.text


def add(page, user, key, name):
    page.form.turn_to(key)
    page.form.new_names[key].setText(name)
    user.click(page.form.buttons[key])


def test_a_real_bench_is_described_without_writing_a_file(page, user, fill, session, tmp_path):
    user.click(page.new)
    assert page.form.rows["drive", "address"].editor.itemText(0) == "/dev/ttyFAKE0"
    user.click(page.save)
    assert session.notices.file_dialog is None
    assert "Required" in remark(page, "drive.address")
    assert "Required" in remark(page, "limits.iq")
    fill({"name": "no: #1 <b>", "drive.address": "socket://127.0.0.1:1"})
    fill({"limits.speed": "3000 rpm", "limits.iq": "12,5 A", "scope.driver": "rigol"})
    fill({"scope.address": "TCPIP::127.0.0.1::1::SOCKET"})
    add(page, user, ("scope", "channels"), "2")
    fill({"scope.channels.2.name": "phase_a", "scope.channels.2.scale": "100 mV/A"})
    add(page, user, ("sensors",), "thrust")
    fill({"sensors.thrust.driver": "stream", "sensors.thrust.address": "socket://127.0.0.1:2"})
    fill({"sensors.thrust.unit": "kgf", "limits.thrust": "[-1 N, 80 N]"})
    assert page.unsaved
    assert not page.guide.test.isEnabled()
    user.click(page.save)
    user.pick_file(tmp_path / "new.yaml")

    made = session.loaded_bench(incomplete=True)
    assert (made.name, made.simulated, page.unsaved) == ("no: #1 <b>", False, False)
    assert (made.limits.iq, made.limits.sensors) == (12.5, {"thrust": (-1, 80)})
    assert made.scope.probes[2].scale == pytest.approx(10)
    assert page.guide.test.isEnabled()
    assert not page.guide.record.isEnabled()
    assert "rated speed, rated torque" in page.guide.rating.text.text()


@pytest.mark.parametrize(
    ("place", "text", "advice"),
    [
        ("thruster.inertia", "3", "no unit"),
        ("thruster.kv", "90 rpm/V", "not both"),
        ("drive.command_timeout", "20 s", "to 10 s"),
        ("supply.voltage", "169 V", "voltage under"),
        ("limits.torque", "4 N*m", "max_torque"),
        ("scope.channels.2.name", "phase_a", "Another channel"),
    ],
)
def test_an_error_is_beside_its_field_and_bars_saving(
    page, user, fill, choose, bench_text, place, text, advice
):
    path = choose(bench_text())
    fill({place: text})
    assert advice in remark(page, place)
    user.click(page.save)
    assert path.read_text() == bench_text()


def test_saving_changes_only_what_was_edited(page, user, fill, choose, bench_text):
    text = bench_text(("rated_speed:", "Rated Speed:"), preset="t200")
    path = choose(text)
    fill({"thruster.rated_speed": "3400 rpm", "thruster.static_friction": ""})
    path.write_text(text := text.replace("name: t200", "name: renamed meanwhile"))
    user.click(page.save)
    kept = [line for line in text.splitlines() if "static_friction" not in line]
    assert path.read_text() == "\n".join(kept).replace("3500 rpm", "3400 rpm") + "\n"


def test_a_preset_is_saved_elsewhere_with_its_model(page, user, fill, session, tmp_path):
    before = (PRESETS / "reference.yaml").read_bytes()
    fill({"limits.speed": "3000 rpm"})
    assert page.form.rows["limits", "iq"].editor.placeholderText() == "13.65 A (default)"
    user.click(page.save)
    user.pick_file(PRESETS / "reference.yaml", replace=True)
    assert "presets cannot be replaced" in session.notices.message.text
    assert (PRESETS / "reference.yaml").read_bytes() == before
    user.click(page.save)
    user.pick_file(tmp_path / "mine.yaml")
    assert session.loaded_bench().model.samefile(PRESETS / "reference.h5")
    assert session.loaded_bench().limits.speed == pytest.approx(3000 * RPM)


def test_a_relative_model_follows_the_file(page, user, choose, bench_text, session, tmp_path):
    (tmp_path / "other").mkdir()
    model = shutil.copy(PRESETS / "reference.h5", tmp_path / "m.h5")
    choose(bench_text(model=False) + "model: m.h5\n")
    user.click(page.save_as)
    user.pick_file(tmp_path / "other" / "copy.yaml")
    assert session.loaded_bench().model.samefile(model)


def test_edits_outlast_a_change_of_bench(page, user, fill, session):
    fill({"name": "mine"})
    session.choose_bench("t200")
    assert page.draft.get(("name",)) == "mine"
    assert not page.guide.test.isEnabled()
    user.click(page.revert)
    assert page.unsaved
    user.click(session.notices.confirmation.go)
    assert (page.draft.get(("name",)), page.unsaved) == ("t200", False)


def test_the_questions_follow_the_driver(page, fill):
    fill({"drive.can_id": "3", "drive.driver": "modbus"})
    assert page.draft.get(("drive", "can_id")) is None
    assert page.form.rows["drive", "registers", "speed", "scale"].question.unit == "rpm"
    fill({"drive.driver": "vesc", "load.driver": ""})
    assert page.check().bench.load is None
    fill({"load.driver": "magtrol-dsp7000"})
    assert page.check().bench.load.max_torque == 3
    for section in SECTIONS:
        page.form.turn_to((section,))
        assert page.minimumSizeHint().width() < 700


def test_visa_is_searched_on_request(page, user, monkeypatch):
    user.click(page.new)
    monkeypatch.setattr(doctor, "find_instruments", lambda: {"ASRL9::INSTR": "VISA"})
    user.click(page.form.buttons["drive", "address"])
    user.wait_idle()
    assert page.form.rows["drive", "address"].editor.findText("ASRL9::INSTR") >= 0


def test_a_tare_is_set_and_taken(page, user, fill, choose, bench_text):
    choose(bench_text(("scope:", THRUST)))
    assert not page.guide.tare.isEnabled()
    fill({"sensors.thrust.tare": "true"})
    user.click(page.save)
    user.click(page.guide.tare)
    user.wait_idle()
    shown = page.guide.testing.text.text().partition("Tare of thrust: ")[2]
    assert float(shown.removesuffix(" N")) == pytest.approx(0.7, abs=0.03)


def test_hardware_is_armed_tested_and_stopped(page, user, session, hardware):
    path, server = hardware()
    session.choose_bench(str(path))
    guide = page.guide
    user.click(guide.test)
    assert "LIVE HARDWARE" in session.notices.question.text
    assert not session.busy
    user.click(session.notices.question.go)
    user.wait_idle()
    report = guide.testing.text.text()
    assert all(f" {role}: " in report for role in ("drive", "load", "supply", "scope"))
    assert "not reached" not in report

    user.click(guide.commission)
    user.click(session.notices.question.go)
    user.wait(lambda: server.state().speed > 10)
    assert guide.measuring.state == "running"
    session.stop()
    user.wait_idle()
    assert (session.result.outcome, session.result.unconfirmed) == ("aborted", [])
    assert len(list(session.out.glob("*.h5"))) == 1
    assert not guide.accept.isVisible()


def test_from_commissioning_to_an_installed_model(page, user, choose, bench_text, session):
    path = choose(bench_text(("load: {", "#"), model=False))
    guide = page.guide
    user.click(guide.commission)
    user.wait_idle()
    assert "Simulated" in guide.measuring.text.text()
    assert not page.unsaved
    user.click(guide.accept)
    assert page.unsaved
    user.click(page.save)
    assert pytest.approx(1.033e-3, rel=0.05) == load_bench(path).thruster.propeller.B

    assert load_bench(path).thruster.propeller.B != 1e-3
    assert not guide.calibrate.isEnabled()
    user.click(guide.record)
    user.wait_idle()
    with h5py.File(session.result.file) as recording:
        assert recording["drive/speed"][:].min() == pytest.approx(-3000 * RPM, rel=0.05)
    user.click(guide.calibrate)
    user.click(guide.cancel)
    user.wait_idle()
    assert load_bench(path).model is None
    user.click(guide.calibrate)
    user.wait_idle()
    assert "model: dyno-model.h5" in path.read_text()
    assert "load" in load_model(path.with_name("dyno-model.h5")).parts
    assert guide.calibrating.state == "done"
    assert bench.check("healthy_calibration", path).model


@pytest.mark.parametrize("name", [training.HEALTHY, training.LOAD, training.THRUST_LOSS])
def test_training_is_scaled_to_the_bench(name, bench_text):
    slow = parse_bench(bench_text(("3750 rpm", "1200 rpm")))
    held = replace(slow, limits=replace(slow.limits, speed=600 * RPM))
    assert 600 * RPM < training.training_plan(name, slow).demands.speed < 1200 * RPM
    assert 400 * RPM < training.training_plan(name, held).demands.speed <= 600 * RPM
