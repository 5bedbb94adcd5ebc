import numpy as np
import pandas as pd
import pytest

from rulemesh.tables.frames import table_from_frame
from rulemesh.tables.settings import TableSettings

ROWS = 200
RNG = np.random.default_rng(0)
DAYS = pd.Series(pd.Timestamp("1950-01-01") + pd.to_timedelta(RNG.integers(0, 20_000, ROWS), "D"))

POINTING = {
    "PatientID": RNG.integers(1000, 1040, ROWS),
    "mrn": RNG.integers(10**6, 10**7, ROWS),
    "Fallnummer": RNG.choice(10**6, ROWS, replace=False),
    "n": RNG.permutation(ROWS) + 500,
    "bsn": RNG.integers(10**8, 10**9, ROWS),
    "ref": [f"A{n}" for n in range(ROWS)],
    "subject": [f"S{n // 8}" for n in range(ROWS)],
    "surname": RNG.choice(["Ash", "Birch", "Cedar"], ROWS),
    "Name": [f"Ash {n // 10}" for n in range(ROWS)],
    "contact": [f"p{n % 5}@example.org" for n in range(ROWS)],
    "remarks": ["word " * 80] + [None] * (ROWS - 1),
    "Comments": RNG.choice(["Not enough blood drawn.", "Seen again in May."], ROWS),
    "pidnum": RNG.integers(10**4, 10**6, ROWS),
    "Sample Number": RNG.integers(1, 90, ROWS),
    "individual": np.arange(ROWS) // 4,
    "in_blocks": RNG.permutation(ROWS) + np.arange(ROWS) % 2 * 10**6,
    "typed": DAYS,
    "iso": DAYS.dt.strftime("%Y-%m-%d %H:%M"),
    "dotted": DAYS.dt.strftime("%d.%m.%Y"),
    "american": DAYS.dt.strftime("%b %d, %Y"),
    "sas": DAYS.dt.strftime("%d%b%Y"),
    "packed": DAYS.dt.strftime("%Y%m%d").astype(int),
    "date_of_birth": RNG.integers(20_000, 40_000, ROWS),
}
HONEST = {
    "income": np.sort(RNG.choice(10**6, ROWS, replace=False)),
    "platelets": RNG.choice(np.arange(150_000, 450_000), ROWS, replace=False),
    "price": RNG.choice(np.arange(10**5, 10**6), ROWS, replace=False) * 1000,
    "dose": np.arange(ROWS),
    "birth_weight": RNG.integers(2000, 4500, ROWS),
    "days_to_date": RNG.integers(0, 900, ROWS),
    "uric_acid": RNG.integers(150, 500, ROWS),
    "number_of_visits": RNG.integers(0, 40, ROWS),
    "body_mass_index": RNG.normal(25, 4, ROWS),
    "ward_id": RNG.integers(1, 5, ROWS),
    "drug_name": [f"drug {n % 15}" for n in range(ROWS)],
    "phone": RNG.choice(["yes", "no"], ROWS),
    "age_band": RNG.choice(["10-19", "20-29", "30-39"], ROWS),
    "month": RNG.choice(["jan", "may", "dec"], ROWS),
    "has_notes": RNG.choice(["yes", "no"], ROWS),
    "case": RNG.integers(0, 2, ROWS),
    "lipid": RNG.integers(100, 300, ROWS),
    "letter": [chr(65 + n % 26) for n in range(ROWS)],
}


@pytest.mark.parametrize("name", POINTING)
def test_what_points_to_a_person_is_left_out(name):
    table = table_from_frame(pd.DataFrame({name: POINTING[name]}))
    assert (list(table.left_out), table.columns) == ([name], {})


@pytest.mark.parametrize("name", HONEST)
def test_honest_columns_stay(name):
    assert table_from_frame(pd.DataFrame({name: HONEST[name]})).left_out == {}


def test_many_identifiers_are_left_out_even_as_categories():
    frame = pd.DataFrame({"who": [f"A{n}" for n in range(3000)]})
    assert list(table_from_frame(frame.assign(again=frame.who.astype("category"))).left_out) == ["who", "again"]


def test_settings_can_keep_a_column():
    assert "n" in table_from_frame(pd.DataFrame(POINTING), settings=TableSettings(keep=["N"])).columns
