import codecs
import csv
import io
import itertools
import re
import tracemalloc
import types

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lazyfeat as lf
from lazyfeat.tables import formats
from lazyfeat.tables.formats import text_grid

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
    assert (data.task, data.categorical.tolist()) == ("regression", [False, True, False])
    assert [note for note in data.notes if "no target" not in note] == []


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "plain": table(),
    "tabs": table("\t"),
    "bars": table("|"),
    "quoted": table(quoting=csv.QUOTE_ALL),
    "old Mac line ends": table(lineterminator="\r"),
    "decimal commas": table(";", lambda value: str(value).replace(".", ",")),
    "German thousands": table(";", lambda value: german(float(value))),
    "English thousands": table(show="{:,}".format),
    "accounting": table(show=lambda value: f"(${-value:,})" if value < 0 else f"${value:,}"),
    "exponents": table(show="{:.6E}".format),
    "BOM": codecs.BOM_UTF8 + table().encode(),
    "UTF-16": table("\t").encode("utf-16"),
    "big-endian UTF-16": codecs.BOM_UTF16_BE + table().encode("utf-16-be"),
    "Windows-1252": table(";").encode("cp1252"),
    "Mac Roman": table().encode("mac_roman"),
    "DOS": table().encode("cp850"),
    "a heading like a file signature": table(header=["PAR1", *HEADER[1:]]),
    "NumPy's header": "# " + table(" "),
    "separator line": "sep=;\n" + table(";"),
    "titles": table(above=[["Price"], ["Target", "price"], []]),
    "blank rows": table(rows=[*ROWS[:9], [], ["", "", "", ""], *ROWS[9:]], below=[[], ["  "]]),
    "notes": table(below=[[], ["Source: a survey"]]),
    "capitals": table(
        rows=[[r[0], r[1].upper(), *r[2:]] if i > 30 else r for i, r in enumerate(ROWS)]
    ),
    "footnote with a comma": table() + "Source: Office of Statistics, 2020",
    "repeated header": table(rows=[*ROWS[:20], HEADER, *ROWS[20:]]),
    "header case": table(header=[" GRÖSSE", "City", "Count", " PRICE "]),
    "row numbers": table(header=["", *HEADER], rows=[[i, *row] for i, row in enumerate(ROWS)]),
    "R row names": table(rows=[[f"r{i}", *row] for i, row in enumerate(ROWS)]),
    "trailing delimiters": table(header=[*HEADER, ""], rows=[[*row, ""] for row in ROWS]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.filterwarnings("ignore:.*Skipped a remark")
def test_forms_of_one_table(tmp_path, form):
    assert_clean(data := read(tmp_path, FORMS[form]))
    assert np.array_equal(
        data.encoder()[0].transform(data.read_rows(tmp_path / "table.csv")), data.x
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["12,50 €", "é", "m² at 5 °C", "it’s “œuf”"])
def test_one_unusual_letter_is_enough_to_tell_the_encoding(text, encoding):
    text = "a;y\n" + "1;2\n" * 40_000 + text
    assert formats.decode(text.encode(encoding), None)[0] == text


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Größe", "São Paulo", "Århus", "thé"]),
        ("cp1251", ["Цена квартиры", "Москва", "Казань", "Новосибирск"]),
        ("cp932", ["価格", "東京", "さいたま", "アメリカ"]),
        ("gbk", ["价格", "北京", "上海", "广州"]),
    ],
)
def test_code_pages(tmp_path, encoding, words):
    rows = [[words[1 + i % 3], row[3]] for i, row in enumerate(ROWS)]
    content = table(header=["a", words[0]], rows=rows).encode(encoding)
    assert read(tmp_path, content, words[0], encoding=encoding).columns[0].levels == tuple(
        words[1:]
    )
    if encoding == "cp1252":
        assert read(tmp_path, content, words[0]).file_notes[0].startswith("Read the text as")
    else:
        with pytest.raises(ValueError, match="--encoding"):
            read(tmp_path, content, words[0])


def test_a_wrong_code_page_merges_no_categories(tmp_path):
    # In Western letters these GBK words differ by case alone.
    words = [pair.decode("gbk") for pair in (b"\xc4\xd0", b"\xc4\xf0", b"\xe4\xd0")]
    rows = [[words[i % 3], row[3]] for i, row in enumerate(ROWS)]
    with pytest.raises(ValueError, match="--encoding"):
        read(tmp_path, table(header=["a", "price"], rows=rows).encode("gbk"))


@given(
    st.lists(st.lists(st.text('ab1 ,;|"\n\t', max_size=5), min_size=1, max_size=4), max_size=6),
    st.sampled_from(",;\t|"),
)
def test_rows_and_their_numbers_are_those_of_the_csv_module(rows, delimiter):
    text = table(delimiter, header=["h"] * 9, rows=rows, lineterminator="\n")
    reader, number, expected = csv.reader(io.StringIO(text), delimiter=delimiter), 1, []
    for cells in reader:
        expected.append(
            (number, [" ".join(cell.split()) for cell in cells] + [""] * (9 - len(cells)))
        )
        number = reader.line_num + 1
    grid, _ = text_grid(text, delimiter)
    found = [(number, list(cells)) for number, cells in grid.iterrows()]
    assert found == [row for row in expected if any(row[1])]


def test_any_whitespace_separates_columns(tmp_path):
    lines = [f' {a}   "{city}"\t{count} \t {price} ' for a, city, count, price in ROWS]
    assert_clean(read(tmp_path, "\n".join([" ".join(HEADER), "  ", *lines])))


def test_frames_and_parquet(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.astype({"city": "category"}).to_parquet(tmp_path / "table.parquet")
    for data in (
        lf.read_dataset(source, "price") for source in (frame, tmp_path / "table.parquet")
    ):
        assert_clean(data)
        x, y = data.to_pandas()
        assert (x.to_numpy().tolist(), y.tolist()) == ([r[:3] for r in ROWS], [r[3] for r in ROWS])
    frame = frame.astype({"count": "Int64"}).assign(day=pd.date_range("2024", periods=40))
    frame.loc[3, "count"] = frame.loc[7] = None
    data = lf.read_dataset(frame, "price")
    assert (data.x.shape, data.dropped_rows) == ((39, 3), {8: "no target"})
    assert np.argwhere(np.isnan(data.x)).tolist() == [[3, 2]]


def test_frames_of_arrow_and_of_other_libraries():
    frame = pd.DataFrame(ROWS, columns=HEADER)
    arrow = pyarrow.table(frame.astype({"city": "category"}))
    assert_clean(lf.read_dataset(arrow, "price"))
    assert_clean(lf.read_dataset(arrow.to_pandas(types_mapper=pd.ArrowDtype), "price"))
    backed = pd.read_csv(io.StringIO(table(rows=changed(3, 2, ""))), dtype_backend="pyarrow")
    assert np.argwhere(np.isnan(lf.read_dataset(backed, "price").x)).tolist() == [[3, 2]]
    assert isinstance(backed.dtypes["count"], pd.ArrowDtype)  # the user's frame is untouched
    with pytest.raises(ValueError, match="to a pandas DataFrame"):
        lf.read_dataset(types.SimpleNamespace(columns=HEADER), "price")


@pytest.mark.parametrize(
    ("index", "drop"), [(HEADER[:1], True), (HEADER[:2], True), ("Price", False)]
)
def test_the_named_index_of_a_parquet_file_is_a_column(tmp_path, index, drop):
    pd.DataFrame(ROWS, columns=HEADER).set_index(index, drop=drop).to_parquet(
        tmp_path / "t.parquet"
    )
    assert_clean(lf.read_dataset(tmp_path / "t.parquet", "price"))


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip"])
def test_compressed_files_are_read_and_limited_by_their_content(tmp_path, monkeypatch, name):
    pd.DataFrame(ROWS, columns=HEADER).to_csv(path := tmp_path / name, sep=";", decimal=",")
    assert_clean(lf.read_dataset(path, "price"))
    monkeypatch.setattr(formats, "MAX_BYTES", path.stat().st_size + 1)
    with pytest.raises(ValueError, match="over the limit"):
        lf.read_dataset(path, "price")
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match="not a readable file"):
        lf.read_dataset(path, "price")


def test_a_file_without_a_header(tmp_path):
    rows = [[row[0], row[1], 4 if i == 9 else row[2], row[3]] for i, row in enumerate(ROWS)]
    for target in ("4", "price", "Zürich"):
        with pytest.raises(ValueError, match="--no-header"):
            read(tmp_path, table(header=rows[0], rows=rows[1:]), target)
    assert_clean(read(tmp_path, table(header=ROWS[0], rows=ROWS[1:]), "4", header=False))


@pytest.mark.parametrize(
    ("names", "header"),
    [
        (["0", "1", "2", "3"], None),
        (["400.5", "city", "402", "7"], True),
        (["8", "Zürich", "3", "7"], True),
    ],
)
def test_numbers_as_headings(tmp_path, names, header):
    assert_clean(read(tmp_path, table(header=names), names[3], header=header))


SALES = [[f"shop {i % 4}", 10 + i * 7 % 13, 50 + i * 5 % 17 + i / 8] for i in range(40)]


STAFF, TAKINGS = (sum(row[i] for row in SALES) for i in (1, 2))


@pytest.mark.parametrize(
    ("rows", "number"),
    [
        ([*SALES, ["Total", 900, 4000]], 42),
        ([*SALES[:15], ["North total", 9, 9], *SALES[15:]], 17),
        ([*SALES, ["", STAFF, TAKINGS]], 42),
        ([["", "people", "EUR"], *SALES], 2),
    ],
)
def test_a_row_that_may_hold_no_data_is_a_question(tmp_path, rows, number):
    content = table(header=["shop", "staff", "price"], rows=rows)
    with pytest.raises(ValueError, match=f"row {number}: .*--skip-row"):
        read(tmp_path, content)
    data = read(tmp_path, content, skip_rows=[number])
    assert (data.y.tolist(), data.dropped_rows) == ([r[2] for r in SALES], {number: "as asked"})


def test_a_category_may_be_called_total(tmp_path):
    for count, options in ((14, {}), (1, {"categorical": "shop"})):
        rows = [["Total", *row[1:]] for row in SALES[:count]] + SALES[count:]
        assert (
            len(read(tmp_path, table(header=["shop", "staff", "price"], rows=rows), **options).y)
            == 40
        )


def with_column(heading, values):
    rows = [[value, *row] for value, row in zip(itertools.cycle(values), ROWS)]
    return table(header=[heading, *HEADER], rows=rows)


@pytest.mark.parametrize(
    "values", [RNG.permutation(40) + 1, [1, 2, 3, 4, 5] * 8, sorted(r[2] for r in ROWS)]
)
def test_whole_numbers_that_do_not_count_the_rows_are_inputs(tmp_path, values):
    assert read(tmp_path, with_column("dose", values)).x[:, 0].tolist() == list(values)


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("Entry", range(1001, 1041)),
        ("rank", range(40, 0, -1)),
        ("line", range(10, 410, 10)),
        ("left after a filter", [i for i in range(50) if i % 5]),
        ("joined", [*range(25), *range(15)]),
        ("index", [*range(15), *range(14), *range(11)]),
    ],
)
def test_a_count_of_the_rows_is_a_question_in_a_file_and_in_a_frame(tmp_path, heading, values):
    (tmp_path / "t.csv").write_text(with_column(heading, values), "utf-8")
    for source in (tmp_path / "t.csv", pd.read_csv(tmp_path / "t.csv")):
        with pytest.raises(ValueError, match=f"column '{heading}'.*--drop or --keep"):
            lf.read_dataset(source, "price")
    assert lf.read_dataset(source, "price", keep=heading).x[:, 0].tolist() == list(values)


def test_saved_indices_are_left_out_though_they_restart_or_are_shuffled(tmp_path):
    index = RNG.permutation([*range(25), *range(15)])
    once = pd.DataFrame(ROWS, index, HEADER).to_csv()
    for content in (once, pd.read_csv(io.StringIO(once)).to_csv()):
        assert_clean(data := read(tmp_path, content))
        assert "Left out an unnamed column" in data.file_notes[0]


NUMERALS = ["1,2", "2,35", "1,777", "602", "1.5", "1.234", "0,125", "1.234,5", "3"]
NUMERAL_COLUMNS = st.lists(st.sampled_from(NUMERALS), min_size=2, max_size=3, unique=True)


@settings(max_examples=15)
@given(NUMERAL_COLUMNS, NUMERAL_COLUMNS, st.sampled_from(",;\t"))
def test_adding_a_column_never_changes_how_another_is_read(tmp_path_factory, own, other, delimiter):
    def outcome(*columns):
        rows = [[i % 2, *(cells[i % len(cells)] for cells in columns)] for i in range(30)]
        content = table(delimiter, header=["y", "a", "b"][: 1 + len(columns)], rows=rows)
        try:
            return read(tmp_path_factory.getbasetemp(), content, "y").to_pandas()[0].a.tolist()
        except ValueError as error:
            return re.findall("column 'a'.*", str(error))

    beside = outcome(own, other)
    assert beside == outcome(own) or (beside == [] and outcome(other)[0].startswith("column"))


@pytest.mark.parametrize(
    ("delimiter", "cells", "expected"),
    [
        (",", ["1,777", "602", "3"], [1777, 602, 3]),
        (",", ["$1,777", "$2,500", "$3,100"], [1777, 2500, 3100]),
        (",", ["1.777", "2.500", "3.100"], [1.777, 2.5, 3.1]),
        (";", ["1,777", "2,5", "3"], [1.777, 2.5, 3]),
        (";", ["1.777", "1.000.000", "3"], [1777, 1e6, 3]),
        (",", ["1,777", "2,500", "3,100"], None),
        (";", ["1,777", "602", "3"], None),
        (";", ["1.777", "602", "3"], None),
        ("\t", ["1.777", "2.500", "3.100"], None),
    ],
)
def test_three_digits_after_a_mark_beside_a_list_of_ticks(tmp_path, delimiter, cells, expected):
    rows = [[["1,2", "3"][i % 2], cells[i % 3]] for i in range(30)]
    content = table(delimiter, header=["picks", "price"], rows=rows)
    if expected:
        assert read(tmp_path, content, task="regression").y.tolist() == expected * 10
    else:
        with pytest.raises(ValueError, match=r"column 'price', row 2.*--decimal"):
            read(tmp_path, content)


@pytest.mark.parametrize("delimiter", ", ")
@pytest.mark.parametrize(("row", "column"), [(0, 0), (7, 1), (39, 0), (39, 3)])
def test_a_row_with_too_few_cells_is_named(tmp_path, delimiter, row, column):
    rows = [list(cells) for cells in ROWS]
    del rows[row][column]
    with pytest.raises(ValueError, match=f"row {row + 2} has too few cells.*--skip-row"):
        read(tmp_path, table(delimiter, rows=rows))
    data = read(tmp_path, table(delimiter, rows=rows), skip_rows=row + 2)
    assert data.y.tolist() == [cells[3] for cells in rows if len(cells) == 4]


def test_a_very_long_cell_can_be_dropped(tmp_path):
    content = with_column("outline", ["x" * 140_000, *"y" * 39])
    assert_clean(read(tmp_path, content, drop="outline"))


def test_a_row_with_too_many_cells_can_be_skipped(tmp_path):
    assert_clean(read(tmp_path, table(below=[[*ROWS[0], 1, 2]]), skip_rows=42))


GENOTYPES = ["AA", "Aa", "aa", "BB", "Bb", "bb"]


@pytest.mark.parametrize(
    ("values", "cell", "option", "first"),
    [
        (GENOTYPES, "Aa", {"categorical": "a id"}, [0, 1, 2, 3, 4, 5]),
        (["M", "F", "m", "f"], "m", {"ignore_case": "a id"}, [0, 1, 0, 1]),
        (["AABB", "AaBb", "aabb"], "AaBb", {"categorical": "a id"}, [0, 1, 2]),
        (range(40), "0", {"keep": "a id"}, [0, 1, 2]),
        (["50", "53.727", "80", "9.489"], "53.727", {"decimal": "."}, [50, 53.727]),
        ([1.5, "n.m.", *range(38)], "n.m.", {"missing": "n.m."}, [1.5, np.nan, 0]),
        (["56%", "45", "12%"], "45", {"drop": "a id"}, [ROWS[0][0]]),
        (["$5", "€6", "7"], "€6", {"drop": "a id"}, [ROWS[0][0]]),
        (
            [f"name {c}{d}" for c in "abcdefg" for d in "abcdefg"],
            "name aa",
            {"categorical": "a id"},
            [0, 1],
        ),
    ],
)
def test_a_question_names_a_cell_and_the_flag_that_settles_it(
    tmp_path, values, cell, option, first
):
    content, (name,) = with_column("a id", values), option
    flag = name.replace("_", "-")
    with pytest.raises(ValueError, match=f"column 'a id', row .*'{re.escape(cell)}'.*--{flag}"):
        read(tmp_path, content)
    np.testing.assert_equal(read(tmp_path, content, **option).x[: len(first), 0], first)


def test_every_question_is_in_one_message(tmp_path):
    rows = [[GENOTYPES[i % 6], i, "5%" if i else 3, ["NA", "EU"][i % 2]] for i in range(40)]
    with pytest.raises(ValueError) as refusal:
        read(tmp_path, table(header=["gene", "id", "share", "y"], rows=rows), "y")
    assert re.findall(r"column '(\w+)'", str(refusal.value)) == ["gene", "id", "share", "y"]


def test_a_frame_is_taken_as_it_is_typed(tmp_path):
    frame = pd.DataFrame(
        {"gene": GENOTYPES * 7, "code": ["1", "01", "1.0"] * 14, "id": RNG.permutation(42)}
    )
    frame = frame.assign(flag=frame.id > 9, small=np.float32(0.1) * frame.id, y=["NA", "EU"] * 21)
    frame.assign(image=[{"path": "a"}] * 42).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(ValueError, match="'image' holds lists or records"):
        lf.read_dataset(tmp_path / "t.parquet")
    for data in (lf.read_dataset(frame), lf.read_dataset(tmp_path / "t.parquet", drop="image")):
        assert [len(set(column)) for column in data.x.T] == [6, 3, 42, 2, 42]
        assert data.x[:, 4].tolist() == frame.small.tolist()
        assert data.to_pandas()[1].tolist() == frame.y.tolist()


def test_a_code_for_gaps_and_a_telltale_column_get_notes(tmp_path):
    readings = [-200 if i % 9 == 0 else 5 + i * 7 % 40 / 4 for i in range(40)]
    content = with_column("reading", readings)
    assert "has -200 in 5 rows" in read(tmp_path, content).notes[0]
    assert np.isnan(read(tmp_path, content, missing=[-200]).x[:, 0]).sum() == 5
    tickets = 1000 + 3 * np.argsort(np.argsort([row[3] for row in ROWS]))
    (note,) = read(tmp_path, with_column("ticket", tickets)).notes
    assert "“ticket” alone all but predicts the target" in note


def test_many_constant_columns_get_one_note(tmp_path):
    header = [*HEADER, *(f"pixel{i}" for i in range(30))]
    data = read(tmp_path, table(header=header, rows=[row + [0] * 30 for row in ROWS]))
    (note,) = data.notes
    assert "30 columns" in note
    assert [use.name for use in data.columns if use.role == "dropped"] == header[4:]


def test_data_that_resemble_a_header_or_a_gap(tmp_path):
    rows = [
        [i, "yn"[i % 2], "1" * (i % 3 == 0), f"PC {i}" if i % 3 else i, ["NA", "EU", "AS"][i % 3]]
        for i in range(42)
    ]
    content = table(header=["", "member", "ticked", "ticket", "y"], rows=rows)
    data = read(tmp_path, content, "y", categorical=["y"], drop=["ticket"])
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
    content = table(header=[*HEADER, "customerId", "day", "remark", "kind"], rows=rows)
    data = read(tmp_path, content, drop=["customerId", "remark"])
    assert (data.x.shape, data.dropped_rows) == ((39, 3), {7: "no target"})
    assert np.argwhere(np.isnan(data.x)).tolist() == [[3, 0]]
    report = " ".join(data.notes)
    for words in (
        "1 row with no target",
        "“Größe” has 1 missing",
        "“day”",
        "“kind”",
    ):
        assert words in report


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            table(rows=changed(6, 0, "12 or so")),
            r"column 'Größe', row 8: '12 or so' is not a number",
        ),
        (table(rows=changed(6, 3, "inf")), r"column 'Price', row 8"),
        (table(";", rows=changed(6, 0, "1,5")), r"column 'Größe', row 8"),
        (
            table(";", header=["a", "price"], rows=[[f"1.{100 + i}", i] for i in range(40)]),
            "column 'a', row 2.*--decimal",
        ),
        (table(rows=[*ROWS[:4], [*ROWS[4], 7], *ROWS[5:]]), "row 6 has more cells"),
        (table().replace("\n", '\n"', 1).replace('"Oslo, N"', "Oslo"), "a quotation mark"),
        (table(header=["Price", "b", "c", "PRICE"]), "columns 1 and 4 are both called"),
        (table(header=["a", "b", "c", "prices"]), "Did you mean 'prices'"),
        (table(rows=ROWS[:10]), "at least 30"),
        (table("\t", header=["a", "price"], rows=[[v, 1] for v in ("500", "2.101") * 20]), "row 3"),
        (table(header=["a", "b", "price"], rows=[["1,844", "0,7", 0.4]] * 40), "column 'a', row 2"),
        (table(rows=[["<0.01", *r[1:]] if i % 2 else r for i, r in enumerate(ROWS)]), "row 3"),
        (table() + '1,"open,2,3', "a quotation mark is not closed"),
        ("% boats\n@RELATION b\n@attribute price numeric\n@data\n1\n", "not a table in plain text"),
        (b"PAR1\x15cut", "not a readable Parquet"),
        (b"", "is empty"),
        (table(rows=[]), "0 rows have a target"),
        (table().encode("utf-16-le"), "--encoding"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "--encoding"),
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
        rows=[[f"1.{100 + i * i % 41}", 10 + i % 3, i, i % 4] for i in range(40)],
    )
    data = read(tmp_path, content, decimal=",", categorical=["ZIP"], drop=["b"], task="regression")
    assert data.x[:4].tolist() == [[1100, 0], [1101, 1], [1104, 2], [1109, 0]]
    assert (data.task, data.categorical.tolist()) == ("regression", [False, True])
    assert read(tmp_path, content, decimal=".", keep="b").task == "classification"


def test_arrays(tmp_path, monkeypatch):
    path, labels = tmp_path / "arrays.npz", np.array(["cat", "dog"] * 20)
    images = RNG.integers(256, size=(40, 6, 6, 3), dtype=np.uint8)
    np.savez_compressed(path, X=images, y=labels[:, None])
    data = lf.read_dataset(path)
    assert (data.task, data.image_shape) == ("classification", (3, 6, 6))
    assert np.array_equal(data.x.reshape(-1, 3, 6, 6)[:, 1], images[..., 1])
    np.savez(path, x_train=images[:30], y_train=labels[:30], x_test=images[30:], y_test=labels[30:])
    pooled = lf.read_dataset(path)
    assert (pooled.x.tolist(), pooled.y.tolist()) == (data.x.tolist(), data.y.tolist())
    assert len(lf.read_dataset(path, "y_train").y) == 30
    np.savez(path, x=images, y=labels.astype(object))
    with pytest.raises(ValueError, match="pickle"):
        lf.read_dataset(path)
    np.savez_compressed(path, x=np.zeros((40, 1000)), y=labels)
    monkeypatch.setattr(formats, "MAX_BYTES", 100_000)
    with pytest.raises(ValueError, match="over the limit"):
        lf.read_dataset(path)


def test_too_many_cells_are_refused_in_every_format(tmp_path, monkeypatch):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_csv(tmp_path / "t.csv"), frame.to_excel(tmp_path / "t.xlsx")
    frame.to_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(formats, "MAX_CELLS", 100)
    for source in (frame, *tmp_path.iterdir()):
        with pytest.raises(ValueError, match="limit of 100 cells"):
            lf.read_dataset(source, "price")


@pytest.mark.parametrize("row", ["12,34,56\r\n", "12,34,56,"])
def test_too_many_cells_are_refused_before_they_are_made(row, monkeypatch):
    text = row * 100_000
    monkeypatch.setattr(formats, "MAX_CELLS", 1000)
    tracemalloc.start()
    with pytest.raises(ValueError, match="limit of 1,000 cells"):
        text_grid(text, ",")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * len(text)
