"""Durations and times of day, and the detection of h:mm and m:ss."""

import datetime

import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from inference.dataset import suggest_columns
from inference.tables import AmbiguousFileError, load_table
from support.table_files import WRITERS, load_dataset, write_csv, write_xlsx

CASES = {
    "format in the name": ("time (mm:ss)", ["00:30", "12:30", "75:00"], [30, 750, 4500]),
    "format with words": ("RT [min:sec]", ["0:30", "12:30"], [30, 750]),
    "minutes in the name": ("time_min", ["0:30", "12:30"], [30, 750]),
    "hours in the name": ("Time (h)", ["0:30", "36:30"], [1800, 131_400]),
    "hours and minutes in the name": ("Time (h:min)", ["0:30", "12:30"], [1800, 45_000]),
    "minutes past an hour": ("Time", ["0:00", "58:00", "1:00:00", "1:02:00"], [0, 3480, 3600, 3720]),
    "hours past a day": ("Time", ["0:00", "23:30", "24:00:00", "24:30:00"], [0, 84_600, 86_400, 88_200]),
    "zero seconds omitted": ("Time", ["9:00", "9:30:15", "10:00"], [32_400, 34_215, 36_000]),
    "a fraction in one cell": ("Time", ["0:30", "1:00.5", "1:30"], [30, 60.5, 90]),
    "am and pm": ("Time", ["11:30 AM", "1:30 PM"], [41_400, 48_600]),
    "through midnight": ("Time", ["22:00", "23:00", "0:00"], [79_200, 82_800, 0]),
}


def read_seconds(data, x, **dialect):
    return load_dataset(data, {"time_unit": "seconds", **dialect}, x=x, y="y").series[0].x.tolist()


@pytest.mark.parametrize("write_file", WRITERS)
@pytest.mark.parametrize(("name", "times", "expected"), CASES.values(), ids=CASES)
def test_the_file_determines_the_clock_format(name, times, expected, write_file):
    assert read_seconds(write_file([[name, "y"], *([time, 1.5] for time in times)]), name) == expected


@pytest.mark.parametrize("unit", ["mm:ss", "(mm:ss)", "min"])
def test_a_row_of_units_determines_the_clock_format(unit):
    data = write_csv([["Time", "y"], [unit, "mV"], ["0:30", 1.5], ["1:00", 2.5]])
    assert read_seconds(data, "Time") == [30, 60]


@pytest.mark.parametrize("write_file", WRITERS)
def test_an_ambiguous_time_raises_only_when_it_is_x(write_file):
    data = write_file([["Time", "y"], *([f"{minute}:30", minute + 0.5] for minute in range(4))])
    assert len(load_dataset(data, y="y").series[0]) == 4
    assert suggest_columns(load_table(data))["x"] == "Time"
    with pytest.raises(AmbiguousFileError, match="'0:30'") as error:
        read_seconds(data, "Time")
    seconds_by_choice = {choice: read_seconds(data, "Time", clock=choice)[1] for choice in error.value.choices}
    assert error.value.field == "clock"
    assert seconds_by_choice == {"m:ss": 90, "h:mm": 5400}


def test_minutes_that_a_spreadsheet_stored_as_hours_are_ambiguous():
    data = write_xlsx([["time (mm:ss)", "y"], [datetime.time(0, 30), 1.5], [datetime.time(12, 30), 2.5]])
    with pytest.raises(AmbiguousFileError):
        read_seconds(data, "time")
    assert read_seconds(data, "time", clock="m:ss") == [30, 750]


def test_m_ss_changes_to_h_mm_ss_in_a_large_file():
    times = [
        f"{second // 60}:{second % 60:02}"
        if second < 3600
        else f"{second // 3600}:{second // 60 % 60:02}:{second % 60:02}"
        for second in range(12_000)
    ]
    assert read_seconds(write_csv([["t", "y"], *([time, 1.5] for time in times)]), "t") == list(range(12_000))


@pytest.mark.parametrize("number_format", ["h:mm:ss", "h:mm", "mm:ss", "[h]:mm:ss"])
@pytest.mark.parametrize("hours", [[0, 12, 24, 25.5, 48, 2000], [24, 36, 48]])
def test_a_workbook_time_continues_past_24_hours(hours, number_format):
    def set_format(sheet):
        for cell in sheet["A"][1:]:
            cell.number_format = number_format

    data = write_xlsx([["t", "y"], *([hour / 24, 1.5] for hour in hours)], set_format)
    assert read_seconds(data, "t") == [3600 * hour for hour in hours]


def test_a_workbook_with_the_1904_calendar_continues_past_24_hours():
    def set_format(sheet):
        sheet.parent.epoch = CALENDAR_MAC_1904
        for cell in sheet["A"][1:]:
            cell.number_format = "h:mm:ss"

    data = write_xlsx([["t", "y"], [0.5, 1], [1, 2], [1.5, 3]], set_format)
    assert read_seconds(data, "t") == [43_200, 86_400, 129_600]


def test_a_time_beside_a_date_is_the_time_of_day():
    assert read_seconds(b"Date,Time,y\n2024-01-01,09:30,1.5\n2024-01-01,10:30,2\n", "Time") == [34_200, 37_800]
