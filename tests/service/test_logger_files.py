import pytest

from tests.series.support import SAMPLES


def upload(api, data):
    return api.call("POST", "/v1/datasets", 201, files={"observed": ("logger.csv", data)}).json()


@pytest.mark.parametrize(
    ("name", "columns", "warnings"),
    [
        ("repeated_stamps.csv", [("L/s", "model", 120, 0)], ["repeats_averaged"]),
        ("survey_rain.csv", [(None, "model", 6, 0)], []),
        ("radar_points.csv", [("mm/h", "utc", 8, 0)] * 2, []),
        ("hobo_tips.csv", [("mm", "utc", 4, 0)], ["counter_repeats"]),
    ],
)
def test_a_loggers_file_is_a_dataset(api, name, columns, warnings):
    found = upload(api, (SAMPLES / name).read_bytes())
    assert [(each["unit"], each["clock"], each["count"], each["gaps"]) for each in found["columns"]] == columns
    assert [each["code"] for each in found["warnings"]] == warnings


def test_a_concentration_keeps_its_unit(api):
    (column,) = upload(api, b"time,O1 (mg/L)\n2024-05-13 14:00,1\n")["columns"]
    assert (column["name"], column["unit"]) == ("O1 (mg/L)", "mg/L")
