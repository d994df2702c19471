import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import lazyfeat as lf

RNG = np.random.default_rng(0)
HOUSES = pd.DataFrame(
    {
        "Fläche": RNG.uniform(50, 150, 42).round(1),
        "garage": ["None", "Single", "Double"] * 14,
        "zip": ["01067", "1067"] * 21,
        "tax": [f"{i * 5 % 9}%" for i in range(42)],
        "steps": RNG.integers(900, size=42),
    }
)
HOUSES["price"] = HOUSES["Fläche"] + 30 * (HOUSES.garage != "None")
GERMAN = {"sep": ";", "decimal": ",", "encoding": "cp1252", "index": False}


@pytest.fixture
def houses(tmp_path):
    HOUSES.to_csv(tmp_path / "t.csv", **GERMAN)
    return lf.read_dataset(tmp_path / "t.csv", "price", categorical="zip")


def inputs(data, rows):
    return data.encoder()[0].transform(rows)


def test_the_training_file_gives_the_training_predictions(houses, tmp_path):
    x, y = houses.to_pandas()
    model = make_pipeline(houses.encoder(), Ridge(1e-9)).fit(x, y)
    predictions = model.predict(houses.read_rows(tmp_path / "t.csv"))
    assert np.array_equal(predictions, model.predict(x))
    assert np.allclose(predictions, HOUSES.price)


@pytest.mark.parametrize("name", ["new.csv", "new.csv.gz", "new.xlsx", "new.parquet"])
def test_one_new_row_with_no_target_in_any_format_and_order(houses, tmp_path, name):
    row = HOUSES.iloc[:1, 4::-1].assign(remark="a, b")
    write = {"xlsx": row.to_excel, "parquet": row.to_parquet}.get(name[4:], row.to_csv)
    write(tmp_path / name)
    assert np.array_equal(inputs(houses, houses.read_rows(tmp_path / name)), houses.x[:1])


CELLS = [
    ["None", "NA", "", "Single", "none"],
    ["1,5", "-200", "-200,0", "n/a", "1.234", "2,250", ""],
    ["5%", "100%", "250%", "-", ""],
    ["x", ""],
    ["1", "2"],
]


@settings(max_examples=10)
@given(st.integers(0, 2**16), st.sampled_from([{}, {"categorical": "0"}, {"missing": "-200"}]))
def test_any_table_read_as_new_rows_is_itself(tmp_path_factory, seed, options):
    rng, path = np.random.default_rng(seed), tmp_path_factory.getbasetemp() / "any.csv"
    frame = pd.DataFrame([rng.permutation(np.resize(cells, 30)) for cells in CELLS]).T
    frame.assign(y=rng.normal(size=30)).to_csv(path, **GERMAN)
    data = lf.read_dataset(path, **options)
    np.testing.assert_equal(inputs(data, data.read_rows(path)), data.x)
    np.testing.assert_equal(inputs(data, data.to_pandas()[0]), data.x)


def test_only_the_table_itself_loses_the_rows_that_it_skipped(tmp_path):
    HOUSES.assign(price=HOUSES.price.mask(HOUSES.index == 5)).to_csv(path := tmp_path / "t.csv")
    data = lf.read_dataset(path, "price", skip_rows=3)
    assert data.read_rows(path).index.tolist() == [2, *range(4, 44)]
    HOUSES[:4].to_csv(path)
    assert data.read_rows(path).index.tolist() == [2, 3, 4, 5]
    assert data.read_rows(path, skip_rows=[4]).index.tolist() == [2, 3, 5]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("60;None;1067;1;5", "column 'tax', row 2: '1' should have the unit '%'"),
        ("60;None;1067;5%;5\n60;None;1067;1;5", "column 'tax', row 3: '1' and '5%' differ"),
        ("60;None;1067;5%;1.234", "column 'steps', row 2: '1.234' could be"),
        ("big;None;1067;5%;5", "column 'Fläche', row 2: 'big' is not a number"),
        ("60;1067;5%;5", "row 2 has too few cells"),
        ("60;5;None;1067;5%;5", "row 2 has more cells"),
    ],
)
def test_a_new_row_that_cannot_be_read_is_named(houses, tmp_path, rows, message):
    (tmp_path / "new.csv").write_text("Fläche;garage;zip;tax;steps\n" + rows, "utf-8")
    with pytest.raises(ValueError, match=message):
        houses.read_rows(tmp_path / "new.csv")


def test_whole_numbers_prove_no_decimal_mark_for_new_rows(tmp_path):
    HOUSES.to_csv(tmp_path / "t.csv")
    HOUSES.assign(steps="1.234").to_csv(tmp_path / "new.csv", **GERMAN)
    with pytest.raises(ValueError, match=r"column 'steps', row 2: '1\.234' could be"):
        lf.read_dataset(tmp_path / "t.csv", "price").read_rows(tmp_path / "new.csv")


def test_a_bare_number_among_percentages_is_a_fraction_only_in_their_range(houses):
    for tax in (1, 1.0, 5, 0.5, "1", ["5%", 1], ["5%", 0.01]):
        with pytest.raises(ValueError, match="column 'tax'"):
            inputs(houses, HOUSES[:2].assign(tax=tax))
    assert inputs(houses, HOUSES[:2].assign(tax=[0.03, 0]))[:, 3].tolist() == [0.03, 0]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, ""])
def test_a_gap_in_a_frame_is_not_the_category_none(houses, gap):
    rows = HOUSES[:2].assign(garage=pd.Series([gap, "None"], dtype=object))
    np.testing.assert_equal(inputs(houses, rows)[:, 1], [np.nan, 0])


def test_a_single_column_is_not_split(tmp_path):
    HOUSES[["Fläche", "price"]].to_csv(tmp_path / "t.csv", **GERMAN)
    (tmp_path / "new.csv").write_text("Fläche\n" + "".join(f"{i},5\n" for i in range(20)), "utf-8")
    data = lf.read_dataset(tmp_path / "t.csv", "price")
    assert inputs(data, data.read_rows(tmp_path / "new.csv"))[:, 0].tolist() == [
        i + 0.5 for i in range(20)
    ]


def test_without_a_header_no_column_moves(tmp_path):
    frame, options = HOUSES[["price", "Fläche", "steps"]], {"header": False, "index": False}
    frame.to_csv(path := tmp_path / "t.csv", **options)
    data = lf.read_dataset(path, "1", header=False)
    frame.assign(price="").to_csv(path, **options)
    assert np.array_equal(inputs(data, data.read_rows(path)), data.x)
    frame.drop(columns="price").to_csv(path, **options)
    with pytest.raises(ValueError, match="no column '3'"):
        data.read_rows(path)
