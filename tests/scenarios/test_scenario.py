import math

import pytest

from scenarios import steps
from scenarios.errors import InputError
from scenarios.scenario import library_names, load_scenario, parse_scenario

RPM = math.pi / 30


def test_loops_unroll_with_their_parameters():
    text = """
parameters: {rest: 2 s, speeds: [100 rpm, 200 rpm]}
steps:
  - repeat:
      times: 2
      steps:
        - for_each:
            name: n
            in: $speeds
            steps:
              - speed: -$n
              - mark: at $n
        - hold: $rest
"""
    scenario = parse_scenario(text, "loops.yaml", parameters={"rest": "3 s"})
    once = ["speed -100 rpm", "at 100 rpm", "speed -200 rpm", "at 200 rpm", "hold 3 s"]
    assert [str(step) for step in scenario.steps] == 2 * once
    assert (scenario.name, scenario.duration) == ("loops", 6)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = "Steps:\r\n  - Speed: 2000 RPM \r\n  - Fault: Falling off\r\n  - surge: 0,3 m/s\r\n"
    (tmp_path / "a.yaml").write_bytes(text.encode("utf-8-sig"))
    speed, fault, surge = load_scenario(tmp_path / "a.yaml").steps
    assert (speed.to, fault.name, surge.to) == (pytest.approx(2000 * RPM), "falling_off", 0.3)


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        ("sped: 100 rpm", "Did you mean 'speed'"),
        ("speed: 2000", "Write it like '2000 rpm'"),
        ("speed: {to: 100 rpm, ovre: 1 s}", "Did you mean 'over'"),
        ("speed:100 rpm", "space after the colon"),
        ("hold: -1 s", "at least 0 s"),
        ("hold:", "missing"),
        ("fault: entangled", "Did you mean 'entanglement'"),
        ("thrust_loss: 130 %", "at most 100 %"),
        ("surge: {to: 0,3 m/s}", "Write '0.3 m/s'"),
        ("for_each: {name: u, in: [0,3 m/s], steps: [surge: $u]}", "Write '0.3 m/s'"),
        ("for_each: {name: u, in: [\u22120,3 m/s], steps: [surge: $u]}", "comma splits"),
        ("for_each: {name: t, in: [1,5, 2,5], steps: [hold: $t s]}", "Write '1.5'"),
        ("speed: {to: 1 000,5 rpm}", "Write '1 000.5 rpm'"),
        ("repeat: {times: 1.000, steps: [hold: 1 s]}", "thousands or decimals"),
        ("repeat: {times: 1 5, steps: [hold: 1 s]}", "not a number"),
        ("repeat: {times: 1000000000, steps: []}", "write a list"),
        (r'profile: "C:\Users\speeds.csv"', "single quotes"),
        (r'profile: "C:\new\ramp.csv"', "single quotes"),
        ("profile: " + "long" * 100, "no file"),
        (r'mark: "\ud800"', "not a character"),
        ("mark: !!python/object/apply:os.getcwd []", "single value"),
        ("speed: $cruise", "no parameter 'cruise'"),
        ("{speed: 100 rpm, hold: 1 s}", "one key"),
        ("expect: {load: jamming}", "'within'"),
        ("speed: {to: 1 rpm, to: 2 rpm}", "twice"),
        ("profile: nowhere.csv", "no file"),
        ("repeat: {times: 1000000000, steps: [hold: 1 s]}", "limit of 100000 steps"),
        ("mark: " + "[" * 500 + "]" * 500, "nested deeper"),
    ],
)
def test_a_bad_step_is_refused_with_file_line_and_advice(step, advice):
    with pytest.raises(InputError, match=rf"^bad\.yaml:3: .*{advice}"):
        parse_scenario(f"steps:\n  - hold: 1 s\n  - {step}\n", "bad.yaml")


def test_aliases_cannot_multiply_without_bound():
    lines = ["a0: &a0 [x, x, x, x, x, x, x, x]"]
    lines += [f"a{n}: &a{n} [{', '.join(8 * [f'*a{n - 1}'])}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="aliases expand"):
        parse_scenario("\n".join(lines))


def loops(values, depth, step):
    for _ in range(depth):
        step = f"for_each: {{name: a, in: [{values}], steps: [{step}]}}"
    return f"steps: [{step}]"


def chained(value, count):
    lines = (f"  a{n + 1}: {value.replace('@', f'$a{n}')}\n" for n in range(count))
    return f"parameters:\n  a0: x\n{''.join(lines)}steps: [hold: 1 s]"


PAST_A_LIMIT = {
    "loops": (loops("1,2,3,4,5,6,7,8,9", 9, "hold: $a s"), "limit of 100000 steps"),
    "loop values": (loops("$a" * 50, 12, "mark: $a"), "limit of 1 MB"),
    "parameter texts": (chained("@@@@", 50), "limit of 1 MB"),
    "parameter lists": (chained("[@, @]", 50), "limit of 1000000 values"),
    "parameter depth": (chained("[[[[[@]]]]]", 50), "deeper than the limit"),
    "repeated text": (f"steps: [repeat: {{times: 99999, steps: [mark: {'x' * 9999}]}}]", "values"),
    "aliased text": (f"parameters: {{a: &a {'x' * 99999}, b: [{'*a, ' * 999}]}}", "aliases"),
    "size": ("#" * 1_000_001, "limit of 1 MB"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_nothing_expands_without_bound(case):
    text, limit = PAST_A_LIMIT[case]
    with pytest.raises(InputError, match=limit):
        parse_scenario(text)


def test_a_parameter_may_use_those_above_it():
    text = "parameters: {a: 1 s, b: [$a, 2 s]}\n" + loops("", 1, "hold: $a").replace("[]", "$b")
    assert [step.duration for step in parse_scenario(text, parameters={"a": "5 s"}).steps] == [5, 2]


def test_a_list_parameter_reads_back_as_it_is_stored():
    notes = ["weed, light", "a: b #c", '[x] "y"', "größer", "0,3 m/s"]
    text = f"parameters: {{b: {notes}}}\n" + loops("", 1, "mark: $a").replace("[]", "$b")
    again = parse_scenario(text, parameters=parse_scenario(text).parameters)
    assert [step.text for step in again.steps] == notes


def test_tabs_and_fixed_spaces_part_words_but_tabs_do_not_indent():
    text = "steps:\t\n\u00a0\u00a0-\thold:\t5\u202fs\t# rest\n\t\n  - hold:\u30002 s\n"
    assert [step.duration for step in parse_scenario(text).steps] == [5, 2]
    with pytest.raises(InputError, match=r":2: .*spaces, not tabs"):
        parse_scenario("steps:\n\t- hold: 5 s")


@pytest.mark.parametrize("text", ["%YAML 1.3\n---\nsteps: []", r'name: "\U99999999"', "a: \0"])
def test_what_the_parser_cannot_take_is_refused(text):
    with pytest.raises(InputError, match="not YAML"):
        parse_scenario(text)


def test_setting_an_undeclared_parameter_is_refused():
    with pytest.raises(InputError, match="Did you mean 'cruise'"):
        load_scenario("entanglement", {"cruse": "100 rpm"})


@pytest.mark.parametrize(
    "table",
    [
        "time [s],speed [rpm]\n0,0\n0.5,1500\n2,-250.5\n",
        "\ufeffTime (s);Speed (RPM)\r\n0;0\r\n0,5;1.500\r\n\r\n2;-250,5\r\n",
        "Run 4\n\ntime\tspeed\nms\tr/min\n1000\t0\n1500\t1500\n3000\t-250.5\n",
        'speed [rpm], time [s],\n0, 0,\n"1,500", 0.5,\n\u2212250.5, 2,\n',
    ],
)
def test_a_profile_reads_the_same_however_it_was_saved(tmp_path, table):
    (tmp_path / "p.csv").write_bytes(table.encode())
    (profile,) = parse_scenario("steps: [profile: p.csv]", folder=tmp_path).steps
    assert isinstance(profile, steps.Profile)
    assert profile.times == pytest.approx([0, 0.5, 2])
    assert profile.speeds / RPM == pytest.approx([0, 1500, -250.5])


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ("time,speed\n0,0\n1,10\n", ":1: .*no unit"),
        ("time [s];speed [rpm]\n0;0\n1;1,500\n", ":3: .*thousands or decimals"),
        ("time [s],speed [rpm]\n0,0\n0,5,100\n", ":3: .*more cells"),
        ("time [s],speed [rpm]\n0,0\n2,10\n1,20\n", ":4: .*backwards"),
        ("time [s],speed [rpm]\n0,0\n1,fast\n", ":3: 'fast'"),
    ],
)
def test_an_ambiguous_profile_is_refused(tmp_path, table, advice):
    (tmp_path / "p.csv").write_text(table)
    with pytest.raises(InputError, match=advice):
        parse_scenario("steps: [profile: p.csv]", folder=tmp_path)


@pytest.mark.parametrize("name", library_names())
def test_every_library_scenario_is_described(name):
    scenario = load_scenario(name)
    assert scenario.description
    assert scenario.duration > 0
