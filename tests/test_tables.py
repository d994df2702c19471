import codecs
import csv
import io
import itertools

import numpy as np
import openpyxl
import pytest

import lazyfeat as lf
from lazyfeat.tables import datasets

RNG = np.random.default_rng(0)
HEADER = ["Größe", "city", "count", "Price"]
ROWS = [
    [
        round(RNG.normal(0, 900), 2),
        str(RNG.choice(["Zürich", "Köln; Süd", "Oslo, N"])),
        int(RNG.integers(5000)),
        round(RNG.normal(), 3),
    ]
    for _ in range(40)
]


def table(delimiter=",", show=str, header=HEADER, rows=ROWS, above=(), below=(), **options):
    text = io.StringIO()
    cells = [[cell if isinstance(cell, str) else show(cell) for cell in row] for row in rows]
    csv.writer(text, delimiter=delimiter, **options).writerows([*above, header, *cells, *below])
    return text.getvalue()


def read(tmp_path, content, target="price", **options):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return lf.read_dataset(path, target, **options)


def changed(row, column, value):
    rows = [list(cells) for cells in ROWS]
    rows[row][column] = value
    return rows


def assert_clean(data):
    assert np.array_equal(data.x[:, [0, 2]], [[row[0], row[2]] for row in ROWS])
    cities = list(dict.fromkeys(row[1] for row in ROWS))
    assert data.x[:, 1].tolist() == [cities.index(row[1]) for row in ROWS]
    assert data.y.tolist() == [row[3] for row in ROWS]
    assert (data.task, data.categorical.tolist(), data.notes) == (
        "regression",
        [False, True, False],
        (),
    )


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "plain": table(),
    "tabs": table("\t"),
    "bars": table("|"),
    "quoted": table(quoting=csv.QUOTE_ALL),
    "old Mac line ends": table(lineterminator="\r"),
    "decimal commas": table(";", lambda value: str(value).replace(".", ",")),
    "German thousands": table(";", german),
    "English thousands": table(show="{:,}".format),
    "accounting": table(show=lambda value: f"(${-value:,})" if value < 0 else f"${value:,}"),
    "exponents": table(show="{:.6E}".format),
    "BOM": codecs.BOM_UTF8 + table().encode(),
    "UTF-16": table("\t").encode("utf-16"),
    "UTF-16 without BOM": table().encode("utf-16-le"),
    "Windows-1252": table(";").encode("cp1252"),
    "separator line": "sep=;\n" + table(";"),
    "titles": table(above=[["Price"], ["Target", "price"], []]),
    "blank rows": table(rows=[*ROWS[:9], [], ["", "", "", ""], *ROWS[9:]], below=[[], ["  "]]),
    "totals and notes": table(below=[[], ["Total", "", "999", "12.5"], ["Source: a survey"]]),
    "subtotals": table(rows=[*ROWS[:9], ["Subtotal", "", 1, 2], *ROWS[9:], ["Subtotal", "", 1, 2]]),
    "statistics": table(below=[[name, "", 1, 2] for name in ("Mean", "Std", "Min", "Max")]),
    "unlabelled sum": table(below=[["", "", sum(row[2] for row in ROWS), ""]]),
    "footnote with a comma": table() + "Source: Office of Statistics, 2020",
    "repeated header": table(rows=[*ROWS[:20], HEADER, *ROWS[20:]]),
    "units": table(rows=[["m", "", "pieces", "EUR"], *ROWS]),
    "header case": table(header=[" GRÖSSE", "City", "Count", " PRICE "]),
    "row numbers": table(header=["", *HEADER], rows=[[i, *row] for i, row in enumerate(ROWS)]),
    "R row names": table(rows=[[f"r{i}", *row] for i, row in enumerate(ROWS)]),
    "trailing delimiters": table(header=[*HEADER, ""], rows=[[*row, ""] for row in ROWS]),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(tmp_path, form):
    assert_clean(read(tmp_path, FORMS[form]))


def test_the_target_picks_the_code_page(tmp_path):
    rows = [[row[0], i % 3, row[2], row[3]] for i, row in enumerate(ROWS)]
    data = read(tmp_path, table(header=["a", "b", "c", "Цена"], rows=rows).encode("cp1251"), "цена")
    assert data.y.tolist() == [row[3] for row in ROWS]


def test_data_that_resemble_a_header_or_a_gap(tmp_path):
    rows = [
        [i, "yn"[i % 2], "1" * (i % 3 == 0), f"PC {i}" if i % 3 else i, ["NA", "EU", "AS"][i % 3]]
        for i in range(42)
    ]
    content = table(header=["", "member", "ticked", "ticket", "y"], rows=rows)
    data = read(tmp_path, content, "y", categorical=["y"])
    assert data.y.tolist() == [0, 1, 2] * 14
    assert data.categorical.tolist() == [False, True]


def test_spreadsheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About", "price"])
    for title in ("2024", "2025"):
        sheet = book.create_sheet(title)
        for row in [["Report"], [], HEADER, *ROWS]:
            sheet.append([None, *row])
        book.save(tmp_path / f"{title}.xlsx")
    assert_clean(lf.read_dataset(tmp_path / "2024.xlsx", "price"))
    with pytest.raises(ValueError, match="--sheet"):
        lf.read_dataset(tmp_path / "2025.xlsx", "price")
    assert_clean(lf.read_dataset(tmp_path / "2025.xlsx", "price", sheet="2025"))


def test_what_is_set_aside_is_reported(tmp_path):
    rows = [
        [*row, i, f"2024-01-{i % 28 + 1:02}", f"remark {i}", "same"]
        for i, row in enumerate(changed(3, 0, "n/a"))
    ]
    rows[5][3] = ""
    data = read(tmp_path, table(header=[*HEADER, "customerId", "day", "remark", "kind"], rows=rows))
    assert data.x.shape == (39, 3)
    assert np.argwhere(np.isnan(data.x)).tolist() == [[3, 0]]
    report = " ".join(data.notes)
    for words in (
        "1 rows with no target",
        "“Größe” has 1 missing",
        "“customerId”",
        "“day”",
        "“remark”",
        "“kind”",
    ):
        assert words in report


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            table(rows=changed(6, 0, "12 or so")),
            r"row 8, column 'Größe': '12 or so' is not a number",
        ),
        (table(rows=changed(6, 3, "inf")), r"row 8, column 'Price'"),
        (table(";", rows=changed(6, 0, "1,5")), r"row 8, column 'Größe'"),
        (
            table(";", header=["a", "price"], rows=[[f"1.{100 + i}", i] for i in range(40)]),
            "row 2, column 'a'.*--decimal",
        ),
        (table(rows=[*ROWS[:4], [*ROWS[4], 7], *ROWS[5:]]), "row 6 has a value in column 5"),
        (table().replace("\n", '\n"', 1).replace('"Oslo, N"', "Oslo"), "row 2: a quotation mark"),
        (table(header=["Price", "b", "c", "PRICE"]), "columns 1 and 4 are both called"),
        (table(header=["a", "b", "c", "prices"]), "Did you mean 'prices'"),
        (table(rows=ROWS[:10]), "at least 30"),
        (table("\t", header=["a", "price"], rows=[[v, 1] for v in ("500", "2.101") * 20]), "row 3"),
        (table(header=["a", "b", "price"], rows=[["1,844", "0,7", 0.4]] * 40), "row 2, column 'a'"),
        (table(rows=[["<0.01", *r[1:]] if i % 2 else r for i, r in enumerate(ROWS)]), "row 3"),
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not text"),
        (b"\xd0\xcf\x11\xe0old", "Save it as xlsx"),
        (b"PK\x03\x04cut", "cut short"),
    ],
    ids=itertools.count(),
)
def test_ambiguity_and_damage_are_named(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)


def test_options_settle_what_a_file_leaves_open(tmp_path):
    content = table(
        ";",
        header=["a", "zip", "b", "price"],
        rows=[[f"1.{100 + i}", 10 + i % 3, i, i % 4] for i in range(40)],
    )
    data = read(tmp_path, content, decimal=",", categorical=["ZIP"], drop=["b"], task="regression")
    assert data.x[:4].tolist() == [[1100, 0], [1101, 1], [1102, 2], [1103, 0]]
    assert (data.task, data.categorical.tolist()) == ("regression", [False, True])
    assert read(tmp_path, content, decimal=".").task == "classification"


def test_arrays(tmp_path, monkeypatch):
    path, labels = tmp_path / "arrays.npz", np.array(["cat", "dog"] * 20)
    images = RNG.integers(256, size=(40, 6, 6, 3), dtype=np.uint8)
    np.savez_compressed(path, X=images, y=labels[:, None])
    data = lf.read_dataset(path)
    assert (data.task, data.image_shape) == ("classification", (3, 6, 6))
    assert np.array_equal(data.x.reshape(-1, 3, 6, 6)[:, 1], images[..., 1])
    np.savez(path, x=images, y=labels.astype(object))
    with pytest.raises(ValueError, match="pickle"):
        lf.read_dataset(path)
    np.savez_compressed(path, x=np.zeros((40, 1000)), y=labels)
    monkeypatch.setattr(datasets, "MAX_BYTES", 100_000)
    with pytest.raises(ValueError, match="over the limit"):
        lf.read_dataset(path)
