import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pytest

from scenarios.errors import InputError
from scenarios.scenario import parse_scenario
from scenarios.table import MAX_BYTES, read_table
from scenarios.units import RPM

HEAD = "time [s],speed [rpm]\n"
CLEAN = pytest.approx(np.array([[0, 0.5, 2], [0, 1500, -250.5]]))


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv"):
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        table = read_table(path, ["time", "speed"])
        read.notes = table.notes
        time, speed = table.find("time"), table.find("speed")
        return np.array([table.numbers(time, "s"), table.numbers(speed, "rad/s") / RPM])

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\r\nTIME [S];SPEED [RPM];\r\n0;0;\r\n;;\r\n0,5;1 500;\r\n2;-250,5;\r\n",
        "Rig 2, time of test, 4 May\n\n# time|speed\n\n[ms]|[1/min]\n0|0\n500|1500\n2e3|-250.5",
        '"time\n[s]","speed\n[rpm]"\r0,0\r0.5,1500 rpm\r2,-250.5\r',
        "time [s],speed [rpm],note\n0,0\n0.5,1500,stop, then, go\n2,-250.5,,,,,\n",
        HEAD + "0,0,a remark\n0.5,1500\n2,-250.5\n",
        'time [s],speed [rpm]\n0,0\n"0,5","1.500"\n2,"-250,5"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text) == CLEAN
    assert not read.notes


@pytest.mark.parametrize(
    "times",
    [
        ["14:05:09", "14:05:09,5", "14:05:11"],
        ["23:59:59.0", "23:59:59.5", "00:00:01.0"],
        ["11:59:59 AM", "11:59:59.5 AM", "12:00:01 PM"],
        ["59:59.0", "59:59.5", "00:01.0"],
        ["2027-03-28T01:59:59+01:00", "2027-03-28T01:59:59.5+01:00", "2027-03-28T03:00:01+02:00"],
        ["01.02.2027 23:59:59", "01.02.2027 23:59:59,5", "02.02.2027 00:00:01"],
        ["01/02/2027 23:59:59", "01/02/2027 23:59:59.5", "01/03/2027 00:00:01"],
    ],
)
def test_clock_times_count_from_the_first_row(read, times):
    rows = zip(times, ["0", "1500", "-250,5"], strict=True)
    assert read("time;speed [rpm]\n" + "\n".join(map(";".join, rows))) == CLEAN


@pytest.mark.parametrize(
    ("times", "seconds"),
    [(["00:00:00", "00:10:00", "30:10:00"], 108_600), (["00:00.0", "10:00.0", "75:00.0"], 4500)],
)
def test_elapsed_time_does_not_start_again(read, times, seconds):
    rows = "".join(f"{time},0\n" for time in times)
    assert read(f"time,speed [rpm]\n{rows}")[0] == pytest.approx([0, 600, seconds])


def test_text_among_the_rows_is_left_out_and_counted(read):
    assert read(f"{HEAD}0,0\n# paused\n0.5,1500\n{HEAD}2,-250.5\nTotal,1249.5\n") == CLEAN
    assert "3 in all, from line 3" in read.notes[0]


def test_rows_that_a_stray_quotation_mark_swallows_are_counted(read):
    read('time [s],speed [rpm],note\n0,0,"a\n1,1,\n2,2,b"\n3,3,\n')
    assert "2 lines are inside quotation marks" in read.notes[0]


def test_a_long_column_may_show_its_decimal_mark_or_its_text_late(read):
    rows = "".join(f"{second};1\n" for second in range(1200))
    assert read(f"time [s];speed [rpm]\n{rows}1200;1.500\n1201;0,5\n")[1, -2:] == pytest.approx(
        [1500, 0.5]
    )
    rows = "0.5,1\n" * 300_000  # Pandas gives each part of so many a type of its own.
    assert read(f"{HEAD}{rows}1,\u22122\n")[1, [0, -1]] == pytest.approx([1, -2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time [s];speed [rpm]\n0;0\n1;1.500\n", ":3: '1.500' .*thousands or decimals"),
        ("time [s],speed [rpm],note\n0,0,a\n0,5,100,b\n", ":3: .*more cells"),
        (HEAD + "0,0,0\n0,5,100\n", ":2: .*more cells"),
        (HEAD + "0,0\n1,1\ntime [ms],speed [rpm]\n2,2\n", r":4: 'time \[ms\]'"),
        (HEAD + "0,0\n1,100\nend,0\n", ":4: 'end'"),
        (HEAD + "0,TRUE\n1,FALSE\n", ":2: 'True'"),
        (HEAD + "0,1\x005\n1,2\n", ":2: .*not a number"),
        (HEAD + "0,1 500\n1,12 5\n", ":3: '12 5' .*not a number"),
        (HEAD + '0,"1\n1,2\n', "never closed"),
        ("time,speed [rpm]\n10:15,0\n10:16,1\n", ":2: .*hours and minutes"),
        ("time,speed [rpm]\n01/02/27 10:15:00,0\n03/05/27 10:15:00,1\n", ":3: .*the month"),
        ("time,speed [rpm]\n10:15:00,0\n4,1\n", ":3: '4' .*not a time"),
        ("time,speed [rpm]\n10:15:00,0\n10:16,1\n", ":3: .*hours and minutes"),
        (HEAD, "no rows"),
        ("", "no header"),
        (HEAD.encode("utf-16"), "UTF-8"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_workbook_is_read_from_the_one_sheet_that_fits(read):
    times = [datetime.time(9, 0, 0), datetime.time(9, 0, 0, 500_000), datetime.time(9, 0, 2)]
    rows = [["Run 4"], [], ["Time", "Speed\n(rpm)"], *zip(times, [0, "1500", -250.5], strict=True)]
    assert read(workbook(about=[["Made by", "us"]], data=rows), "a.xlsx") == CLEAN
    with pytest.raises(InputError, match="the sheets one, two all fit"):
        read(workbook(one=rows, two=rows), "a.xlsx")
    with pytest.raises(InputError, match="cannot be read as an xlsx"):
        read(workbook(data=rows)[:900], "a.xlsx")


def test_a_cell_formatted_as_a_percentage_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in (["time [s]", "loss [%]"], [0, 0.3], [1, 0.3], [2, 30], [3, 30], [4, 30]):
        book.active.append(row)
    for row, style in enumerate(["0%", "0.0%_)", "0\\%", '0" %"'], 2):
        book.active[f"B{row}"].number_format = style
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", ["loss"])
    assert table.numbers(table.find("loss"), "") == pytest.approx([0.3] * 5)


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("scenarios.table.MAX_BYTES", MAX_BYTES // 1000)
    monkeypatch.setattr("scenarios.workbook.MAX_UNPACKED", 1000)
    (tmp_path / "a.csv").write_bytes(bytes(MAX_BYTES // 1000 + 1))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(1001))
    for name in ("a.csv", "a.xlsx"):
        with pytest.raises(InputError, match="than the limit"):
            read_table(tmp_path / name, ["time"])


def test_a_profile_may_be_a_workbook_and_is_kept_as_text(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook(data=[HEAD.strip().split(","), [0, 0], [2, 900]]))
    scenario = parse_scenario("steps: [profile: a.xlsx]", folder=tmp_path)
    assert (scenario.duration, scenario.profiles) == (2, {"a.xlsx": f"{HEAD}0,0\n2,900\n"})
