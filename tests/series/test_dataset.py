from datetime import datetime

import pytest

from stormfit.errors import InputError, LimitError
from stormfit.series.dataset import Dataset
from stormfit.series.parsing.limits import MAX_COLUMNS, MAX_ROWS
from tests.series.support import contents, read

DATASET = read(
    "time,site,Flow (L/s),note\n2024-05-13 14:00,N,1,a\n2024-05-13 14:05,N,,b\n2024-05-13 14:10,N,-3,c\n"
    "2024-05-13 14:00,Süd,4,d\n",
    "RG 2024 5 13 14 0 0.4\n",
    "time,Depth (mm)\n2024-05-13 14:00Z,80\n",
)


def test_a_dataset_survives_storage():
    stored = Dataset.from_bytes(DATASET.to_bytes())
    assert contents(stored) == contents(DATASET)
    assert (stored.describe(), stored.warnings) == (DATASET.describe(), DATASET.warnings)
    assert stored.column("RG").stamp == "start"
    with pytest.raises(InputError, match="Upload the files again"):
        Dataset.from_bytes(b"SFDATA99")


def test_a_summary():
    summary = DATASET.describe()[0]
    assert (summary.start, summary.end) == (datetime(2024, 5, 13, 14), datetime(2024, 5, 13, 14, 10))
    assert (summary.count, summary.gaps, summary.step_seconds, summary.min, summary.max) == (3, 1, 300, -3, 1)


@pytest.mark.parametrize(("asked", "found"), [("n.flow", "N.Flow"), ("Süd", "Süd.Flow"), ("Depth (mm)", "Depth")])
def test_other_names_for_a_column(asked, found):
    assert DATASET.column(asked).name == found


@pytest.mark.parametrize(
    ("asked", "message"), [("flow", "any of the columns 'N.Flow' and 'Süd.Flow'"), ("x", "It has 'N")]
)
def test_an_unknown_column_lists_the_candidates(asked, message):
    with pytest.raises(InputError, match=message):
        DATASET.column(asked)


def test_limits():
    with pytest.raises(LimitError, match="lines, and the limit is 10,000,000"):
        read("time,q\n2024-05-13,1" + "\n" * (MAX_ROWS + 1))
    with pytest.raises(LimitError, match="columns"):
        read("2024-05-13" + ",1" * MAX_COLUMNS)
    with pytest.raises(LimitError, match="series"):
        read("time,site,q\n" + "".join(f"2024-05-13,S{site},1\n" for site in range(MAX_COLUMNS + 1)))
