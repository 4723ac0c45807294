from xml.etree import ElementTree

import pytest

STEPS = "steps: [speed: 1500 rpm, hold: 1 s, %s, hold: 1 s]"


def test_each_way_to_end_has_its_place_and_names_stay_text(cli, tmp_path):
    odd = "a&b 'ü'.yaml"
    (tmp_path / odd).write_text(STEPS % "expect: {load: normal, within: 0.9 s}")
    (tmp_path / "failed.yaml").write_text(STEPS % "expect: {load: jamming, within: 0.9 s}")
    (tmp_path / "trip.yaml").write_text(STEPS % "wait_until: {iq: {above: 9 A}, within: 0.1 s}")
    (tmp_path / "bad.yaml").write_text('steps: ["<x>]]>\\e[31m\\0\\r!": 1]')
    sources = [odd, "failed.yaml", "trip.yaml", "bad.yaml", "no\x07ne"]
    assert cli("run", *sources, "--junit", "ci/runs.xml").exit_code == 3

    suite = ElementTree.parse(tmp_path / "ci" / "runs.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["5", "1", "3"]
    assert [case.get("name") for case in suite] == [*sources[:4], r"no\x07ne"]
    passed, failed, tripped, bad, _ = suite
    assert [child.tag for child in passed] == ["system-out"]
    assert passed.get("classname").endswith("(simulated)")
    assert "jamming" in failed.find("failure").get("message")
    assert tripped.find("error").get("type") == "tripped"
    assert r"<x>]]>\x1b[31m\x00\r!" in bad.find("error").text


@pytest.mark.parametrize("command", [("run", "jamming"), ("campaign", "load_faults")])
@pytest.mark.parametrize("path", ["folder.xml", "mine.yaml", "mine.yaml/under.xml"])
def test_a_bad_path_is_refused_before_anything_runs(cli, tmp_path, command, path):
    (tmp_path / "folder.xml").mkdir()
    (tmp_path / "mine.yaml").write_text("kept")
    done = cli(*command, "--junit", path, "--json")
    assert done.exit_code == 2
    assert path.split("/")[-1] in done.objects[0]["error"]
    assert not (tmp_path / "recordings").exists()
    assert (tmp_path / "mine.yaml").read_text() == "kept"
